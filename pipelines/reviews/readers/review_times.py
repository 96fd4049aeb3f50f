"""When each review's present text was written."""

from dataclasses import dataclass

import polars as pl

from pipelines.config.input import ReadOptions
from pipelines.reviews.readers.column_names import says_utc
from pipelines.reviews.readers.date_order import ORDERS
from pipelines.reviews.readers.layouts.layout import Layout
from pipelines.reviews.readers.missing_fields import flag
from pipelines.reviews.readers.times import parse_times


@dataclass(frozen=True)
class Dated:
    frame: pl.DataFrame
    """`time` in UTC or null, and `unknown_zone`."""
    unused: set[str]
    notes: list[str]


def date_reviews(
    rows: pl.DataFrame, names: dict[str, str], layout: Layout, options: ReadOptions, source: str
) -> Dated:
    """The last edit where the file gives one, else the time of writing."""
    utc = layout.utc or says_utc(names["created_at"])
    zone = "UTC" if utc else options.timezone
    written = rows.select(
        pl.concat_str("created_at", "clock", separator=" ", ignore_nulls=True)
    ).to_series()
    edits = rows["edited_at"] if "edited_at" in names else rows["edited_at"].clear()
    times = parse_times(pl.concat([written, edits]), zone, options.date_order, source)
    frame, notes, unused = times.frame.head(rows.height), [], set()
    if len(edits):
        created, edited = frame["time"], times.frame["time"].tail(rows.height)
        later = (edited - created).dt.total_minutes().gt(0).sum()
        if "edited_at" in layout.columns or 2 * later <= rows.height:
            # An edit whose time cannot be read must not count at the old time: its words could reach training.
            unread = (
                edits.is_not_null() & edited.is_null() & (2 * edited.count() >= edits.count() > 0)
            )
            if (
                "edited_at" not in layout.columns
            ):  # Many rows that changed in one minute were changed by a program.
                minute = pl.first().dt.truncate("1m")
                in_bulk = (
                    (pl.len().over(minute) >= 10)
                    & (minute.dt.truncate("1d") != minute)
                    & (pl.first() > created)
                )
                edited = edited.to_frame().select(pl.when(~in_bulk).then(pl.first())).to_series()
            frame = frame.with_columns(
                time=pl.when(~unread).then(pl.max_horizontal(created, edited))
            )
        else:
            unused.add("edited_at")
            notes.append(
                f"{source}: {names['edited_at']} is later for most reviews, so it was taken for a time of copying and "
                f"not of editing; if reviewers set it, pass {flag('created_at', names['edited_at'])}."
            )
    elif layout.dates_edits:
        notes.append(
            f"{source} has no column for the last update, so edited reviews count too early; export it whole."
        )
    if times.order and times.order != options.date_order:
        notes.append(
            f"{source}: dates were read {ORDERS[times.order]}, the one order that fits them."
        )
    zoneless = frame.filter(pl.col("time").is_not_null())["zoneless"].sum()
    if zoneless and not utc and not options.timezone:
        notes.append(
            f"{source}: times with no zone were read as UTC ({zoneless:,} of them); --timezone changes that."
        )
    if zoneless and utc and options.timezone not in (None, "UTC"):
        notes.append(f"{source} gives its times in UTC, so --timezone was not used for it.")
    return Dated(frame.select("time", "unknown_zone"), unused, notes)
