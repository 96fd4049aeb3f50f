"""Whether a share or a mean has moved between two periods by more than noise."""

import datetime as dt
import math
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import stdtrit

from pipelines.store.files import Document

Direction = Literal["rose", "fell", "steady"]

_LEAST_REVIEWS = 10
_EPOCH = dt.date(1970, 1, 1)


class Shift(Document):
    """A mean over reviews in one period, and in the period of the same length that follows it."""

    before: float
    after: float
    reviews_before: int
    reviews_after: int
    direction: Direction
    """Steady unless the change is more than noise."""

    @property
    def count_before(self) -> int:
        """For a share, how many reviews it stands for."""
        return round(self.before * self.reviews_before)

    @property
    def count_after(self) -> int:
        return round(self.after * self.reviews_after)


def shift(
    values: pl.Series, days: pl.Series, last_day: dt.date, period_days: int, tests: int = 1
) -> Shift | None:
    """Compare the `period_days` up to `last_day` with as many before. None if either is thin.

    `values` has a number or a flag for each review, and null for one that does not count. Reviews
    come in bursts, so the noise is that between weeks, if it is larger than that between reviews.
    The test is at 5% for all the `tests` together, by Bonferroni's rule.
    """
    ages = (last_day - _EPOCH).days - days.to_physical().to_numpy()
    numbers = values.cast(pl.Float64).to_numpy()
    counts = ~np.isnan(numbers) & (ages < 2 * period_days)
    ages, numbers = ages[counts], numbers[counts]
    is_before, is_after = ages >= period_days, (ages >= 0) & (ages < period_days)
    before, after = numbers[is_before], numbers[is_after]
    if min(len(before), len(after)) < _LEAST_REVIEWS:
        return None
    between_reviews = np.concatenate([before, after]).var() * (1 / len(before) + 1 / len(after))
    weeks = [(ages[is_before] - period_days) // 7, ages[is_after] // 7]
    between_weeks = _variance_of_mean(before, weeks[0]) + _variance_of_mean(after, weeks[1])
    week_count = sum(map(_count_distinct, weeks))

    def least_change(variance: float, sample_size: int) -> float:
        return float(stdtrit(max(1, sample_size - 2), 1 - 0.025 / tests)) * math.sqrt(variance)

    noise = max(
        least_change(between_reviews, len(before) + len(after)),
        least_change(between_weeks, week_count),
    )
    change = after.mean() - before.mean()
    direction: Direction = "steady"
    if abs(change) > noise:
        direction = "rose" if change > 0 else "fell"
    return Shift(
        before=before.mean(),
        after=after.mean(),
        reviews_before=len(before),
        reviews_after=len(after),
        direction=direction,
    )


def _variance_of_mean(values: NDArray[np.float64], weeks: NDArray[np.int64]) -> float:
    """The cluster-robust variance, with each week as a cluster. It is 0 for a single week."""
    count = _count_distinct(weeks)
    if count < 2:
        return 0.0
    departures = np.bincount(weeks, values - values.mean())
    return float((departures**2).sum() / len(values) ** 2 * count / (count - 1))


def _count_distinct(weeks: NDArray[np.int64]) -> int:
    return int(np.count_nonzero(np.bincount(weeks)))
