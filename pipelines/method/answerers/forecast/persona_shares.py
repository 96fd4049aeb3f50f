"""Forecasting who will write: each persona's share of the coming reviews, at each rating."""

from collections.abc import Sequence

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

_BUSY_DAY = 10
"""With this many reviews a day, each says half as much about the mood."""


def persona_shares(writers: Writers, tuning: Tuning) -> Shares:
    """The shares of the coming reviews, as origins × personas × ratings. Each origin sums to 1."""
    ratings = _rating_shares(writers.steady, tuning)
    mix = persona_mix(writers.written, [QUARTER, MONTH], tuning)
    return np.asarray(ratings[:, None, :] * mix)


def _rating_shares(counts: Counts, tuning: Tuning) -> Shares:
    """Start from the last year's ratings, and follow more recent ones as far as they differ.

    n reviews that are z standard errors away move the shares n ÷ (n + weight ÷ z²) of the way. So
    noise is ignored, and a change point is followed at once. The mood is the ratings' mean on a
    scale from −1 to 1. As one number, it takes fewer reviews to measure than their whole shape.
    """
    shares = _shares(counts[YEAR] + tuning.ratings_weight * _shares(counts[EVER] + 0.5))
    for recent in (QUARTER, MONTH, WEEK):
        # Reviews of one day share that day's news, so a busy app's are worth less each.
        per_day = counts[recent].sum(axis=-1, keepdims=True) / HALF_LIVES[recent - 1]
        design_effect = 1 + per_day / _BUSY_DAY
        tilt = mood_tilt(shares, counts[recent], tuning.mood_weight * design_effect)
        shares = _shares(shares * tilt)
        if recent != WEEK:
            shares = _follow_shape(shares, counts[recent], tuning.break_weight)
    return _shares(shares ** (1 + tuning.median_pull))


def mood_tilt(shares: Shares, counts: Counts, weight: Counts | float) -> Shares:
    """A factor for each rating, which moves the shares toward the mood of these counts."""
    # The moods of one to five stars are −1, −1, −½, ½ and 1.
    moods = np.clip(2 * np.linspace(-1, 1, counts.shape[-1]) - 0.5, -1, 1)
    deviations = moods - _sum(shares * moods)
    n = _sum(counts)
    variance = _sum(shares * deviations**2) + 0.01
    excess = _sum(counts * deviations)
    z_squared = excess**2 / (variance * n + 1)
    move = excess * z_squared / (n * z_squared + weight)
    return np.asarray(np.maximum(1 + move / variance * deviations, 0.1))


def _follow_shape(shares: Shares, counts: Counts, weight: float) -> Shares:
    """Move the shares toward those of these counts, with Pearson's χ² in place of z²."""
    n = _sum(counts)
    chi_squared = _sum((counts - n * shares) ** 2 / (n * shares + 1))
    return shares + (counts - n * shares) * chi_squared / (n * chi_squared + weight)


def persona_mix(written: Counts, periods: Sequence[int], tuning: Tuning) -> Shares:
    """The personas' shares of each rating, adjusted for how much each wrote in these periods."""
    mix = _shares(written[YEAR] + 0.02, axis=-2)
    for counts in written[list(periods)]:
        expected = (mix * counts.sum(axis=-2, keepdims=True)).sum(axis=-1)
        ratio = (counts.sum(axis=-1) + tuning.mix_weight) / (expected + tuning.mix_weight)
        mix = _shares(mix * ratio[..., None], axis=-2)
    return mix


def _shares(amounts: Counts, axis: int = -1) -> Shares:
    return np.asarray(amounts / amounts.sum(axis=axis, keepdims=True))


def _sum(amounts: Counts) -> Counts:
    return np.asarray(amounts.sum(axis=-1, keepdims=True))
