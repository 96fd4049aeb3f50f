"""Signs that the reviews are incomplete, which would look like a change of opinion."""

import datetime as dt

import polars as pl

from pipelines.reviews.windows import Windows

_SHORTEST_SILENCE = 4
_HABIT = dt.timedelta(days=180)


def data_warnings(versions: pl.DataFrame, windows: Windows) -> tuple[str, ...]:
    """A warning for each platform whose silence before the as-of date is over twice its longest in half a year."""
    known = versions.filter(pl.col("known_from").dt.date() <= windows.test_end)
    day = pl.col("day")
    platforms = (
        known.select("platform", "day")
        .unique()
        .filter(day >= day.max().over("platform") - _HABIT)
        .group_by("platform")
        .agg(last=day.max(), usual=day.sort().diff().dt.total_days().max())
        .with_columns(silence=(windows.test_end - pl.col("last")).dt.total_days())
        .filter(
            pl.col("silence") >= _SHORTEST_SILENCE,
            pl.col("silence") > 2 * pl.col("usual"),
            pl.col("last") >= windows.test_start - _HABIT,
        )
        .sort("platform")
    )
    return tuple(
        f"{f'Reviews from {platform}' if platform else 'Reviews with no platform'} stop on {last}, {silence} days "
        "before the as-of date, which skews the mix; ingest newer ones or give an earlier --as-of."
        for platform, last, silence in platforms.select("platform", "last", "silence").iter_rows()
    )
