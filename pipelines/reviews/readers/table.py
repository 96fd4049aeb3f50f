"""What every container is opened into, before anything is known about its columns' meaning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import polars as pl

from pipelines.config.limits import MAX_COLUMNS, MAX_COLUMNS_WITH_BLANKS
from pipelines.errors import InputError

NOT_TEXT = "\ufdd0"
"""Marks a cell that held undecodable bytes or a list. Unicode reserves it for such use, so no real text has it."""

PLACE = pl.Schema({"row": pl.Int64, "line": pl.Int64, "fault": pl.String})

SHORT = "it has fewer values than the header, so they may be out of step"

Likeness = Callable[[Sequence[str]], tuple[bool, int]]
"""How much some names look like a header: whether they give the required fields, and how many fields in all."""


class NoReviewsError(InputError):
    """The file is sound and holds no rows, as a quiet month's export or the last page of a reply does."""


class UnrecognisedError(InputError):
    """It is no table, or lacks a required field, so it may not be reviews at all."""


@dataclass(frozen=True)
class Table:
    source: str
    """The file, with the sheet where it has several."""
    container: str
    columns: list[pl.Series]
    """Text or null, under the names that the file gives them, which may repeat."""
    places: pl.DataFrame
    """For each row, its number as a spreadsheet shows it, its line in a text file, and any fault in its syntax."""
    preamble: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def header(self) -> list[str]:
        return [column.name for column in self.columns]


def numbered(count: int) -> pl.DataFrame:
    """The places of rows in a container that has no lines."""
    return pl.select(row=pl.int_range(1, count + 1), line=None, fault=None).cast(PLACE)


def find_header(
    rows: Sequence[Sequence[str]], likeness: Likeness
) -> tuple[int, tuple[bool, int, int]]:
    """The position of the first row that looks most like a header, and how much."""
    merits = [
        (*likeness(row[:MAX_COLUMNS]), sum(bool(cell.strip()) for cell in row)) for row in rows
    ]
    return merits.index(max(merits)), max(merits)


def rows_per_chunk(width: int) -> int:
    """How many rows of this width to hold as Python objects before they are turned into columns."""
    return min(50_000, 2_000_000 // max(width, 1))


def check_width(source: str, named: int = 0, *, with_blanks: int = 0) -> None:
    """Refuse too many columns, counting those with a name or all of them."""
    if named > MAX_COLUMNS or with_blanks > MAX_COLUMNS_WITH_BLANKS:
        raise InputError(
            f"{source} has more columns than the limit of {MAX_COLUMNS:,}; export only the reviews' own."
        )
