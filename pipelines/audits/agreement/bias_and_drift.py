"""Each rater against the others on the same items: bias and drift.

A habit is reported when it is large enough to matter, and unlikely by chance given how many are looked for.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from pipelines.audits.agreement.ratings import Floats, Positions, Ratings, tally
from pipelines.scoring.intervals import Interval
from pipelines.store.files import Document

LEAST_ITEMS = 20
FALSE_ALARMS = 0.01
_LEAST_BIAS, _LEAST_DRIFT = 0.2, 0.3
"""In standard deviations of the ratings."""


class RaterEffect(Document):
    toward: str | None
    """The category whose share it is measured in. Null on a scale, where it is in points."""
    value: float
    interval: Interval
    found: bool


class Window(Document):
    first: int
    last: int
    """Among the rater's shared items, in order of work."""
    shift: float
    """The bias over these items, less that over all of them."""


class RaterDrift(RaterEffect):
    """How much the bias changes from the rater's first item to their last."""

    windows: list[Window]


@dataclass(frozen=True)
class Work:
    """Ratings as numbers to average: a scale's value, or a column of 0 and 1 for each category."""

    ratings: Ratings
    measures: Floats
    names: list[str | None]

    @classmethod
    def of(cls, ratings: Ratings, *, scale: bool) -> "Work":
        if scale and ratings.values is not None:
            return cls(ratings, ratings.values[ratings.code][:, None], [None])
        counts = np.bincount(ratings.code)
        shown = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        shown = shown[1:] if len(shown) == 2 else shown[:10]  # Of two, the rarer says it all.
        return cls(
            ratings,
            (ratings.code[:, None] == shown).astype(np.float64),
            [ratings.categories[at] for at in shown],
        )

    def against_others(self, measures: Floats, panel: NDArray[np.bool_]) -> Floats:
        """Each rating's measures less their mean over the panel's other ratings of that unit; NaN if it has none."""
        unit, counted = self.ratings.unit, panel[self.ratings.rater].astype(np.float64)
        by_unit = tally(unit, np.arange(len(unit)), (len(self.ratings.units), len(unit)), counted)
        others = (by_unit.sum(axis=1)[unit] - counted)[:, None]
        sums = (by_unit @ measures)[unit] - counted[:, None] * measures
        return np.asarray(measures - sums / np.where(others > 0, others, np.nan))

    def by_item(self, measures: Floats) -> list[Floats]:
        """For each rater, the mean for each of their items in order of work, since one item's questions go together."""
        ratings, known = self.ratings, np.flatnonzero(np.isfinite(measures).all(axis=1))
        turns, items = ratings.table["turn"].to_numpy(), ratings.item_of_unit[ratings.unit]
        rows = known[np.lexsort((items[known], turns[known], ratings.rater[known]))]
        starts = np.flatnonzero(
            np.diff(ratings.rater[rows] * len(ratings.items) + items[rows], prepend=-1)
        )
        if not len(rows):
            return [measures[:0]] * len(ratings.raters)
        means = np.add.reduceat(measures[rows], starts) / np.diff(starts, append=len(rows))[:, None]
        return np.split(
            means, np.searchsorted(ratings.rater[rows][starts], np.arange(1, len(ratings.raters)))
        )


H = TypeVar("H", bound=RaterEffect)


def biases(work: Work) -> list[RaterEffect | None]:
    def measure(gaps: Floats) -> tuple[RaterEffect, float]:
        errors = gaps.std(axis=0, ddof=1) / np.sqrt(len(gaps))
        return _strongest(work, gaps.mean(axis=0), errors, len(gaps) - 1, _LEAST_BIAS)[:2]

    return _one_at_a_time(work, measure)


def drifts(work: Work) -> list[RaterDrift | None]:
    def measure(gaps: Floats) -> tuple[RaterDrift, float]:
        time = np.linspace(-0.5, 0.5, len(gaps))
        slopes = time @ gaps / (time @ time)
        residuals = gaps - gaps.mean(axis=0) - np.outer(time, slopes)
        # The second allows for noise that changes over time, and the first for there being few items.
        errors = np.maximum(
            residuals.std(axis=0, ddof=2), np.sqrt(time**2 @ residuals**2 / (time @ time))
        )
        habit, strength, column = _strongest(
            work, slopes, errors / np.sqrt(time @ time), len(gaps) - 2, _LEAST_DRIFT
        )
        width = max(LEAST_ITEMS // 2, len(gaps) // 4)
        starts: Positions = np.unique(np.linspace(0, len(gaps) - width, 7).round().astype(np.intp))
        shifts = gaps[:, column] - gaps[:, column].mean()
        windows = [
            Window(first=at + 1, last=at + width, shift=shifts[at : at + width].mean())
            for at in starts
        ]
        return RaterDrift(**dict(habit), windows=windows), strength

    return _one_at_a_time(work, measure)


def _one_at_a_time(work: Work, measure: Callable[[Floats], tuple[H, float]]) -> list[H | None]:
    """One rater's habit shows in reverse in everyone else, so the clearest case leaves the panel each time."""
    panel = np.ones(len(work.ratings.raters), bool)
    while True:
        gaps = work.by_item(work.against_others(work.measures, panel))
        measured = [measure(each) if len(each) >= LEAST_ITEMS else None for each in gaps]
        cases = [
            (each[1], at)
            for at, each in enumerate(measured)
            if each and each[0].found and panel[at]
        ]
        if not cases or 2 * (panel.sum() - 1) <= len(panel):
            return [each and each[0] for each in measured]
        panel[max(cases)[1]] = False


def _strongest(
    work: Work, values: Floats, errors: Floats, freedom: int, least: float
) -> tuple[RaterEffect, float, int]:
    """The measure that is furthest from none, with its t and its column."""
    strengths = np.abs(values) / np.maximum(errors, 1e-12)
    at = int(np.lexsort((values, strengths.round(9)))[-1])
    chance = 2 * stdtr(freedom, -strengths[at]) * len(values) * len(work.ratings.raters)
    margin = stdtrit(freedom, 0.975) * errors[at]
    habit = RaterEffect(
        toward=work.names[at],
        value=values[at],
        interval=(values[at] - margin, values[at] + margin),
        found=bool(chance < FALSE_ALARMS and abs(values[at]) >= least * work.measures[:, at].std()),
    )
    return habit, float(strengths[at]), at
