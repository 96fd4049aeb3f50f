"""Finding quiet periods: runs of days with far fewer reviews than usual, as when a feed has died.

The input is always the number of reviews on each day, from the first review to the as-of date, and
a day is a position in that array. An *active* day has at least one review. A *stray* is an isolated
review in a period that is otherwise empty.
"""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

DailyCounts = NDArray[np.int64]
Days = NDArray[np.intp]
Floats = NDArray[np.float64]

MAX_STRAYS = 2
"""Up to this many reviews are too few to show that a feed is alive."""

# A period is quiet if it has under this share of the usual active days, or of the usual reviews.
_QUIET_SHARE_OF_ACTIVE_DAYS = 1 / 8
_QUIET_SHARE_OF_VOLUME = 1 / 6
# A period is too short to judge if fewer reviews, or fewer active days, would be expected in it.
_MIN_EXPECTED_REVIEWS = 15
_MIN_EXPECTED_ACTIVE_DAYS = 5
# With fewer active days in the quarter before a period, there is no usual rate to compare it with.
_MIN_EARLIER_ACTIVE_DAYS = 10

_QUARTER = 91
_MONTH = 28
_RECENT_WEEKS = 4
_USUAL_WEEKS = 17


@dataclass(frozen=True)
class DayRange:
    """Consecutive positions in the daily counts. `stop` is the day after the last."""

    start: int
    stop: int

    @property
    def days(self) -> int:
        return self.stop - self.start

    def total(self, counts: DailyCounts) -> int:
        """The number of reviews on these days."""
        return int(counts[self.start : self.stop].sum())


def daily_counts(versions: pl.DataFrame, as_of: dt.date) -> DailyCounts:
    """The number of reviews written on each day, counting only those known on the as-of date."""
    known = versions.select("known_from", "day").filter(
        pl.col("known_from").dt.date() <= as_of, pl.col("day") <= as_of
    )
    ages = known.select((as_of - pl.col("day")).dt.total_days()).to_series()
    return np.bincount(ages.to_numpy())[::-1]


def find_quiet_periods(counts: DailyCounts, last_days: int, min_days: int) -> list[DayRange]:
    """The quiet periods of `min_days` or more that reach into the `last_days`, oldest first.

    The search is greedy: it takes the candidate with the largest shortfall, drops the candidates
    that overlap it, and repeats. Periods that touch are then joined.
    """
    is_quiet = np.zeros(len(counts), bool)
    stops = np.arange(max(len(counts) - last_days, 0), len(counts)) + 1
    for all_starts, table in _shortfall_tables(counts, stops):
        has_shortfall = (table > 0).any(axis=1)
        starts = all_starts[has_shortfall]
        shortfalls = table[has_shortfall]
        while shortfalls.size and shortfalls.max() > 0:
            row, column = np.unravel_index(shortfalls.argmax(), shortfalls.shape)
            start, stop = starts[row], stops[column]
            if stop - start >= min_days:
                is_quiet[start:stop] = True
            overlapping = np.ix_(starts < stop, stops > start)
            shortfalls[overlapping] = 0
    edges = np.flatnonzero(np.diff(is_quiet, prepend=False, append=False))
    return [DayRange(int(start), int(stop)) for start, stop in edges.reshape(-1, 2)]


def ongoing_quiet_period(counts: DailyCounts) -> DayRange | None:
    """The days from the start of a quiet period to the as-of date, if reviews never resumed."""
    for period in find_quiet_periods(counts, last_days=_QUARTER, min_days=1):
        ongoing = DayRange(period.start, len(counts))
        after = counts[period.stop :]
        if after.sum() <= MAX_STRAYS:
            return ongoing
        (usual,) = _mean_before(counts, np.array([period.start]))
        is_quiet_overall = counts[period.start :].mean() < usual * _QUIET_SHARE_OF_VOLUME
        if after.mean() < usual / 2 and is_quiet_overall:
            return ongoing
    return None


def _shortfall_tables(counts: DailyCounts, stops: Days) -> Iterator[tuple[Days, Floats]]:
    """Candidate starts with their table of shortfalls: first in active days, then in reviews."""
    active = (counts > 0).astype(np.int64)
    starts = np.flatnonzero(active[:-1]) + 1  # A quiet period starts after an active day.
    starts = starts[_total_before(active, starts) >= _MIN_EARLIER_ACTIVE_DAYS]
    starts = starts[_may_fall_short(active, starts, stops)]
    usual_active = _mean_before(active, starts)
    min_days = np.maximum(
        _MIN_EXPECTED_ACTIVE_DAYS / usual_active,
        _MIN_EXPECTED_REVIEWS / _mean_before(counts, starts),
    )
    table = _shortfalls(active, starts, stops, usual_active, min_days, _QUIET_SHARE_OF_ACTIVE_DAYS)
    yield starts, table

    # A drop in volume that began over a quarter before the days in question is the new normal.
    starts = starts[starts >= stops[0] - _QUARTER]
    usual_volume = _usual_volume_before(counts, starts)
    starts = starts[usual_volume > 0]
    usual_volume = usual_volume[usual_volume > 0]
    min_days = np.maximum(
        _MIN_EXPECTED_ACTIVE_DAYS / _mean_before(active, starts),
        _MIN_EXPECTED_REVIEWS / usual_volume,
    )
    table = _shortfalls(counts, starts, stops, usual_volume, min_days, _QUIET_SHARE_OF_VOLUME)
    yield starts, table


def _may_fall_short(active: DailyCounts, starts: Days, stops: Days) -> NDArray[np.bool_]:
    """False for a start with too many active days before the first stop to be quiet by the last.

    This spares a long history most of its table.
    """
    totals = _running_totals(active)
    days_worth = (totals[stops[0]] - totals[starts]) / _mean_before(active, starts)
    return np.asarray(days_worth < _QUIET_SHARE_OF_ACTIVE_DAYS * (stops[-1] - starts))


def _shortfalls(
    values: DailyCounts, starts: Days, stops: Days, usual: Floats, min_days: Floats, share: float
) -> Floats:
    """The shortfall of each candidate period, with a row per start and a column per stop.

        shortfall = share × the period's length − the period's total ÷ the usual total per day

    It is positive for a quiet period, and largest when the period includes the strays and no
    ordinary day. It is 0 for a period too short to judge. `usual` and `min_days` are per start.
    """
    totals = _running_totals(values)
    lengths = stops - starts[:, None]
    days_worth = (totals[stops] - totals[starts, None]) / usual[:, None]
    return np.where(lengths >= min_days[:, None], share * lengths - days_worth, 0)


def _total_before(values: DailyCounts, days: Days) -> DailyCounts:
    """The total over the quarter before each day."""
    totals = _running_totals(values)
    return np.asarray(totals[days] - totals[np.maximum(days - _QUARTER, 0)])


def _mean_before(values: DailyCounts, days: Days) -> Floats:
    """The mean over the quarter before each day. A history of under a month counts as a month."""
    return np.asarray(_total_before(values, days) / np.clip(days, _MONTH, _QUARTER))


def _usual_volume_before(counts: DailyCounts, days: Days) -> Floats:
    """The reviews per day in the median week before each day.

    The median is over the last 4 weeks or the last 17, whichever is lower. The longer median
    ignores a burst, such as a launch, and the shorter follows a decline.
    """
    week_edges = np.maximum(days[:, None] - 7 * np.arange(_USUAL_WEEKS, -1, -1), 0)
    weeks = np.diff(_running_totals(counts)[week_edges], axis=1)
    long_median = np.median(weeks, axis=1)
    short_median = np.median(weeks[:, -_RECENT_WEEKS:], axis=1)
    return np.asarray(np.minimum(long_median, short_median) / 7)


def _running_totals(values: DailyCounts) -> DailyCounts:
    """Element `i` is the sum of the values before day `i`."""
    return np.concatenate([[0], np.cumsum(values)])
