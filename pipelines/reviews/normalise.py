"""Turning a table's values into typed reviews, and setting aside the rows that have none."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from pipelines.config.limits import EARLIEST
from pipelines.errors import InputError
from pipelines.reviews.tables import COLUMNS, read_columns

_MOST_OFF_SCALE = 0.05
_BLANKS = ("", "-", "n/a", "#n/a", "nan", "none", "null")
_ISO_TIME = r"^(\d{4}-\d\d-\d\d)(?:[T ]+(\d\d?:\d\d)(:\d\d(?:\.\d+)?)?\s*(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$"


@dataclass(frozen=True)
class ReadFile:
    reviews: pl.DataFrame
    rejects: pl.DataFrame
    notes: list[str]


def read_reviews(path: Path, scale: range, timezone: str | None, now: dt.datetime) -> ReadFile:
    table, absent = read_columns(path)
    table = table.with_columns(_as_text(name, table.schema[name]) for name in COLUMNS)
    table = table.filter(pl.any_horizontal(pl.col(COLUMNS).is_not_null()))
    if table.is_empty():
        raise InputError(f"{path} has a header but no reviews; export it again.")
    table = table.with_columns(
        _parse_times(table["created_at"], timezone or "UTC").struct.unnest(),
        stars=pl.col("rating").str.replace(",", ".").cast(pl.Float64, strict=False),
    ).with_columns(reason=_fault(scale, now))
    rejects = table.filter(pl.col("reason").is_not_null()).select("row", "reason", file=pl.lit(path.name))
    _refuse_if_unsound(table, path, scale)
    table = table.filter(pl.col("reason").is_null())
    notes = []
    if timezone is None and (zoneless := table["zoneless"].sum()):
        notes.append(
            f"{path.name}: times with no zone were read as UTC ({zoneless:,} of them); --timezone changes that."
        )
    if {"title", "text"} <= set(absent):
        notes.append(f"{path.name} has no text or title column, so its reviews count for ratings only.")
    reviews = table.with_columns(
        pl.col("platform", "country", "language").str.to_lowercase(),
        pl.col("title", "text").str.replace_all(r"\r\n?", "\n"),
        created_at="time",
        rating=pl.col("stars").cast(pl.Int8),
    )
    return ReadFile(reviews.select(COLUMNS), rejects.select("file", "row", "reason"), notes)


def _refuse_if_unsound(table: pl.DataFrame, path: Path, scale: range) -> None:
    """Loading only the good rows of such a file would publish a distorted audience."""
    bad = table.filter(pl.col("reason").is_not_null())
    if 2 * bad.height > table.height:
        reason = bad["reason"].mode().sort()[0]
        raise InputError(
            f"{path}: {bad.height:,} of {table.height:,} rows are unusable, mostly because {reason} (first on "
            f"row {bad.filter(reason=reason)['row'][0]}); correct that column, since nothing was loaded."
        )
    off_scale = bad.filter(pl.col("stars").is_finite(), ~_on(scale))
    if off_scale.height >= max(3, _MOST_OFF_SCALE * table.height):
        raise InputError(
            f"{path}: {off_scale.height:,} of {table.height:,} ratings seem to be on another scale, such as "
            f"{off_scale['stars'][0]:g} on row {off_scale['row'][0]}; convert them all to whole numbers from "
            f"{scale[0]} to {scale[-1]}, or remove the rows that have no rating."
        )


def _on(scale: range) -> pl.Expr:
    return pl.col("stars").is_in([float(point) for point in scale]).fill_null(False)


def _as_text(name: str, dtype: pl.DataType) -> pl.Expr:
    """Parquet's typed values as a CSV would spell them, so that one set of rules reads both. Blank is null."""
    column = pl.col(name)
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        column = column.dt.convert_time_zone("UTC")
    elif dtype.is_float():
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = column.cast(pl.String).str.strip_chars()
    blank = text == "" if name in ("title", "text") else text.str.to_lowercase().is_in(_BLANKS)
    return pl.when(~blank).then(text).alias(name)


def _parse_times(written: pl.Series, timezone: str) -> pl.Series:
    """Each ISO 8601 time in UTC, null where it is not one, and whether it came without a zone."""
    parts = written.str.to_uppercase().str.extract_groups(_ISO_TIME).struct.unnest()
    date, clock, seconds, zone = (pl.nth(position) for position in range(4))
    local = pl.concat_str(date, pl.lit("T"), clock.fill_null("00:00"), seconds.fill_null(":00"))
    zoned = (local + zone.replace("UTC", "Z")).str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="us", strict=False)
    naive = pl.when(zone.is_null()).then(local).str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False)
    assumed = pl.coalesce(  # A time that the clocks skipped, such as midnight in some zones, is the hour after.
        clock.dt.replace_time_zone(timezone, ambiguous="earliest", non_existent="null")
        for clock in (naive, naive + dt.timedelta(hours=1))
    )
    time = pl.coalesce(zoned, assumed.dt.convert_time_zone("UTC")).dt.replace_time_zone(None)
    return parts.select(pl.struct(time=time, zoneless=zone.is_null())).to_series()


def _fault(scale: range, now: dt.datetime) -> pl.Expr:
    return (
        pl.when(pl.col("created_at").is_null())
        .then(pl.lit("created_at is blank"))
        .when(pl.col("time").is_null())
        .then(pl.lit("created_at is not a valid date in the form 2025-05-26 or 2025-05-26T08:30:00Z"))
        .when(pl.col("time") < EARLIEST)
        .then(pl.lit(f"created_at is before {EARLIEST.year}"))
        .when(pl.col("time").dt.date() > now.date())
        .then(pl.lit("created_at is in the future"))
        .when(~_on(scale))
        .then(pl.lit(f"rating is not a whole number from {scale[0]} to {scale[-1]}"))
    )
