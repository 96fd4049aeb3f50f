"""Who will write: each persona's share of the coming reviews, at each rating."""

import numpy as np

from pipelines.audience.forecast.history import EVER, MONTH, QUARTER, WEEK, YEAR, Counts, Writers
from pipelines.audience.forecast.tuning import Tuning
from pipelines.questions.family import Shares


def turnout(writers: Writers, tuning: Tuning) -> Shares:
    """Origins × personas × ratings, summing to 1 for each origin."""
    return np.asarray(_ratings(writers.written, tuning)[:, None, :] * _mix(writers.written, tuning))


def _ratings(written: Counts, tuning: Tuning) -> Shares:
    """The last year gives the shape. After that only the mood moves, which takes far fewer reviews to measure.

    At each shorter half-life the mood moves n ÷ (n + weight ÷ z²) of the way to those n reviews' mood, which is z
    standard errors away. So a wobble is ignored and a break is followed at once.
    """
    counts = written.sum(axis=-2)
    shares = _shares(counts[YEAR] + tuning.ratings_weight * _shares(counts[EVER] + 0.5))
    moods = np.clip(2 * np.linspace(-1, 1, counts.shape[-1]) - 0.5, -1, 1)  # Five stars: −1, −1, −½, ½, 1.
    for recent in (QUARTER, MONTH, WEEK):
        apart = moods - (shares * moods).sum(axis=-1, keepdims=True)
        variance = (shares * apart**2).sum(axis=-1) + 0.01
        n, excess = counts[recent].sum(axis=-1), (counts[recent] * apart).sum(axis=-1)
        surprise = excess**2 / (variance * n + 1)
        move = excess * surprise / (n * surprise + tuning.mood_weight)
        shares = _shares(shares * np.maximum(1 + (move / variance)[:, None] * apart, 0.1))
    return _shares(shares ** (1 + tuning.median_pull))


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
