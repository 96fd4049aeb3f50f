"""Metrics of predicted behaviour, which the tests check against scikit-learn.

`real` is what happened in each event, and `said` is the prediction. A metric returns one value for
each bootstrap sample of the users, and the first value is that of the data itself.
"""

import numpy as np
from scipy.special import ndtr, stdtrit

from pipelines.audits.agreement.estimates import Resampling
from pipelines.audits.agreement.ratings import Floats, Positions, tally
from pipelines.scoring.intervals import Interval

BINS = 10
LEAST_USERS = 5


def auc(real: Floats, said: Floats, users: Resampling) -> Floats:
    """The chance that a positive is ranked above a negative, with a tie counting half."""
    positives, negatives = _count_by_score(real, said, users)
    below = negatives.cumsum(axis=1) - negatives / 2
    return np.asarray(
        (positives * below).sum(axis=1) / (positives.sum(axis=1) * negatives.sum(axis=1))
    )


def auprc(real: Floats, said: Floats, users: Resampling) -> Floats:
    """Average precision: the mean, over positives, of the precision at that positive's score."""
    positives, negatives = _count_by_score(real, -said, users)
    precision = positives.cumsum(axis=1) / np.maximum((positives + negatives).cumsum(axis=1), 1)
    return np.asarray((positives * precision).sum(axis=1) / positives.sum(axis=1))


def lucky_auprc(real: Floats) -> float:
    """The average precision that a random ranking beats once in forty times.

    With few positives, that is far above the base rate.
    """
    random = np.random.default_rng(0)
    hits = int(real.sum())
    ranks = np.sort([random.choice(len(real), hits, replace=False) for _ in range(400)]) + 1
    average_precisions = (np.arange(1, hits + 1) / ranks).mean(axis=1)
    return float(np.quantile(average_precisions, 0.975))


def mae(real: Floats, said: Floats, users: Resampling) -> Floats:
    """Mean absolute error."""
    return mean(np.abs(real - said), users)


def brier(real: Floats, said: Floats, users: Resampling) -> Floats:
    """The Brier score: the mean squared error of a probability."""
    return mean((real - said) ** 2, users)


def ece(real: Floats, said: Floats, users: Resampling) -> Floats:
    """Expected calibration error: the mean gap of prediction from outcome, in ten bins."""
    gaps = users.total(tally(np.arange(len(real)), bin_of(said), (len(real), BINS), real - said))
    return np.asarray(np.abs(gaps).sum(axis=1) / users.total(np.ones(len(real))))


def bin_of(said: Floats) -> Positions:
    """Which of ten equally wide bins each probability falls in."""
    return np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], said)


def mean(values: Floats, users: Resampling) -> Floats:
    return users.total(values) / users.total(np.ones(len(values)))


def resampling(users: Positions) -> Resampling:
    """Bootstrap samples of whole users, given each row's user."""
    return Resampling.of(np.unique(users, return_inverse=True)[1], len(users), share=4)


def interval(draws: Floats, users: Resampling) -> Interval | None:
    """A 95% percentile interval, widened as Student's t would be when the users are few.

    It is None with under five users, or if most draws have no value.
    """
    usable = draws[1:][np.isfinite(draws[1:])]
    count = users.picks.shape[1]
    if count < LEAST_USERS or 2 * len(usable) < len(draws):
        return None
    tail = ndtr(np.sqrt(count / (count - 1)) * stdtrit(count - 1, 0.025))
    low, high = np.quantile(usable, [tail, 1 - tail])
    return float(min(low, draws[0])), float(max(high, draws[0]))


def _count_by_score(real: Floats, said: Floats, users: Resampling) -> tuple[Floats, Floats]:
    """Counts of positives and of negatives, as arrays of draws × distinct scores, lowest first."""
    scores, columns = np.unique(said, return_inverse=True)
    rows = np.arange(len(real))
    shape = (len(real), len(scores))
    positives = users.total(tally(rows, columns, shape, real))
    negatives = users.total(tally(rows, columns, shape, 1 - real))
    return positives, negatives
