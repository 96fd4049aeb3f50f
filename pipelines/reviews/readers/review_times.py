"""Deciding when each review's present text was written, from its times of writing and editing."""

from dataclasses import dataclass

import polars as pl

from pipelines.config.input import ReadOptions
from pipelines.reviews.readers.column_names import says_utc
from pipelines.reviews.readers.date_order import ORDERS
from pipelines.reviews.readers.layouts.layout import Layout
from pipelines.reviews.readers.missing_fields import map_flag
from pipelines.reviews.readers.times import parse_times

_MIN_BULK_UPDATE_ROWS = 10


@dataclass(frozen=True)
class ReviewTimes:
    frame: pl.DataFrame
    """For each row, its `time` in UTC or null, and whether it has an `unknown_zone`."""
    ignored_fields: set[str]
    """Holds `edited_at` if that column turned out not to be the time of editing."""
    notes: list[str]


def date_reviews(
    rows: pl.DataFrame, names: dict[str, str], layout: Layout, options: ReadOptions, source: str
) -> ReviewTimes:
    """Date each review by its last edit if the file gives one, or else by its time of writing."""
    is_utc = layout.utc or says_utc(names["created_at"])
    zone = "UTC" if is_utc else options.timezone
    date_and_clock = pl.concat_str("created_at", "clock", separator=" ", ignore_nulls=True)
    written = rows.select(date_and_clock).to_series()
    if "edited_at" in names:
        # The two columns are parsed as one, so that both get the same order of day and month.
        written = pl.concat([written, rows["edited_at"]])
    parsed = parse_times(written, zone, options.date_order, source)
    frame = parsed.frame.head(rows.height)

    notes = []
    ignored_fields = set()
    if "edited_at" in names:
        created = frame["time"]
        edited = parsed.frame["time"].tail(rows.height)
        is_trusted = "edited_at" in layout.columns
        edited_rows = (edited - created).dt.total_minutes().gt(0).sum()
        if is_trusted or edited_rows <= rows.height / 2:
            is_unreadable = _unreadable_edits(rows["edited_at"], edited)
            if not is_trusted:
                edited = _without_bulk_updates(edited, created)
            latest = pl.max_horizontal(created, edited)
            frame = frame.with_columns(time=pl.when(~is_unreadable).then(latest))
        else:
            ignored_fields.add("edited_at")
            notes.append(
                f"{source}: {names['edited_at']} is later for most reviews, so it was taken for a "
                "time of copying and not of editing; if reviewers set it, "
                f"pass {map_flag('created_at', names['edited_at'])}."
            )
    elif layout.needs_edit_time:
        notes.append(
            f"{source} has no column for the last update, so edited reviews count too early; "
            "export it whole."
        )

    if parsed.order and parsed.order != options.date_order:
        notes.append(
            f"{source}: dates were read {ORDERS[parsed.order]}, the one order that fits them."
        )
    zoneless = frame.filter(pl.col("time").is_not_null())["zoneless"].sum()
    if zoneless and not is_utc and not options.timezone:
        notes.append(
            f"{source}: times with no zone were read as UTC ({zoneless:,} of them); "
            "--timezone changes that."
        )
    if zoneless and is_utc and options.timezone not in (None, "UTC"):
        notes.append(f"{source} gives its times in UTC, so --timezone was not used for it.")
    return ReviewTimes(frame.select("time", "unknown_zone"), ignored_fields, notes)


def _unreadable_edits(written: pl.Series, parsed: pl.Series) -> pl.Series:
    """Whether each row has an edit time that cannot be read, in a column that mostly can.

    Such a row must not count at its original time, or its edited words could reach training.
    """
    column_holds_times = parsed.count() >= written.count() / 2
    return written.is_not_null() & parsed.is_null() & column_holds_times


def _without_bulk_updates(edited: pl.Series, created: pl.Series) -> pl.Series:
    """Drop the edit times that many rows share to the minute, since a program made those."""
    time = pl.col("edited")
    minute = time.dt.truncate("1m")
    is_bulk = (
        (pl.len().over(minute) >= _MIN_BULK_UPDATE_ROWS)
        & (minute.dt.truncate("1d") != minute)  # Bare dates all share midnight.
        & (time > created)
    )
    return edited.to_frame("edited").select(pl.when(~is_bulk).then(time)).to_series()
