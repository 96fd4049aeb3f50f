"""Finding each rater's bias and drift, by comparing them with the others on the same items.

An effect is reported when it is large enough to matter, and is significant after correcting for the
number of effects that are tested.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from pipelines.audits.agreement.ratings import Floats, Ratings, tally
from pipelines.scoring.intervals import Interval
from pipelines.store.files import Document

LEAST_ITEMS = 20
SIGNIFICANCE = 0.01
_LEAST_BIAS, _LEAST_DRIFT = 0.2, 0.3
"""The smallest effects that are reported, in standard deviations of the ratings."""
_MOST_CATEGORIES = 10
_WINDOWS = 7


class RaterEffect(Document):
    """How a rater differs from the others. It is `found` if it is significant and large enough."""

    toward: str | None
    """The category whose share the value measures. Null on a scale, where it is in points."""
    value: float
    interval: Interval
    found: bool


class DriftWindow(Document):
    """A stretch of a rater's shared items, which are numbered from 1 in order of work."""

    first: int
    last: int
    shift: float
    """The rater's bias over these items, minus their bias over all items."""


class RaterDrift(RaterEffect):
    """How much the bias changes from the rater's first item to their last."""

    windows: list[DriftWindow]


@dataclass(frozen=True)
class NumericRatings:
    """Ratings as numbers that can be averaged."""

    ratings: Ratings
    values: Floats
    """A row per rating. A scale has one column, and categories have an indicator column each."""
    categories: list[str | None]
    """The category of each column, or None for a scale's column."""

    @classmethod
    def of(cls, ratings: Ratings, *, scale: bool) -> "NumericRatings":
        if scale and ratings.values is not None:
            return cls(ratings, ratings.values[ratings.code][:, None], [None])
        counts = np.bincount(ratings.code)
        by_frequency = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        # With two categories, one column determines the other, so only the rarer is kept.
        codes = by_frequency[1:] if len(by_frequency) == 2 else by_frequency[:_MOST_CATEGORIES]
        indicators = (ratings.code[:, None] == codes).astype(np.float64)
        return cls(ratings, indicators, [ratings.categories[code] for code in codes])

    def differences_from(self, panel: NDArray[np.bool_]) -> Floats:
        """Each rating minus the mean of the panel's other ratings of its unit, or NaN with none.

        `panel` says which raters count toward that mean.
        """
        unit = self.ratings.unit
        counted = panel[self.ratings.rater].astype(np.float64)
        by_unit = tally(unit, np.arange(len(unit)), (len(self.ratings.units), len(unit)), counted)
        other_counts = (by_unit.sum(axis=1)[unit] - counted)[:, None]
        other_sums = (by_unit @ self.values)[unit] - counted[:, None] * self.values
        other_means = other_sums / np.where(other_counts > 0, other_counts, np.nan)
        return np.asarray(self.values - other_means)

    def mean_by_item(self, values: Floats) -> list[Floats]:
        """For each rater, the mean of `values` on each of their items, in order of work.

        The questions about one item are not independent, so they count as one observation.
        """
        ratings = self.ratings
        known = np.flatnonzero(np.isfinite(values).all(axis=1))
        if not len(known):
            return [values[:0]] * len(ratings.raters)
        turns = ratings.table["turn"].to_numpy()
        items = ratings.item_of_unit[ratings.unit]
        rows = known[np.lexsort((items[known], turns[known], ratings.rater[known]))]
        raters = ratings.rater[rows]

        rater_and_item = raters * len(ratings.items) + items[rows]
        item_starts = np.flatnonzero(np.diff(rater_and_item, prepend=-1))
        item_sizes = np.diff(item_starts, append=len(rows))
        means = np.add.reduceat(values[rows], item_starts) / item_sizes[:, None]
        rater_starts = np.searchsorted(raters[item_starts], np.arange(1, len(ratings.raters)))
        return np.split(means, rater_starts)


EffectT = TypeVar("EffectT", bound=RaterEffect)


def measure_bias(numeric: NumericRatings) -> list[RaterEffect | None]:
    """Each rater's mean difference from the others, or None if they share too few items."""

    def measure(differences: Floats) -> tuple[RaterEffect, float]:
        count = len(differences)
        errors = differences.std(axis=0, ddof=1) / np.sqrt(count)
        means = differences.mean(axis=0)
        effect, t, _ = _strongest_effect(numeric, means, errors, count - 1, _LEAST_BIAS)
        return effect, t

    return _measure_each_rater(numeric, measure)


def measure_drift(numeric: NumericRatings) -> list[RaterDrift | None]:
    """The trend in each rater's difference from the others, or None if they share too few items."""

    def measure(differences: Floats) -> tuple[RaterDrift, float]:
        count = len(differences)
        time = np.linspace(-0.5, 0.5, count)
        slopes = time @ differences / (time @ time)
        residuals = differences - differences.mean(axis=0) - np.outer(time, slopes)
        # The classical error is safer with few items, and the robust one if the noise changes.
        classical = residuals.std(axis=0, ddof=2)
        robust = np.sqrt(time**2 @ residuals**2 / (time @ time))
        errors = np.maximum(classical, robust) / np.sqrt(time @ time)
        effect, t, column = _strongest_effect(numeric, slopes, errors, count - 2, _LEAST_DRIFT)
        return RaterDrift(**dict(effect), windows=_sliding_windows(differences[:, column])), t

    return _measure_each_rater(numeric, measure)


def _sliding_windows(differences: Floats) -> list[DriftWindow]:
    width = max(LEAST_ITEMS // 2, len(differences) // 4)
    starts = np.linspace(0, len(differences) - width, _WINDOWS).round().astype(np.intp)
    shifts = differences - differences.mean()
    return [
        DriftWindow(first=start + 1, last=start + width, shift=shifts[start : start + width].mean())
        for start in np.unique(starts)
    ]


def _measure_each_rater(
    numeric: NumericRatings, measure: Callable[[Floats], tuple[EffectT, float]]
) -> list[EffectT | None]:
    """Apply `measure`, which returns an effect and its t, to each rater's differences.

    One rater's effect shows in reverse in everyone else. So the rater with the clearest effect is
    removed from the panel and all are measured again, for as long as a majority would remain.
    """
    panel = np.ones(len(numeric.ratings.raters), bool)
    while True:
        effects: list[EffectT | None] = []
        flagged = []
        for rater, differences in enumerate(numeric.mean_by_item(numeric.differences_from(panel))):
            if len(differences) < LEAST_ITEMS:
                effects.append(None)
                continue
            effect, t = measure(differences)
            effects.append(effect)
            if effect.found and panel[rater]:
                flagged.append((t, rater))
        majority_would_remain = 2 * (panel.sum() - 1) > len(panel)
        if not (flagged and majority_would_remain):
            return effects
        _, clearest = max(flagged)
        panel[clearest] = False


def _strongest_effect(
    numeric: NumericRatings, values: Floats, errors: Floats, freedom: int, least: float
) -> tuple[RaterEffect, float, int]:
    """The effect in the column with the largest t statistic, with that t and the column."""
    t = np.abs(values) / np.maximum(errors, 1e-12)
    column = int(np.lexsort((values, t.round(9)))[-1])
    value = values[column]
    # Bonferroni's correction, for testing every column of every rater.
    p_value = 2 * stdtr(freedom, -t[column]) * len(values) * len(numeric.ratings.raters)
    is_large = abs(value) >= least * numeric.values[:, column].std()
    margin = stdtrit(freedom, 0.975) * errors[column]
    effect = RaterEffect(
        toward=numeric.categories[column],
        value=value,
        interval=(value - margin, value + margin),
        found=bool(p_value < SIGNIFICANCE and is_large),
    )
    return effect, float(t[column]), column
