"""Checking that reviews cover the test window, so that a few days are not scored as all of it."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
import polars as pl

from pipelines.reviews.quiet_periods import (
    MAX_STRAYS,
    DailyCounts,
    DayRange,
    daily_counts,
    find_quiet_periods,
)
from pipelines.reviews.windows import Windows

_MAX_QUIET_SHARE = 1 / 4
"""The share of a window's days that may lie in quiet periods."""
_MIN_PERIOD_SHARE = 1 / 5
"""A quiet period that has any reviews counts only if it lasts this share of the window.

Apps that ask for reviews in campaigns have shorter quiet periods as a matter of routine.
"""
_REVIEWS_PER_STRAY = 15
"""At most one in this many of a window's reviews can be discounted as a stray."""


@dataclass(frozen=True)
class CoverageGap:
    """The reason that a test window is not covered.

    All fields but `empty_days` describe the quiet period that takes up most of the window. That
    period may begin before the window does.
    """

    empty_days: int
    """The number of the window's days that lie in any quiet period."""
    first: dt.date
    last: dt.date
    reviews: int
    is_ongoing: bool
    """True if the reviews have not resumed since."""


def find_gap(versions: pl.DataFrame, windows: Windows) -> CoverageGap | None:
    """The gap in the test window, or None if it is covered, as known on the as-of date."""
    counts = daily_counts(versions, windows.test_end)
    if not len(counts):
        return None
    test_days = windows.test_days
    window_start = len(counts) - test_days

    def days_in_window(period: DayRange) -> int:
        return min(period.days, period.stop - window_start)

    periods = [
        period
        for period in find_quiet_periods(counts, last_days=test_days, min_days=1)
        if period.days >= test_days * _MIN_PERIOD_SHARE or period.total(counts) == 0
    ]
    if sum(map(days_in_window, periods)) <= test_days * _MAX_QUIET_SHARE:
        # Reviews that come in a few batches have no usual volume, and so no quiet periods. They
        # must still reach the second half of the window.
        silence = _days_after_last_review(counts, test_days)
        if 2 * silence.days <= test_days:
            return None
        periods = [silence]
    longest = max(periods, key=days_in_window)
    first_day = windows.test_end - dt.timedelta(len(counts) - 1)
    return CoverageGap(
        empty_days=sum(map(days_in_window, periods)),
        first=first_day + dt.timedelta(longest.start),
        last=first_day + dt.timedelta(longest.stop - 1),
        reviews=longest.total(counts),
        is_ongoing=bool(counts[longest.stop :].sum() <= MAX_STRAYS),
    )


def _days_after_last_review(counts: DailyCounts, test_days: int) -> DayRange:
    """The days since the newest review, ignoring one or two strays if the window has many."""
    strays = min(MAX_STRAYS, counts[-test_days:].sum() // _REVIEWS_PER_STRAY)
    days = int(np.argmax(np.cumsum(counts[::-1]) > strays))
    return DayRange(len(counts) - days, len(counts))
