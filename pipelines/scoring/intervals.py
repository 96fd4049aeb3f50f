"""95% confidence intervals.

Questions share their reviews, and reviews cluster in time, so the bootstrap resamples whole weeks.
"""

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
    """Resample the weeks. Returns draws × weeks: how many times each week is picked."""
    return random.multinomial(weeks, np.full(weeks, 1 / weeks), draws).astype(np.float64)


def resampled_shares(weekly_counts: NDArray[np.float64], picks: NDArray[np.float64]) -> Shares:
    """The real shares in each draw, as draws × options. A draw without answers is NaN."""
    # The transposes lay the result out by option, which makes sums over few options fast.
    counts = (weekly_counts.T @ picks.T).T
    with np.errstate(invalid="ignore"):
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def bootstrap_interval(estimate: float, draws: Scores, weeks: int) -> Interval:
    """The smallest interval that holds both a t interval and a percentile interval.

    The t interval, estimate ± t × the draws' standard deviation, is too narrow when the real shares
    are near the answer, because NDAM peaks there. The percentile interval is too low, because
    resampling adds noise. Since the number of weeks w is small, the percentiles are widened: each
    tail is the normal distribution's beyond t × √(w ÷ (w − 1)).
    """
    t = t_critical_value(weeks)
    margin = t * np.nanstd(draws, ddof=1)
    tail = ndtr(-t * np.sqrt(weeks / (weeks - 1)))
    low, high = np.nanquantile(draws, [tail, 1 - tail])
    return float(min(low, estimate - margin)), float(max(high, estimate + margin))


def mean_interval(intervals: Sequence[Interval | None]) -> Interval | None:
    """An interval for the mean of several audiences. None if any audience has no interval.

    It is the mean of their bounds. Audiences can share reviews and bad weeks, so it must not narrow
    as it would if they were independent.
    """
    if None in intervals:
        return None
    low, high = np.array(intervals).mean(axis=0)
    return float(low), float(high)


def t_interval(values: Sequence[float], tests: int = 1) -> Interval:
    """Student's t interval for the mean of two or more independent values."""
    margin = t_critical_value(len(values), tests) * np.std(values, ddof=1) / np.sqrt(len(values))
    return float(np.mean(values) - margin), float(np.mean(values) + margin)


def t_critical_value(sample_size: int, tests: int = 1) -> float:
    """The two-sided 5% point of t. Several `tests` share the 5% equally, by Bonferroni's rule."""
    return float(stdtrit(sample_size - 1, 1 - 0.025 / tests))
