"""Saying which fields a table lacks, and which of its columns look like them. No value is ever quoted."""

import re
import shlex
from collections.abc import Callable, Sequence

import polars as pl

from pipelines.errors import InputError
from pipelines.exports.cells import tidy
from pipelines.exports.ratings import look_like_ratings
from pipelines.exports.synonyms import REQUIRED, key
from pipelines.exports.table import Table, UnrecognisedError
from pipelines.exports.times import look_like_times

_SOMEONE_ELSES = re.compile(r"name$|author|user$|reviewer$|mail|repl|respon|answer|antwort|url|link|product|device")
_WORDS = {"created_at": "date (created_at)", "rating": "rating", "text": "text"}
_LISTED = 12


def flag(field: str, column: str) -> str:
    return f"--map {field}={shlex.quote(column)}"


def insist_on_fields(table: Table, found: set[str], unused: Sequence[pl.Series]) -> None:
    """Refuse a table with no date or rating, or one whose text would be left behind."""
    missing = [field for field in _WORDS if field not in found]
    likely = {field: name for field in missing if (name := _likeliest(field, unused))}
    flags = " ".join(flag(field, name) for field, name in likely.items())
    if not (lacking := [field for field in missing if field in REQUIRED]):
        if likely:
            raise InputError(
                f"{table.source} has no column that Hindcast knows as the text; pass {flags}, or --map text= to load "
                "the ratings alone."
            )
        return
    if len(lacking) == 2 and any(_is_a_value(name) for name in table.header):
        raise UnrecognisedError(
            f"{table.source} has no header, or an unusual separator; start it with a row that names the columns, "
            "such as created_at,rating,text."
        )
    names = ", ".join(name[:30] for name in table.header[:_LISTED]) + ", …" * (len(table.header) > _LISTED)
    others = " ".join(flag(field, "COLUMN") for field in lacking if field not in likely)
    cure = f"try {flags} {others}".strip() if flags else f"export it with one, or name it with {others}"
    raise UnrecognisedError(
        f"{table.source} has no {' or '.join(_WORDS[field] for field in lacking)} column among {names}; {cure}."
    )


def _is_a_value(name: str) -> bool:
    return bool(re.search(r"\d{4}\D\d\d\D\d\d|\w@\w", name)) or look_like_times(pl.Series([name]))


def _likeliest(field: str, columns: Sequence[pl.Series]) -> str | None:
    samples = [tidy(column.head(500)).drop_nulls() for column in columns if not _SOMEONE_ELSES.search(key(column.name))]
    merits = {sample.name: _MERITS[field](sample) for sample in samples if len(sample)}
    return max((name for name in merits if merits[name]), key=merits.__getitem__, default=None)


def _as_times(values: pl.Series) -> float:
    return look_like_times(values) * values.n_unique()


def _as_ratings(values: pl.Series) -> float:
    """Stars before counts of likes, which start at zero."""
    few = values.n_unique() <= 12
    return 1 + float(values.str.contains(r"^[1-5]\b").sum()) if few and look_like_ratings(values) else 0


def _as_text(values: pl.Series) -> float:
    prose = values.str.contains(r"\p{L}\W* \S+ \W*\p{L}|[\p{Han}\p{Hiragana}\p{Hangul}\p{Thai}]{6}")
    varied = 2 * values.n_unique() > len(values)
    likely = varied and 3 * prose.sum() >= len(values) and not look_like_times(values)
    return float(values.str.len_chars().sum()) if likely else 0


_MERITS: dict[str, Callable[[pl.Series], float]] = {"created_at": _as_times, "rating": _as_ratings, "text": _as_text}
