"""The description of one kind of export: how to recognise it, and where its fields are."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from pipelines.reviews.readers.column_names import name_key

Refinement = Callable[[pl.DataFrame, str], pl.DataFrame]
"""Corrects a layout's quirks.

It takes the rows, with a text column for each field and extra, and the file's lines above the
header. It returns the corrected rows.
"""


@dataclass(frozen=True, kw_only=True)
class Layout:
    name: str
    """The name that an ingest's receipt shows."""
    signatures: Sequence[Sequence[str]]
    """Sets of column names. A file has this layout if it has every column of any one set.

    Case and punctuation are ignored. A name that starts with ! must be absent.
    """
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The columns for each field, in order of preference. Other fields are matched by name."""
    platform: str | None = None
    """The platform of every row that does not name its own."""
    scale: range | None = None
    """The possible ratings, if the source always uses the same scale."""
    utc: bool = False
    """True if times that name no zone are in UTC."""
    needs_edit_time: bool = False
    """True if the source puts edited text beside the original's time.

    A file without `edited_at` then gets a note, since its edits count too early.
    """
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Further columns to give to `refine`, under names of the layout's choosing."""
    refine: Refinement | None = None

    def fits(self, header_keys: set[str]) -> bool:
        """Whether a header, given as the `name_key` of each column, has one of the signatures."""

        def is_satisfied(name: str) -> bool:
            is_present = name_key(name) in header_keys
            return not is_present if name.startswith("!") else is_present

        return any(all(map(is_satisfied, signature)) for signature in self.signatures)
