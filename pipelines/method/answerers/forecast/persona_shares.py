"""Who will write: each persona's share of the coming reviews, at each rating."""

import numpy as np

from pipelines.method.answerers.forecast.history import (
    EVER,
    MONTH,
    QUARTER,
    WEEK,
    YEAR,
    Counts,
    Writers,
)
from pipelines.method.answerers.forecast.tuning import Tuning
from pipelines.method.answerers.trend import HALF_LIVES
from pipelines.method.questions.family import Shares

_CROWD = 10


def persona_shares(writers: Writers, tuning: Tuning) -> Shares:
    """Origins × personas × ratings, summing to 1 for each origin."""
    return np.asarray(_ratings(writers.steady, tuning)[:, None, :] * _mix(writers.written, tuning))


def _ratings(counts: Counts, tuning: Tuning) -> Shares:
    """Start from the last year, and follow shorter half-lives as far as their reviews are a surprise.

    n reviews that are z standard errors away move the shares n ÷ (n + weight ÷ z²) of the way. So a wobble is ignored
    and a break is followed at once. The mood is one number and takes few reviews to measure, unlike the shape.
    """
    shares = _shares(counts[YEAR] + tuning.ratings_weight * _shares(counts[EVER] + 0.5))
    for recent in (QUARTER, MONTH, WEEK):
        # Reviews of one day share that day's news, so a busy app's are worth less each.
        crowding = 1 + counts[recent].sum(axis=-1, keepdims=True) / HALF_LIVES[recent - 1] / _CROWD
        shares = _follow_mood(shares, counts[recent], tuning.mood_weight * crowding)
        if recent != WEEK:
            shares = _follow_shape(shares, counts[recent], tuning.break_weight)
    return _shares(shares ** (1 + tuning.median_pull))


def _follow_mood(shares: Shares, counts: Counts, weight: Counts) -> Shares:
    moods = np.clip(
        2 * np.linspace(-1, 1, counts.shape[-1]) - 0.5, -1, 1
    )  # Five stars: −1, −1, −½, ½, 1.
    apart = moods - _sum(shares * moods)
    n, variance, excess = _sum(counts), _sum(shares * apart**2) + 0.01, _sum(counts * apart)
    surprise = excess**2 / (variance * n + 1)
    move = excess * surprise / (n * surprise + weight)
    return _shares(shares * np.maximum(1 + move / variance * apart, 0.1))


def _follow_shape(shares: Shares, counts: Counts, weight: float) -> Shares:
    """Here z² is Pearson's χ²."""
    n = _sum(counts)
    surprise = _sum((counts - n * shares) ** 2 / (n * shares + 1))
    return shares + (counts - n * shares) * surprise / (n * surprise + weight)


def _mix(written: Counts, tuning: Tuning) -> Shares:
    """The personas' shares of each rating, moved by how much more or less each has written lately than expected."""
    mix = _shares(written[YEAR] + 0.02, axis=-2)
    for counts in written[[QUARTER, MONTH]]:
        expected = (mix * counts.sum(axis=-2, keepdims=True)).sum(axis=-1)
        ratio = (counts.sum(axis=-1) + tuning.mix_weight) / (expected + tuning.mix_weight)
        mix = _shares(mix * ratio[..., None], axis=-2)
    return mix


def _shares(amounts: Counts, axis: int = -1) -> Shares:
    return np.asarray(amounts / amounts.sum(axis=axis, keepdims=True))


def _sum(amounts: Counts) -> Counts:
    return np.asarray(amounts.sum(axis=-1, keepdims=True))
