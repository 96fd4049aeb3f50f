"""The metrics of behaviour, each for every resampling of the users at once. The tests hold them to scikit-learn."""

import numpy as np
from scipy.special import ndtr, stdtrit

from pipelines.audits.agreement.estimates import Resampling
from pipelines.audits.agreement.ratings import Floats, Positions, tally
from pipelines.scoring.intervals import Interval

BINS = 10
LEAST_USERS = 5


def auc(real: Floats, said: Floats, users: Resampling) -> Floats:
    """The chance that a positive is ranked above a negative, with a tie counting half."""
    positives, negatives = _by_score(real, said, users)
    below = negatives.cumsum(axis=1) - negatives / 2
    return np.asarray(
        (positives * below).sum(axis=1) / (positives.sum(axis=1) * negatives.sum(axis=1))
    )


def auprc(real: Floats, said: Floats, users: Resampling) -> Floats:
    """Average precision: the mean over positives of the precision among all that score at least as high."""
    positives, negatives = _by_score(real, -said, users)
    precision = positives.cumsum(axis=1) / np.maximum((positives + negatives).cumsum(axis=1), 1)
    return np.asarray((positives * precision).sum(axis=1) / positives.sum(axis=1))


def lucky_auprc(real: Floats) -> float:
    """What a random order beats once in forty times. With few positives, that is far above the base rate."""
    random, hits = np.random.default_rng(0), int(real.sum())
    ranks = np.sort([random.choice(len(real), hits, replace=False) for _ in range(400)]) + 1
    return float(np.quantile((np.arange(1, hits + 1) / ranks).mean(axis=1), 0.975))


def mae(real: Floats, said: Floats, users: Resampling) -> Floats:
    return mean(np.abs(real - said), users)


def brier(real: Floats, said: Floats, users: Resampling) -> Floats:
    return mean((real - said) ** 2, users)


def ece(real: Floats, said: Floats, users: Resampling) -> Floats:
    """The mean gap between what was said and what happened, over ten equal bins of what was said."""
    gaps = users.total(tally(np.arange(len(real)), bin_of(said), (len(real), BINS), real - said))
    return np.asarray(np.abs(gaps).sum(axis=1) / users.total(np.ones(len(real))))


def bin_of(said: Floats) -> Positions:
    return np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], said)


def mean(values: Floats, users: Resampling) -> Floats:
    return users.total(values) / users.total(np.ones(len(values)))


def resampling(users: Positions) -> Resampling:
    """From each row's user."""
    return Resampling.of(np.unique(users, return_inverse=True)[1], len(users), share=4)


def interval(draws: Floats, users: Resampling) -> Interval | None:
    """None under five users, or where most draws have no value. With few, it reaches as far out as Student's t."""
    usable = draws[1:][np.isfinite(draws[1:])]
    if (count := users.picks.shape[1]) < LEAST_USERS or 2 * len(usable) < len(draws):
        return None
    tail = ndtr(np.sqrt(count / (count - 1)) * stdtrit(count - 1, 0.025))
    low, high = np.quantile(usable, [tail, 1 - tail])
    return float(min(low, draws[0])), float(max(high, draws[0]))


def _by_score(real: Floats, said: Floats, users: Resampling) -> tuple[Floats, Floats]:
    """Draws × distinct scores, rising."""
    scores, places = np.unique(said, return_inverse=True)
    rows, shape = np.arange(len(real)), (len(real), len(scores))
    return users.total(tally(rows, places, shape, real)), users.total(
        tally(rows, places, shape, 1 - real)
    )
