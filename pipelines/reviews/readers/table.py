"""The table of text that every file format is read into, before its columns have any meaning."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import polars as pl

from pipelines.config.limits import MAX_COLUMNS, MAX_COLUMNS_WITH_BLANKS
from pipelines.errors import InputError

T = TypeVar("T")

NOT_TEXT = "\ufdd0"
"""Marks a cell that held undecodable bytes or a list. Unicode keeps this out of all real text."""

PLACES_SCHEMA = pl.Schema({"row": pl.Int64, "line": pl.Int64, "fault": pl.String})

SHORT_ROW = "it has fewer values than the header, so they may be out of step"
"""The `fault` of a row that has too few values."""

Likeness = Callable[[Sequence[str]], tuple[bool, int]]
"""Scores how much a row looks like the header.

It returns whether the row names all the required fields, and how many fields it names in all.
"""


class NoReviewsError(InputError):
    """The file is valid but has no rows, like a quiet month's export or a reply's last page."""


class UnrecognisedError(InputError):
    """The file is not a table, or lacks a required field, so it may not hold reviews at all."""


@dataclass(frozen=True)
class Table:
    source: str
    """The file's path, followed by the sheet's name if the file has several."""
    container: str
    """The file format, such as "CSV, utf-8"."""
    columns: list[pl.Series]
    """Columns of text or null, under the file's own names. Two may have the same name."""
    places: pl.DataFrame
    """For each row: its `row` number in a spreadsheet, its `line`, and any `fault` in syntax."""
    preamble: str = ""
    """The text above the header."""
    notes: list[str] = field(default_factory=list)

    @property
    def header(self) -> list[str]:
        return [column.name for column in self.columns]


class HeaderRow(NamedTuple):
    position: int
    score: tuple[bool, int, int]
    """The row's likeness to a header, and then its number of filled cells to break ties."""


def find_header(rows: Sequence[Sequence[str]], likeness: Likeness) -> HeaderRow:
    """The first of the rows that look most like a header."""
    scores = []
    for row in rows:
        filled_cells = sum(1 for cell in row if cell.strip())
        scores.append((*likeness(row[:MAX_COLUMNS]), filled_cells))
    best = max(scores)
    return HeaderRow(scores.index(best), best)


def numbered_places(count: int) -> pl.DataFrame:
    """The `places` of a table whose format has no lines."""
    return pl.select(row=pl.int_range(1, count + 1), line=None, fault=None).cast(PLACES_SCHEMA)


def rows_per_chunk(width: int) -> int:
    """How many rows of this width to hold as Python objects before turning them into columns."""
    return min(50_000, 2_000_000 // max(width, 1))


def in_chunks(items: Iterator[T], size: int) -> Iterator[list[T]]:
    """Lists of up to `size` items, as `itertools.batched` gives from Python 3.12."""
    while True:
        chunk = list(itertools.islice(items, size))
        if not chunk:
            return
        yield chunk


def check_width(source: str, named: int = 0, *, with_blanks: int = 0) -> None:
    """Refuse a table with too many named columns, or too many when blank ones are included."""
    if named > MAX_COLUMNS or with_blanks > MAX_COLUMNS_WITH_BLANKS:
        raise InputError(
            f"{source} has more columns than the limit of {MAX_COLUMNS:,}; "
            "export only the reviews' own."
        )
