"""Cleaning cells: removing stray spaces, and turning placeholders for missing values into nulls."""

from collections.abc import Sequence

import polars as pl

from pipelines.reviews.readers.column_names import name_meaning

_PLACEHOLDERS = ("", "-", "n/a", "#n/a", "nan", "nat", "none", "null", "<na>", "\\n")
_NULL_MARKERS = {"NA": 1, "NULL": 3, "\\N": 1, "nan": 3, "NaN": 3, "None": 10, "<NA>": 1, "#N/A": 3}
"""What programs write for a missing value, and how many such cells prove that a program did.

"None" needs the most, since a reviewer may well write it.
"""
_SAMPLE_ROWS = 20_000
_COMBINING_CHARACTERS = r"[\u0300-\u036f\u1100-\u11ff\u3099\u309a]"


def clean_values(column: pl.Series) -> pl.Series:
    """Strip a column that is not a title or text, and make its placeholders null."""
    text = column.str.strip_chars()
    if text.str.starts_with('="').any():  # Exports write ="007" to stop a spreadsheet reformatting.
        text = text.str.replace(r'^="(.*)"$', "$1")
    return text.set(text.str.to_lowercase().is_in(_PLACEHOLDERS).fill_null(False), None)


def clean_text(column: pl.Series) -> pl.Series:
    """Normalise a title or text. Only a blank becomes null, since a review may well say "None"."""
    if column.str.contains(r"[\r\x00]").any():
        column = column.str.replace_all(r"\r\n?", "\n").str.replace_all("\0", "", literal=True)
    text = column.str.strip_chars()
    # Composing every review would take seconds, so only those that need it are composed.
    decomposed = text.str.contains(_COMBINING_CHARACTERS).arg_true()
    text = text.scatter(decomposed, text.gather(decomposed).str.normalize("NFC"))
    return text.set(text.eq("").fill_null(False), None)


def find_null_markers(columns: Sequence[pl.Series]) -> list[str]:
    """The markers that the program which wrote a file used for missing values, as R uses NA.

    A marker counts if it fills half a column, or if it occurs in a file with almost no empty cells.
    """
    samples = [column.head(_SAMPLE_ROWS) for column in columns]
    rows = len(samples[0])
    has_empty_cells = any(sample.fill_null("").eq("").sum() * 20 > rows for sample in samples)
    markers = []
    for marker, min_cells in _NULL_MARKERS.items():
        counts = [int(sample.eq(marker).sum()) for sample in samples]
        outside_countries = sum(
            count
            for count, column in zip(counts, columns, strict=True)
            if name_meaning(column.name).field != "country"  # NA is also Namibia.
        )
        fills_a_column = max(counts) >= max(3, rows / 2)
        if fills_a_column or (not has_empty_cells and outside_countries >= min_cells):
            markers.append(marker)
    return markers
