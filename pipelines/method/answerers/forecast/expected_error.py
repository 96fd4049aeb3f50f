"""The expected error of an answer, from how the same forecast did in the inner backtests."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipelines.config.settings import MIN_ANSWERS
from pipelines.method.answerers.forecast.history import EVER, QUARTER, History, totals
from pipelines.method.questions.family import Shares
from pipelines.store.files import Document

LEAST_BACKTESTS = 3
TOO_LITTLE_HISTORY = (
    f"under {LEAST_BACKTESTS} earlier windows have enough answers to test the forecast on"
)

RANGE_WIDTH = 1.6
"""The half-width of an 80% range, in expected misses. `benchmarks/forecast.py` measures it."""
_LEAST_ANSWERS = 10
_USUAL_MISS = 1.2
"""The prior for the size of a miss, in standard errors of sampling."""
_USUAL_WEIGHT = 16
"""How many backtests the prior counts as. Backtests overlap, so twelve are weak evidence."""


class Expected(Document):
    """How far an answer is expected to be from the real one."""

    error: float
    """The expected 1 − NDAM against the coming window's reviews."""
    low: list[float]
    """The lower end of the 80% range of each option's real share."""
    high: list[float]
    """The upper end of that range."""
    backtests: int
    answers: float
    """How many answers are expected. The error assumes at least 30, as fewer are never scored."""


@dataclass(frozen=True)
class Misses:
    """For each slot, the expected size of a miss, and the numbers of backtests and of answers.

    A miss is measured in arcsin √share, where sampling noise is 1 ÷ 2√n whatever the share.
    """

    size: Shares
    backtests: NDArray[np.int64]
    answers: Shares


def expected_misses(history: History, shares: Shares, amounts: Shares) -> Misses:
    """The backtests' mean miss in standard errors, times the coming window's standard error.

    `amounts` is the result of `persona_answers`, and `shares` is their `mixture`.
    """
    real = history.next_answers
    n = totals(real, history.starts)
    earlier = (history.chosen[EVER, 1:].sum(axis=-3) * history.credit).sum(axis=-2)
    usable = (n >= _LEAST_ANSWERS) & (totals(earlier, history.starts) >= _LEAST_ANSWERS)
    backtests = usable.sum(axis=0)

    misses = np.abs(angle(real / np.maximum(n, 1)) - angle(shares[1:]))
    in_standard_errors = np.where(usable, misses * 2 * np.sqrt(n), 0.0)
    total_miss = in_standard_errors.sum(axis=0) + _USUAL_MISS * _USUAL_WEIGHT
    mean_miss = total_miss / (backtests + _USUAL_WEIGHT)

    coming_reviews = history.writers.pace[QUARTER, 0] * history.horizon
    coming_answers = coming_reviews * totals(amounts[0].sum(axis=0), history.starts)
    size = mean_miss / (2 * np.sqrt(np.maximum(coming_answers, MIN_ANSWERS)))
    return Misses(size, backtests, coming_answers)


def expect(shares: Shares, misses: Misses, slots: NDArray[np.intp]) -> Expected | None:
    """The expected error of the question with these slots. None if it has too few backtests."""
    backtests = int(misses.backtests[slots[0]])
    if backtests < LEAST_BACKTESTS:
        return None
    centre, size = angle(shares[slots]), misses.size[slots]
    low = _share(centre - RANGE_WIDTH * size)
    high = _share(centre + RANGE_WIDTH * size)
    high[shares[slots] == 0] = 0  # A share of 0 means that no review can choose the option.
    error = (_share(centre + size) - _share(centre - size)).sum() / 4
    answers = round(misses.answers[slots[0]], 1)
    return Expected(
        error=error, low=low.tolist(), high=high.tolist(), backtests=backtests, answers=answers
    )


def angle(shares: Shares) -> Shares:
    """The arcsine transform, arcsin √share, which stabilises the variance of a share."""
    return np.asarray(np.arcsin(np.sqrt(np.clip(shares, 0, 1))))


def _share(angles: Shares) -> Shares:
    return np.asarray(np.sin(np.clip(angles, 0, np.pi / 2)) ** 2)
