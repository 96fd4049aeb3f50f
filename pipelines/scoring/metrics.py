"""How close two distributions are. Options are the last axis."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from pipelines.method.questions.family import Shares

Scores = NDArray[np.float64]
Value = TypeVar("Value", float, Scores)


def ndam(answer: Shares, real: Shares) -> Scores:
    """Overlap of two distributions, from 0 to 1: Σ min(answer, real)."""
    return np.asarray(np.minimum(answer, real).sum(axis=-1))


def one_minus_mae(answer: Shares, real: Shares) -> Scores:
    """1 − mean |answer − real|.

    With K options it equals 1 − 2(1 − NDAM) ÷ K, so it is comparable only at equal K.
    """
    return np.asarray(1 - np.abs(answer - real).mean(axis=-1))


def as_one_minus_mae(overlap: Value, options: Value) -> Value:
    """Convert an NDAM, `overlap`, to the 1-MAE of a question with this many options."""
    return 1 - 2 * (1 - overlap) / options


def family_mean(scores: Scores, families: NDArray[np.str_]) -> Scores:
    """The mean over families of the mean over their questions, ignoring NaN.

    Questions are the last axis of `scores`, and `families` names the family of each.
    """
    means = [_mean_of_known(scores.T[families == family]) for family in np.unique(families)]
    return _mean_of_known(np.array(means)).T


def _mean_of_known(values: Scores) -> Scores:
    """`np.nanmean` over the first axis, without its warning, which no one thread can silence."""
    missing = np.isnan(values)
    if not missing.any():
        return np.asarray(values.mean(axis=0))
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(missing, 0, values).sum(axis=0) / (~missing).sum(axis=0))


def gap_closed(audience: float, baseline: float, noise_limit: float) -> float | None:
    """(audience − baseline) ÷ (noise limit − baseline). None if the divisor is under 0.01."""
    gap = noise_limit - baseline
    return (audience - baseline) / gap if gap >= 0.01 else None
