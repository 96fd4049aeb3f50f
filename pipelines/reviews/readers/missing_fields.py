"""The errors for a table that lacks a needed field. They name columns, and never quote a value."""

import re
import shlex
from collections.abc import Mapping, Sequence

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.readers.column_names import REQUIRED
from pipelines.reviews.readers.column_values import ColumnProfile
from pipelines.reviews.readers.table import Table, UnrecognisedError
from pipelines.reviews.readers.times import look_like_times

_FIELD_LABELS = {"created_at": "date (created_at)", "rating": "rating"}
_MAX_LISTED_COLUMNS = 12


def map_flag(field: str, column: str) -> str:
    """The command-line flag that maps a field to a column."""
    return f"--map {field}={shlex.quote(column)}"


def refuse_missing_fields(table: Table, missing: Mapping[str, Sequence[ColumnProfile]]) -> None:
    """Raise if the table has no date or rating, or if it seems to have text that would be dropped.

    `missing` maps each field that has no column to the columns whose values look like it.
    """
    suggested = {
        field: max(candidates, key=_count_characters).name
        for field, candidates in missing.items()
        if candidates
    }
    flags = " ".join(map_flag(field, name) for field, name in suggested.items())
    required = [field for field in missing if field in REQUIRED]
    if not required:
        if suggested:
            raise InputError(
                f"{table.source} has no column that Hindcast knows as the text; pass {flags}, "
                "or --map text= to load the ratings alone."
            )
        return
    if len(required) == 2 and any(looks_like_a_value(name) for name in table.header):
        raise UnrecognisedError(
            f"{table.source} has no header, or an unusual separator; start it with a row that "
            "names the columns, such as created_at,rating,text."
        )
    labels = " or ".join(_FIELD_LABELS[field] for field in required)
    names = ", ".join(name[:30] for name in table.header[:_MAX_LISTED_COLUMNS])
    if len(table.header) > _MAX_LISTED_COLUMNS:
        names += ", …"
    other_flags = " ".join(
        map_flag(field, "COLUMN") for field in required if field not in suggested
    )
    if flags:
        advice = f"try {flags} {other_flags}".strip()
    else:
        advice = f"export it with one, or name it with {other_flags}"
    raise UnrecognisedError(f"{table.source} has no {labels} column among {names}; {advice}.")


def looks_like_a_value(name: str) -> bool:
    """Whether a column's name is a date or an e-mail address, so the header is really a row."""
    return bool(re.search(r"\d{4}\D\d\d\D\d\d|\w@\w", name)) or look_like_times(pl.Series([name]))


def _count_characters(column: ColumnProfile) -> int:
    return int(column.sample.str.len_chars().sum())
