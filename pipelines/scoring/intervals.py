"""95% intervals. Questions share their reviews and reviews cluster in time, so whole weeks are resampled."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, stdtrit

from pipelines.method.questions.family import Shares
from pipelines.scoring.metrics import Scores

Interval = tuple[float, float]

DRAWS = 10_000
LEAST_WEEKS = 6


def draw_weeks(weeks: int, draws: int, random: np.random.Generator) -> NDArray[np.float64]:
    """Draws × weeks: how many times each week is picked."""
    return random.multinomial(weeks, np.full(weeks, 1 / weeks), draws).astype(np.float64)


def resampled_shares(weekly_counts: NDArray[np.float64], picks: NDArray[np.float64]) -> Shares:
    """Draws × options; NaN in a draw that has no answers, which the question then sits out."""
    counts = (
        weekly_counts.T @ picks.T
    ).T  # Laid out by option, which makes sums over few options fast.
    with np.errstate(invalid="ignore"):
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def bootstrap_interval(estimate: float, draws: Scores, weeks: int) -> Interval:
    """The span of two intervals: estimate ± t × the draws' SD, and the draws' percentiles.

    The first alone is too narrow where the real shares land near the answer, since NDAM folds there. The second
    alone sits too low, since resampling adds noise. Weeks are few, so each of its tails is the normal's beyond
    t × √(w ÷ (w − 1)).
    """
    margin = _t(weeks) * np.nanstd(draws, ddof=1)
    tail = ndtr(-_t(weeks) * np.sqrt(weeks / (weeks - 1)))
    low, high = np.nanquantile(draws, [tail, 1 - tail])
    return float(min(low, estimate - margin)), float(max(high, estimate + margin))


def mean_interval(intervals: Sequence[Interval | None]) -> Interval | None:
    """For the mean of several audiences: the mean of their bounds. None if any has no interval.

    Audiences can share reviews and bad weeks, so this does not narrow as if they were independent.
    """
    if None in intervals:
        return None
    low, high = np.array(intervals).mean(axis=0)
    return float(low), float(high)


def t_interval(values: Sequence[float]) -> Interval | None:
    """For the mean of windows that do not overlap. None for fewer than three."""
    if len(values) < 3:
        return None
    margin = _t(len(values)) * np.std(values, ddof=1) / np.sqrt(len(values))
    return float(np.mean(values) - margin), float(np.mean(values) + margin)


def _t(count: int) -> float:
    return float(stdtrit(count - 1, 0.975))
