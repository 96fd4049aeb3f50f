"""Which rows are set aside, and when that is too many for the rest to be trusted."""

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
from pipelines.reviews.readers.ratings import on_scale, parse_ratings, spell
from pipelines.reviews.readers.table import NOT_TEXT, SHORT, Table
from pipelines.reviews.readers.times import ROUNDED

_MOST_OFF_SCALE = 0.05
_USUAL_SCALES = (range(2), range(1, 6), range(11))
_BAD_DATE = "created_at is not a valid date"
_UNKNOWN_ZONE = "created_at names a time zone that is unknown or ambiguous"
_ROUNDED_DATE = "created_at was rounded by a spreadsheet to the form 1.75E+12"
_RELATIVE_DATE = "created_at is a relative time such as “2 months ago”"
_CURES = {
    _RELATIVE_DATE: "export the reviews with their exact dates",
    _UNKNOWN_ZONE: "say which it is with --timezone",
    _ROUNDED_DATE: "load the file as it was before it was opened",
}


def reason(scale: range, now: dt.datetime) -> pl.Expr:
    """Why a row is unusable, or null. A reason quotes no value, since it may be logged."""
    time, written = pl.col("time"), pl.col("created_at")
    reasons = {
        **{
            f"its {name} column holds a list, or bytes that are not text": _garbled(name)
            for name in COLUMNS
        },
        "created_at is blank": written.is_null() & time.is_null(),
        _UNKNOWN_ZONE: pl.col("unknown_zone") & written.str.contains(r"\d{4}|\d\D\d+\D\d"),
        _ROUNDED_DATE: time.is_null() & written.str.contains(ROUNDED),
        _RELATIVE_DATE: time.is_null() & written.str.contains(RELATIVE_TIME),
        _BAD_DATE: time.is_null(),
        f"created_at is before {EARLIEST.year}": time < EARLIEST,
        "created_at is in the future": time.dt.date() > now.date(),
        "rating is blank": pl.col("rating").is_null(),
        _bad_rating(scale): ~pl.col("stars")
        .is_in([float(point) for point in scale])
        .fill_null(False),
    }
    return pl.coalesce(
        "fault", *(pl.when(holds).then(pl.lit(words)) for words, holds in reasons.items())
    )


def of_syntax(table: Table, used: Sequence[pl.Series]) -> pl.Expr:
    """A short row usually lacks only empty cells at its end.

    It is a fault where few rows are short and an unread column, such as a name, could have slid into a field.
    """
    read = [any(column is each for each in used) for column in table.columns]
    risky = (
        read != sorted(read, reverse=True)
        and table.places["fault"].eq(SHORT).sum() * 20 <= table.places.height
    )
    return pl.when(risky | pl.col("fault").ne(SHORT)).then("fault")


def refuse_other_header(rows: pl.DataFrame, names: dict[str, str], table: Table) -> None:
    """Files that were joined end to end repeat their header, which is harmless only if it is the same."""
    headings = rows.filter(
        pl.col("created_at").is_in(table.header), pl.col("rating").is_in(table.header)
    )
    fields = [field for field in COLUMNS if field in names]
    other = headings.filter(
        pl.any_horizontal(
            pl.col(field).str.strip_chars().ne_missing(names[field]) for field in fields
        )
    )
    if other.height:
        raise InputError(
            f"{table.source} has a second header on {place(other)}, in another order; split the file there."
        )


def refuse_overlong(rows: pl.DataFrame, source: str) -> None:
    length = pl.sum_horizontal(pl.col(COLUMNS).str.len_chars())
    if (long := rows.filter(length > MAX_REVIEW_LENGTH)).height:
        raise InputError(
            f"{source} has a review on {place(long)} that is over the length limit of {MAX_REVIEW_LENGTH:,} "
            "characters; remove it, or close its quote if it has run into the next rows."
        )
    characters = rows.select(length.cast(pl.Int64).sum()).item()
    if characters > max(MAX_CHARACTERS_AT_ANY_MEAN, MAX_MEAN_REVIEW_LENGTH * rows.height):
        raise InputError(
            f"{source} has reviews of {characters // rows.height:,} characters on average, over the limit of "
            f"{MAX_MEAN_REVIEW_LENGTH:,}; give the column that holds the reviews with --map text=COLUMN."
        )


def refuse_if_unsound(rows: pl.DataFrame, names: dict[str, str], scale: range, source: str) -> None:
    """Loading only the good rows of such a file would publish a distorted audience."""
    bad = rows.filter(pl.col("reason").is_not_null())
    off_scale = bad.filter(pl.col("stars").is_not_null(), reason=_bad_rating(scale))
    if off_scale.height >= max(min(3, rows.height), _MOST_OFF_SCALE * rows.height):
        raise InputError(
            f"{source}: {off_scale.height:,} of {rows.height:,} ratings seem to be on another scale, since each is "
            f"not a whole number from {scale[0]} to {scale[-1]} (first on {place(off_scale)}); "
            f"{_scale_cure(rows['rating'], scale)}."
        )
    if 2 * bad.height > rows.height:
        commonest = bad["reason"].mode().sort()[0]
        field = commonest.split()[0]
        cure = "correct those rows"
        if field in names:
            cure = f"check that the column {names[field]} holds it, or name the right one with --map {field}=COLUMN"
        raise InputError(
            f"{source}: {bad.height:,} of {rows.height:,} rows are unusable, mostly because {commonest} (first on "
            f"{place(bad.filter(reason=commonest))}), so nothing was loaded; {_CURES.get(commonest, cure)}."
        )


def place(rows: pl.DataFrame) -> str:
    """Where the first of these rows is."""
    line, row = rows.select("line", "row").row(0)
    return f"line {line}" if line else f"row {row}"


def _garbled(name: str) -> pl.Expr:
    return pl.col(name).str.contains(NOT_TEXT, literal=True)


def _bad_rating(scale: range) -> str:
    return f"rating is not a whole number from {scale[0]} to {scale[-1]}"


def _scale_cure(written: pl.Series, scale: range) -> str:
    for usual in _USUAL_SCALES:
        ratings = parse_ratings(written, usual).drop_nulls()
        if usual != scale and on_scale(ratings, usual).sum() > (1 - _MOST_OFF_SCALE) * len(ratings):
            if usual == range(11) and parse_ratings(written, scale).is_between(0, 5).all():
                return "remove the rows with a 0 if it means unrated, or pass --scale 0-5"
            return f"pass --scale {spell(usual)}" + " or 1-10" * (
                usual == range(11) and not ratings.eq(0).any()
            )
    return "convert them all to whole numbers, and give their range with --scale"
