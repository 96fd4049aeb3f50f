"""Forecasting shares from counts that fade with age."""

import functools

import numpy as np
from numpy.typing import NDArray

from pipelines.method.questions.family import Shares

HALF_LIVES = (365, 90, 30, 7)
_SHRINKAGE = 60


def fading(ages: NDArray[np.integer]) -> NDArray[np.float64]:
    """A row of weights for each age in days: 1, and then what is left after each half-life."""
    return np.asarray(0.5 ** (ages[:, None] / np.array([np.inf, *HALF_LIVES])))


@functools.lru_cache(maxsize=16)
def _fading_by_day(days: int) -> NDArray[np.float64]:
    return fading(np.arange(days))


def trend(counts: NDArray[np.float64]) -> Shares:
    """The trend prior's shares, from a row of counts for each weight of `fading`.

    Start from all-time counts plus ½, update with each half-life in turn, and average the updates.
    """
    steps = [(counts[0] + 0.5) / (counts[0] + 0.5).sum()]
    for step in counts[1:]:
        steps.append((step + _SHRINKAGE * steps[-1]) / (step.sum() + _SHRINKAGE))
    return np.asarray(np.mean(steps[1:], axis=0))


def trend_of(
    options: NDArray[np.int64],
    ages: NDArray[np.int64],
    option_count: int,
    weights: NDArray[np.float64] | None = None,
) -> Shares:
    """The trend prior of one or more reviews, from the option that each picks and its age."""
    days = int(ages.max()) + 1
    by_age = np.bincount(ages * option_count + options, weights, days * option_count)
    return trend(np.einsum("ar,ao->ro", _fading_by_day(days), by_age.reshape(days, -1)))
