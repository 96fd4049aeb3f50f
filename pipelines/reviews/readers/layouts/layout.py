"""What Hindcast knows about one kind of export."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from pipelines.reviews.readers.column_names import key

Refinement = Callable[[pl.DataFrame, str], pl.DataFrame]
"""From the mapped fields as text, and the lines above the header, to the same with the layout's quirks undone."""


@dataclass(frozen=True)
class Layout:
    name: str
    signatures: Sequence[Sequence[str]]
    """It is recognised by all the columns of any one of these. A name that starts with ! must be absent."""
    columns: Mapping[str, Sequence[str]]
    """For a field, its columns in order of preference. Fields that are not found here are matched by synonyms."""
    platform: str | None = None
    scale: range | None = None
    utc: bool = False
    """Its times are in UTC even where they name no zone."""
    dates_edits: bool = False
    """Its first time is the original's, even beside edited words, so a file without `edited_at` earns a note."""
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Columns that only `refine` reads."""
    refine: Refinement | None = None

    def fits(self, keys: set[str]) -> bool:
        return any(
            all((key(name) in keys) != name.startswith("!") for name in names)
            for names in self.signatures
        )
