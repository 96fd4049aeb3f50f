"""Cells without their stray spaces and placeholders."""

import itertools
from collections.abc import Sequence

import polars as pl

from pipelines.reviews.readers.column_names import meaning

_PLACEHOLDERS = ("", "-", "n/a", "#n/a", "nan", "nat", "none", "null", "<na>", "\\n")
_NULL_MARKS = ("NA", "NULL", "\\N", "nan", "NaN", "None", "<NA>", "#N/A")
_FEWEST_MARKS = {"NA": 1, "\\N": 1, "<NA>": 1, "None": 10}
"""A reviewer may well write "None"."""
_SAMPLE = 20_000
_SEPARATE_ACCENTS = r"[\u0300-\u036f\u1100-\u11ff\u3099\u309a]"


def tidy(column: pl.Series) -> pl.Series:
    """For any field but the review's words."""
    text = column.str.strip_chars()
    if text.str.starts_with('="').any():  # Keeps a spreadsheet from reformatting a value.
        text = text.str.replace(r'^="(.*)"$', "$1")
    return text.set(text.str.to_lowercase().is_in(_PLACEHOLDERS).fill_null(False), None)


def null_marks(columns: Sequence[pl.Series]) -> list[str]:
    """What the program that wrote a file put for a missing value, as R puts NA. Such a file has no empty cell."""
    samples = [column.head(_SAMPLE) for column in columns]
    counts = {mark: [int(sample.eq(mark).sum()) for sample in samples] for mark in _NULL_MARKS}
    elsewhere = [
        meaning(column.name).field != "country" for column in columns
    ]  # NA is also Namibia.
    full = not any(sample.fill_null("").eq("").sum() * 20 > len(sample) for sample in samples)
    return [
        mark
        for mark, each in counts.items()
        if max(each) >= max(3, len(samples[0]) / 2)
        or (full and sum(itertools.compress(each, elsewhere)) >= _FEWEST_MARKS.get(mark, 3))
    ]


def tidy_words(column: pl.Series) -> pl.Series:
    """A review may well say "None", so only what is blank is missing."""
    if column.str.contains(r"[\r\x00]").any():
        column = column.str.replace_all(r"\r\n?", "\n").str.replace_all("\0", "", literal=True)
    text = column.str.strip_chars()
    apart = text.str.contains(
        _SEPARATE_ACCENTS
    ).arg_true()  # Composing every review would take seconds.
    text = text.scatter(apart, text.gather(apart).str.normalize("NFC"))
    return text.set(text.eq("").fill_null(False), None)
