"""Interpreting the columns and cells of the tables that users give to the audits."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

from pipelines.errors import InputError
from pipelines.reviews.readers.sheets import Row, key

_BLANK_WORDS = ("na", "n/a", "nan", "null", "#n/a")
BLANK_MARKS = (".", "-")
"""These mean a missing value among numbers, but may be real labels among other labels."""
_CLOCK = re.compile(r"(?:(\d{1,2}):)?(\d{1,4}):(\d\d(?:\.\d+)?)")


def filled_columns(rows: Sequence[Row]) -> list[str]:
    """The columns that have a value in any row, in the file's order."""
    filled = {name for row in rows for name in row.cells}
    headers = dict.fromkeys(row.columns for row in rows)
    columns = dict.fromkeys(name for header in headers for name in header)
    return [name for name in columns if name in filled]


def require_column(path: Path, name: str, columns: Sequence[str]) -> str:
    """The key of a column that the user named, which must be one of `columns`."""
    if key(name) not in columns:
        raise InputError(
            f"{path} has no column {name!r} with a value in it; "
            f"choose among {', '.join(columns[:40])}."
        )
    return key(name)


def filter_rows(path: Path, rows: list[Row], where: Mapping[str, str]) -> list[Row]:
    """Apply --where. `COLUMN=A,B` keeps the rows with either value, and `COLUMN!=A,B` the rest."""
    columns = filled_columns(rows)
    for name, written in where.items():
        column = require_column(path, name, columns)
        values = {normalise_label(value) for value in (written, *written.split(","))}
        matches = [normalise_label(row.cells.get(column, "")) in values for row in rows]
        if not any(matches):
            raise InputError(f"{path} has no row whose {column} is {written!r}; check --where.")
        negated = name.endswith("!")
        rows = [row for row, match in zip(rows, matches, strict=True) if match != negated]
    return rows


def is_blank(cell: str | None) -> bool:
    return cell is None or cell.casefold() in (*_BLANK_WORDS, *BLANK_MARKS)


def seconds_in(row: Row, column: str) -> float | None:
    """A cell's duration, which is written in seconds or as on a clock, such as 1:05."""
    clock = _CLOCK.fullmatch(row.cells.get(column, ""))
    if clock:
        hours, minutes, seconds = clock.groups("0")
        return 3600 * int(hours) + 60 * int(minutes) + float(seconds)
    return None if is_blank(row.cells.get(column)) else row.number(column)


def as_number(cell: str) -> float | None:
    """The number that a cell spells, with a comma as a decimal point, or None if it is not one."""
    written = unicodedata.normalize("NFKC", cell).replace(",", ".").replace("−", "-")
    try:
        # Python would otherwise read 1_000 as a number.
        number = float(written.replace("_", " "))
    except ValueError:
        return None
    if not math.isfinite(number) or abs(number) >= 1e15:
        return None
    return number + 0  # This turns −0 into 0.


def normalise_label(label: str) -> str:
    """A label's standard spelling, so that 1 and 1.0 are the same, and so are Yes and yes."""
    number = as_number(label)
    return " ".join(label.casefold().split()) if number is None else f"{number:.15g}"
