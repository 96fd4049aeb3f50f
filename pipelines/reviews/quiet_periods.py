"""Finding stretches of days that have far fewer reviews than the days before them, as when a feed has died.

The input is always the number of reviews on each day, oldest first, from the first review to the as-of date.
"""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

Counts = NDArray[np.int64]
Positions = NDArray[np.intp]
Rates = NDArray[np.float64]

MOST_STRAYS = 2
"""So few reviews do not show that a feed is alive."""

_SHARE_OF_ACTIVE_DAYS = 1 / 8
"""A stretch is nearly empty with under this share of the usual number of days that have a review."""
_SHARE_OF_VOLUME = 1 / 6
"""It is also nearly empty with under this share of the usual number of reviews."""
_FEWEST_EXPECTED_REVIEWS = 15
_FEWEST_EXPECTED_DAYS = 5
"""A stretch that should have held fewer reviews, or fewer days with a review, may be empty by chance or by habit."""
_FEWEST_DAYS_FOR_A_HABIT = 10
"""With reviews on fewer days of the quarter before a stretch, there is nothing usual to compare it with."""
_QUARTER = 91
_MONTH = 28
_RECENT_WEEKS = 4
_USUAL_WEEKS = 17


@dataclass(frozen=True)
class Stretch:
    """Positions in the daily counts. `stop` is the day after the last."""

    start: int
    stop: int

    @property
    def days(self) -> int:
        return self.stop - self.start


def daily_counts(versions: pl.DataFrame, as_of: dt.date) -> Counts:
    """The reviews written on each day, of those that were known on the as-of date."""
    known = versions.select("known_from", "day").filter(
        pl.col("known_from").dt.date() <= as_of, pl.col("day") <= as_of
    )
    ages = known.select((as_of - pl.col("day")).dt.total_days()).to_series()
    return np.bincount(ages.to_numpy())[::-1]


def nearly_empty_stretches(counts: Counts, last_days: int, shortest: int) -> list[Stretch]:
    """Those of at least the `shortest` length that reach into the `last_days`, oldest first. None overlap."""
    empty = np.zeros(len(counts), bool)
    stops = np.arange(max(len(counts) - last_days, 0), len(counts)) + 1
    for tried, table in _shortfalls(counts, stops):
        promising = (table > 0).any(axis=1)
        starts, shortfalls = tried[promising], table[promising]
        while shortfalls.size and shortfalls.max() > 0:
            row, column = np.unravel_index(shortfalls.argmax(), shortfalls.shape)
            start, stop = starts[row], stops[column]
            if stop - start >= shortest:
                empty[start:stop] = True
            shortfalls[np.ix_(starts < stop, stops > start)] = 0  # Those that overlap it.
    edges = np.flatnonzero(np.diff(empty, prepend=False, append=False))
    return [Stretch(int(start), int(stop)) for start, stop in edges.reshape(-1, 2)]


def closing_stretch(counts: Counts) -> Stretch | None:
    """The days from the start of a nearly empty stretch to the as-of date, if the reviews have not resumed since."""
    for stretch in nearly_empty_stretches(counts, _QUARTER, shortest=1):
        whole, after = counts[stretch.start :], counts[stretch.stop :]
        (usual,) = _mean_before(counts, np.array([stretch.start]))
        if after.sum() <= MOST_STRAYS or (
            after.mean() < usual / 2 and whole.mean() < usual * _SHARE_OF_VOLUME
        ):
            return Stretch(stretch.start, len(counts))
    return None


def _shortfalls(counts: Counts, stops: Positions) -> Iterator[tuple[Positions, Rates]]:
    """By days with a review and then by volume: the starts that were tried, and a table of them against the stops.

    A cell is the stretch's length × the limiting share, less the usual days' worth that it holds. So it is positive for
    a nearly empty stretch, and is highest where the stretch takes in the stray reviews and none of the usual days.
    """
    active = (counts > 0).astype(np.int64)
    starts = np.flatnonzero(active[:-1]) + 1
    starts = starts[_quarter_before(active, starts) >= _FEWEST_DAYS_FOR_A_HABIT]
    usual_active = _mean_before(active, starts)
    shortest = np.maximum(
        _FEWEST_EXPECTED_DAYS / usual_active,
        _FEWEST_EXPECTED_REVIEWS / _mean_before(counts, starts),
    )
    yield starts, _table(active, starts, stops, usual_active, shortest, _SHARE_OF_ACTIVE_DAYS)

    # A lower volume that has lasted for the quarter before the days in question is the usual volume now.
    starts = starts[starts >= stops[0] - _QUARTER]
    volume = _volume_before(counts, starts)
    starts, volume = starts[volume > 0], volume[volume > 0]
    shortest = np.maximum(
        _FEWEST_EXPECTED_DAYS / _mean_before(active, starts), _FEWEST_EXPECTED_REVIEWS / volume
    )
    yield starts, _table(counts, starts, stops, volume, shortest, _SHARE_OF_VOLUME)


def _table(
    values: Counts, starts: Positions, stops: Positions, usual: Rates, shortest: Rates, share: float
) -> Rates:
    """`usual` and `shortest` have one entry for each start. A stretch that is too short to judge gets 0."""
    totals = np.concatenate([[0], np.cumsum(values)])
    lengths = stops - starts[:, None]
    days_worth = (totals[stops] - totals[starts, None]) / usual[:, None]
    return np.where(lengths >= shortest[:, None], share * lengths - days_worth, 0)


def _quarter_before(values: Counts, days: Positions) -> Counts:
    """The total over the quarter before each day."""
    totals = np.concatenate([[0], np.cumsum(values)])
    return np.asarray(totals[days] - totals[np.maximum(days - _QUARTER, 0)])


def _mean_before(values: Counts, days: Positions) -> Rates:
    """The mean over the quarter before each day. A history of under a month counts as a month."""
    return np.asarray(_quarter_before(values, days) / np.clip(days, _MONTH, _QUARTER))


def _volume_before(counts: Counts, days: Positions) -> Rates:
    """The reviews a day in the median week before each day: of the last 4 or the last 17, whichever is lower.

    The longer median ignores a burst, such as a launch, and the shorter follows a decline.
    """
    totals = np.concatenate([[0], np.cumsum(counts)])
    week_edges = np.maximum(days[:, None] - 7 * np.arange(_USUAL_WEEKS, -1, -1), 0)
    weeks = np.diff(totals[week_edges], axis=1)
    return np.asarray(
        np.minimum(np.median(weeks, axis=1), np.median(weeks[:, -_RECENT_WEEKS:], axis=1)) / 7
    )
