"""Saying which fields a table lacks, and which of its columns look like them. No value is ever quoted."""

import re
import shlex
from collections.abc import Mapping, Sequence

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.readers.column_names import REQUIRED
from pipelines.reviews.readers.column_values import Column
from pipelines.reviews.readers.table import Table, UnrecognisedError
from pipelines.reviews.readers.times import look_like_times

_WORDS = {"created_at": "date (created_at)", "rating": "rating"}
_LISTED = 12


def flag(field: str, column: str) -> str:
    return f"--map {field}={shlex.quote(column)}"


def insist_on_fields(table: Table, missing: Mapping[str, Sequence[Column]]) -> None:
    """Refuse a table with no date or rating, or whose text would be left behind. Each field has its likely columns."""
    likeliest = {
        field: max(likely, key=_characters).name for field, likely in missing.items() if likely
    }
    flags = " ".join(flag(field, name) for field, name in likeliest.items())
    if not (lacking := [field for field in missing if field in REQUIRED]):
        if likeliest:
            raise InputError(
                f"{table.source} has no column that Hindcast knows as the text; pass {flags}, or --map text= to load "
                "the ratings alone."
            )
        return
    if len(lacking) == 2 and any(is_a_value(name) for name in table.header):
        raise UnrecognisedError(
            f"{table.source} has no header, or an unusual separator; start it with a row that names the columns, "
            "such as created_at,rating,text."
        )
    names = ", ".join(name[:30] for name in table.header[:_LISTED]) + ", …" * (
        len(table.header) > _LISTED
    )
    others = " ".join(flag(field, "COLUMN") for field in lacking if field not in likeliest)
    cure = (
        f"try {flags} {others}".strip()
        if flags
        else f"export it with one, or name it with {others}"
    )
    raise UnrecognisedError(
        f"{table.source} has no {' or '.join(_WORDS[field] for field in lacking)} column among {names}; {cure}."
    )


def is_a_value(name: str) -> bool:
    """Whether a heading is a date or an e-mail address, so that the header is really a row."""
    return bool(re.search(r"\d{4}\D\d\d\D\d\d|\w@\w", name)) or look_like_times(pl.Series([name]))


def _characters(column: Column) -> int:
    return int(column.sample.str.len_chars().sum())
