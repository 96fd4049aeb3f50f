"""How far off an answer is likely to be, from how the same forecast did on earlier windows within training."""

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
"""In expected misses to either side. It is what holds four times in five; `benchmarks/forecast.py` measures that."""
_LEAST_ANSWERS = 10
_USUAL_MISS, _USUAL_WEIGHT = 1.2, 16
"""In standard errors of sampling, and how many backtests that counts as. They overlap, so twelve are not many."""


class Expected(Document):
    error: float
    """The expected 1 − NDAM against the coming window's reviews."""
    low: list[float]
    high: list[float]
    """The 80% range of each option's real share."""
    backtests: int
    answers: float
    """How many are expected. The figures above are for 30 at least, since fewer are never scored."""


@dataclass(frozen=True)
class Misses:
    """For each slot. Misses are in arcsin √share, where sampling noise is 1 ÷ 2√n whatever the share."""

    size: Shares
    backtests: NDArray[np.int64]
    answers: Shares


def expected_misses(history: History, shares: Shares, said: Shares) -> Misses:
    """The backtests' mean miss in standard errors, times the standard error of as many answers as are coming."""
    real = history.next_answers
    n = totals(real, history.starts)
    known = totals(
        (history.chosen[EVER, 1:].sum(axis=-3) * history.credit).sum(axis=-2), history.starts
    )
    usable = (n >= _LEAST_ANSWERS) & (known >= _LEAST_ANSWERS)
    missed = np.abs(angle(real / np.maximum(n, 1)) - angle(shares[1:])) * 2 * np.sqrt(n) * usable
    usual = (missed.sum(axis=0) + _USUAL_MISS * _USUAL_WEIGHT) / (
        usable.sum(axis=0) + _USUAL_WEIGHT
    )
    coming = (
        history.writers.pace[QUARTER, 0]
        * history.horizon
        * totals(said[0].sum(axis=0), history.starts)
    )
    return Misses(
        usual / (2 * np.sqrt(np.maximum(coming, MIN_ANSWERS))), usable.sum(axis=0), coming
    )


def expect(shares: Shares, misses: Misses, slots: NDArray[np.intp]) -> Expected | None:
    """For one question."""
    shares, size, backtests = shares[slots], misses.size[slots], int(misses.backtests[slots[0]])
    if backtests < LEAST_BACKTESTS:
        return None
    low, high = (
        _share(angle(shares) - RANGE_WIDTH * size),
        _share(angle(shares) + RANGE_WIDTH * size),
    )
    error = (_share(angle(shares) + size) - _share(angle(shares) - size)).sum() / 4
    high *= shares > 0  # No review can choose it.
    answers = round(misses.answers[slots[0]], 1)
    return Expected(
        error=error, low=low.tolist(), high=high.tolist(), backtests=backtests, answers=answers
    )


def angle(shares: Shares) -> Shares:
    return np.asarray(np.arcsin(np.sqrt(np.clip(shares, 0, 1))))


def _share(angles: Shares) -> Shares:
    return np.asarray(np.sin(np.clip(angles, 0, np.pi / 2)) ** 2)
