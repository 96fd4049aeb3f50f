"""Cells without their stray spaces and placeholders."""

import polars as pl

_PLACEHOLDERS = ("", "-", "n/a", "#n/a", "nan", "nat", "none", "null", "<na>", "\\n")
_SEPARATE_ACCENTS = r"[\u0300-\u036f\u1100-\u11ff\u3099\u309a]"


def tidy(column: pl.Series) -> pl.Series:
    """For any field but the review's words. "NA" stays, since it is Namibia."""
    text = column.str.strip_chars().str.replace(r'^="(.*)"$', "$1")  # Keeps a spreadsheet from reformatting a value.
    return text.set(text.str.to_lowercase().is_in(_PLACEHOLDERS).fill_null(False), None)


def tidy_words(column: pl.Series) -> pl.Series:
    """A review may well say "None", so only what is blank is missing."""
    text = column.str.replace_all(r"\r\n?", "\n").str.replace_all("\0", "", literal=True).str.strip_chars()
    apart = text.str.contains(_SEPARATE_ACCENTS).arg_true()  # Composing every review would take seconds.
    text = text.scatter(apart, text.gather(apart).str.normalize("NFC"))
    return text.set(text.eq("").fill_null(False), None)
