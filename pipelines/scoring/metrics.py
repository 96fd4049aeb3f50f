"""How close two distributions are. Options are the last axis."""

import warnings
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from pipelines.method.questions.family import Shares

Scores = NDArray[np.float64]
Value = TypeVar("Value", float, Scores)


def ndam(said: Shares, real: Shares) -> Scores:
    """Overlap of two distributions, from 0 to 1: Σ min(said, real)."""
    return np.asarray(np.minimum(said, real).sum(axis=-1))


def one_minus_mae(said: Shares, real: Shares) -> Scores:
    """1 − mean |said − real|. It equals 1 − 2(1 − NDAM) ÷ K, so it is comparable only at equal K."""
    return np.asarray(1 - np.abs(said - real).mean(axis=-1))


def as_one_minus_mae(overlap: Value, options: Value) -> Value:
    """The 1-MAE of an answer with this NDAM."""
    return 1 - 2 * (1 - overlap) / options


def family_mean(scores: Scores, families: NDArray[np.str_]) -> Scores:
    """The mean over families of the mean over their questions, which are the last axis. NaN sits out."""
    mean = np.nanmean if np.isnan(scores).any() else np.mean
    with warnings.catch_warnings(
        action="ignore", category=RuntimeWarning
    ):  # A family may sit out whole.
        means = [mean(scores.T[families == family], axis=0) for family in np.unique(families)]
        return np.asarray(mean(means, axis=0)).T


def gap_closed(audience: float, baseline: float, noise_limit: float) -> float | None:
    """(audience − baseline) ÷ (noise limit − baseline), from means; None where the gap is under 0.01."""
    gap = noise_limit - baseline
    return (audience - baseline) / gap if gap >= 0.01 else None
