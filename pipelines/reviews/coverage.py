"""Whether a test window's days are covered by reviews, so that a few of them never pass for the whole window."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
import polars as pl

from pipelines.reviews.quiet_periods import (
    MOST_STRAYS,
    Counts,
    Stretch,
    daily_counts,
    nearly_empty_stretches,
)
from pipelines.reviews.windows import Windows

_MOST_EMPTY = 1 / 4
"""The share of a window's days that may lie in nearly empty stretches."""
_SHORTEST_LULL = 1 / 5
"""As a share of the window, for a stretch that has a few reviews. Apps that ask in campaigns have shorter ones."""
_REVIEWS_PER_STRAY = 15


@dataclass(frozen=True)
class CoverageGap:
    """Why a window is not covered."""

    empty_days: int
    """Of the window, in all its nearly empty stretches."""
    first: dt.date
    last: dt.date
    reviews: int
    """These three describe the stretch that takes most of the window. It may begin before the window does."""
    is_closing: bool
    """Whether the reviews have not resumed since."""


def find_gap(versions: pl.DataFrame, windows: Windows) -> CoverageGap | None:
    """None for a window that is covered. Only what was known on the as-of date counts."""
    counts, length = daily_counts(versions, windows.test_end), windows.test_days
    if not len(counts):
        return None

    def days_in_window(stretch: Stretch) -> int:
        return min(stretch.days, stretch.stop - (len(counts) - length))

    stretches = [
        stretch
        for stretch in nearly_empty_stretches(counts, length, shortest=1)
        if stretch.days >= length * _SHORTEST_LULL or not counts[stretch.start : stretch.stop].any()
    ]
    if sum(map(days_in_window, stretches)) <= length * _MOST_EMPTY:
        # Reviews that come in a few batches have no usual volume, but must still reach the window's second half.
        stretches = [_closing_silence(counts, length)]
        if 2 * stretches[0].days <= length:
            return None
    longest = max(stretches, key=days_in_window)
    first_day = windows.test_end - dt.timedelta(len(counts) - 1)
    return CoverageGap(
        empty_days=sum(map(days_in_window, stretches)),
        first=first_day + dt.timedelta(longest.start),
        last=first_day + dt.timedelta(longest.stop - 1),
        reviews=int(counts[longest.start : longest.stop].sum()),
        is_closing=bool(counts[longest.stop :].sum() <= MOST_STRAYS),
    )


def _closing_silence(counts: Counts, test_days: int) -> Stretch:
    """The days after the newest review, where the last one or two of many do not count."""
    strays = min(MOST_STRAYS, counts[-test_days:].sum() // _REVIEWS_PER_STRAY)
    days = int(np.argmax(np.cumsum(counts[::-1]) > strays))
    return Stretch(len(counts) - days, len(counts))
