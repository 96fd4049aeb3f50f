"""Deciding which rows are rejected, and when so many are that the whole file must be refused.

The rows here have each field as text, with the parsed `time` and `stars` beside them. `names`
gives the file's column for each field.
"""

import datetime as dt
from collections.abc import Sequence

import polars as pl

from pipelines.config.limits import (
    EARLIEST,
    MAX_CHARACTERS_AT_ANY_MEAN,
    MAX_MEAN_REVIEW_LENGTH,
    MAX_REVIEW_LENGTH,
)
from pipelines.errors import InputError
from pipelines.reviews.readers.column_values import RELATIVE_TIME
from pipelines.reviews.readers.export import COLUMNS
from pipelines.reviews.readers.ratings import format_scale, on_scale, parse_ratings
from pipelines.reviews.readers.table import NOT_TEXT, SHORT_ROW, Table
from pipelines.reviews.readers.times import ROUNDED_NUMBER

_MAX_OFF_SCALE_SHARE = 0.05
_ZERO_TO_TEN = range(11)
_USUAL_SCALES = (range(2), range(1, 6), _ZERO_TO_TEN)
_UNKNOWN_ZONE = "created_at names a time zone that is unknown or ambiguous"
_ROUNDED_DATE = "created_at was rounded by a spreadsheet to the form 1.75E+12"
_RELATIVE_DATE = "created_at is a relative time such as “2 months ago”"
_ADVICE_BY_REASON = {
    _RELATIVE_DATE: "export the reviews with their exact dates",
    _UNKNOWN_ZONE: "say which it is with --timezone",
    _ROUNDED_DATE: "load the file as it was before it was opened",
}


def rejection_reason(scale: range, now: dt.datetime) -> pl.Expr:
    """The first reason that a row is unusable, or null. It may be logged, so it quotes no value."""
    time, written = pl.col("time"), pl.col("created_at")
    conditions = {}
    for name in COLUMNS:
        reason = f"its {name} column holds a list, or bytes that are not text"
        conditions[reason] = pl.col(name).str.contains(NOT_TEXT, literal=True)
    is_on_scale = pl.col("stars").is_in([float(point) for point in scale]).fill_null(False)
    conditions |= {
        "created_at is blank": written.is_null() & time.is_null(),
        _UNKNOWN_ZONE: pl.col("unknown_zone") & written.str.contains(r"\d{4}|\d\D\d+\D\d"),
        _ROUNDED_DATE: time.is_null() & written.str.contains(ROUNDED_NUMBER),
        _RELATIVE_DATE: time.is_null() & written.str.contains(RELATIVE_TIME),
        "created_at is not a valid date": time.is_null(),
        f"created_at is before {EARLIEST.year}": time < EARLIEST,
        "created_at is in the future": time.dt.date() > now.date(),
        "rating is blank": pl.col("rating").is_null(),
        _off_scale_reason(scale): ~is_on_scale,
    }
    reasons = [pl.when(condition).then(pl.lit(reason)) for reason, condition in conditions.items()]
    return pl.coalesce("fault", *reasons)


def syntax_fault(table: Table, used: Sequence[pl.Series]) -> pl.Expr:
    """Each row's fault in syntax, with short rows forgiven where that is safe.

    A short row usually lacks only empty cells at its end. It stays a fault if such rows are rare,
    and an unused column, such as a name, comes before a used one and could be mistaken for it.
    """
    is_used = [any(column is each for each in used) for column in table.columns]
    unused_comes_first = is_used != sorted(is_used, reverse=True)
    short_rows_are_rare = table.places["fault"].eq(SHORT_ROW).sum() * 20 <= table.places.height
    if unused_comes_first and short_rows_are_rare:
        return pl.col("fault")
    return pl.when(pl.col("fault") != SHORT_ROW).then("fault")


def refuse_different_header(rows: pl.DataFrame, names: dict[str, str], table: Table) -> None:
    """Raise if files were joined end to end, and a later header has its columns in a new order."""
    headers = rows.filter(
        pl.col("created_at").is_in(table.header), pl.col("rating").is_in(table.header)
    )
    fields = [field for field in COLUMNS if field in names]
    differences = [pl.col(field).str.strip_chars().ne_missing(names[field]) for field in fields]
    different = headers.filter(pl.any_horizontal(differences))
    if different.height:
        raise InputError(
            f"{table.source} has a second header on {_first_location(different)}, "
            "in another order; split the file there."
        )


def refuse_overlong(rows: pl.DataFrame, source: str) -> None:
    """Raise if one review, or the average review, is over its length limit."""
    length = pl.sum_horizontal(pl.col(COLUMNS).str.len_chars())
    too_long = rows.filter(length > MAX_REVIEW_LENGTH)
    if too_long.height:
        raise InputError(
            f"{source} has a review on {_first_location(too_long)} that is over the length limit "
            f"of {MAX_REVIEW_LENGTH:,} characters; remove it, or close its quote if it has run "
            "into the next rows."
        )
    characters = rows.select(length.cast(pl.Int64).sum()).item()
    if characters > max(MAX_CHARACTERS_AT_ANY_MEAN, MAX_MEAN_REVIEW_LENGTH * rows.height):
        raise InputError(
            f"{source} has reviews of {characters // rows.height:,} characters on average, over "
            f"the limit of {MAX_MEAN_REVIEW_LENGTH:,}; give the column that holds the reviews "
            "with --map text=COLUMN."
        )


def refuse_if_too_many(
    rows: pl.DataFrame, names: dict[str, str], scale: range, source: str
) -> None:
    """Raise if so many rows are rejected that the rest would give a distorted audience."""
    rejected = rows.filter(pl.col("reason").is_not_null())
    off_scale = rejected.filter(pl.col("stars").is_not_null(), reason=_off_scale_reason(scale))
    if off_scale.height >= max(min(3, rows.height), _MAX_OFF_SCALE_SHARE * rows.height):
        raise InputError(
            f"{source}: {off_scale.height:,} of {rows.height:,} ratings seem to be on another "
            f"scale, since each is not a whole number from {scale[0]} to {scale[-1]} (first on "
            f"{_first_location(off_scale)}); {_advice_on_scale(rows['rating'], scale)}."
        )
    if rejected.height > rows.height / 2:
        commonest = rejected["reason"].mode().sort()[0]
        first = _first_location(rejected.filter(reason=commonest))
        raise InputError(
            f"{source}: {rejected.height:,} of {rows.height:,} rows are unusable, mostly because "
            f"{commonest} (first on {first}), so nothing was loaded; "
            f"{_advice_on_reason(commonest, names)}."
        )


def _first_location(rows: pl.DataFrame) -> str:
    line, row = rows.select("line", "row").row(0)
    return f"line {line}" if line else f"row {row}"


def _off_scale_reason(scale: range) -> str:
    return f"rating is not a whole number from {scale[0]} to {scale[-1]}"


def _advice_on_reason(reason: str, names: dict[str, str]) -> str:
    if reason in _ADVICE_BY_REASON:
        return _ADVICE_BY_REASON[reason]
    field = reason.split()[0]  # A reason about one field starts with its name.
    if field in names:
        return (
            f"check that the column {names[field]} holds it, "
            f"or name the right one with --map {field}=COLUMN"
        )
    return "correct those rows"


def _advice_on_scale(written: pl.Series, scale: range) -> str:
    """Suggest the first usual scale that nearly all the ratings fit."""
    for usual in _USUAL_SCALES:
        ratings = parse_ratings(written, usual).drop_nulls()
        fits = on_scale(ratings, usual).sum() > (1 - _MAX_OFF_SCALE_SHARE) * len(ratings)
        if usual == scale or not fits:
            continue
        if usual == _ZERO_TO_TEN and parse_ratings(written, scale).is_between(0, 5).all():
            return "remove the rows with a 0 if it means unrated, or pass --scale 0-5"
        if usual == _ZERO_TO_TEN and not ratings.eq(0).any():
            return "pass --scale 0-10 or 1-10"
        return f"pass --scale {format_scale(usual)}"
    return "convert them all to whole numbers, and give their range with --scale"
