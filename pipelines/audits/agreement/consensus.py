"""One label for each unit, allowing for each rater's bias and reliability."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from pipelines.audits.agreement.ratings import Floats, Positions, Ratings, tally

MOST_CATEGORIES = 101
_ROUNDS = 50
_PRIOR_RATINGS = 5
"""So much of the other raters' record is added to each one's own, so that a short record cannot look perfect."""
_TIE = 0.01


@dataclass(frozen=True)
class Consensus:
    code: Positions
    """For each unit; −1 for a tie."""
    score: Floats | None
    """On a scale, the weighted mean that `code` is nearest to."""
    weights: Floats
    """For each rater. They average 1."""


@dataclass(frozen=True)
class Confusions:
    chances: Floats
    """Units × categories: that each is the true one."""
    counts: Floats
    """Raters × true categories × given categories, with the prior."""
    priors: Floats
    """Questions × categories."""


def consensus(ratings: Ratings, *, scale: bool) -> Consensus:
    return _on_a_scale(ratings) if scale else _among_categories(ratings)


def can_outvote(ratings: Ratings) -> bool:
    """Between two raters nothing says who is right, and a model would side with the one who says the least."""
    return len(ratings.shared().raters) > 2


def dawid_skene(ratings: Ratings) -> Confusions:
    """Dawid and Skene's model, in which each rater confuses categories in their own way. Fitted on shared units."""
    size, raters, units = len(ratings.categories), len(ratings.raters), len(ratings.units)
    given = tally(ratings.unit, ratings.rater * size + ratings.code, (units, raters * size))
    questions = tally(
        ratings.question_of_unit, np.arange(units), (ratings.question_of_unit.max() + 1, units)
    )
    shared = (ratings.sizes > 1)[:, None]
    chances = ratings.counts.toarray() / ratings.sizes[:, None]
    for _ in range(_ROUNDS):
        own = (given.T @ (chances * shared)).reshape(raters, size, size).transpose(0, 2, 1)
        usual = own.sum(axis=0) + np.eye(size) + 1 / size
        counts = own + _PRIOR_RATINGS * usual / usual.sum(axis=1, keepdims=True)
        priors = questions @ chances + 1 / size
        priors /= priors.sum(axis=1, keepdims=True)
        evidence = (
            np.log(counts / counts.sum(axis=2, keepdims=True)).transpose(0, 2, 1).reshape(-1, size)
        )
        chances = softmax(given @ evidence + np.log(priors)[ratings.question_of_unit], axis=1)
    return Confusions(chances, counts, priors)


def _among_categories(ratings: Ratings) -> Consensus:
    """It chooses among the labels that were given, so a lone rater's rare label never becomes the usual one."""
    if not can_outvote(ratings):
        given = ratings.counts.toarray()
        unanimous = given.max(axis=1) == ratings.sizes
        return Consensus(
            np.where(unanimous, given.argmax(axis=1), -1), None, np.ones(len(ratings.raters))
        )
    model = dawid_skene(ratings)
    chances = model.chances * (ratings.counts.toarray() > 0)
    ranked = np.sort(np.pad(chances / chances.sum(axis=1, keepdims=True), ((0, 0), (1, 0))), axis=1)
    code = np.where(ranked[:, -1] - ranked[:, -2] < _TIE, -1, chances.argmax(axis=1))
    joint = (
        model.priors.mean(axis=0)[:, None] * model.counts / model.counts.sum(axis=2, keepdims=True)
    )
    apart = joint.sum(axis=2, keepdims=True) * joint.sum(axis=1, keepdims=True)
    information = (joint * np.log(joint / apart)).sum(
        axis=(1, 2)
    ) + 1e-12  # How much a label says about the truth.
    return Consensus(code, None, information / information.mean())


def _on_a_scale(ratings: Ratings) -> Consensus:
    """A rating is the unit's value, plus the rater's bias, plus noise. A rater weighs 1 ÷ that noise's variance."""
    assert ratings.values is not None
    unit, rater, given = ratings.unit, ratings.rater, ratings.values[ratings.code]
    shared, raters = ratings.sizes[unit] > 1, len(ratings.raters)
    bias, weights, records = np.zeros(raters), np.ones(raters), np.bincount(rater, shared, raters)
    for _ in range(_ROUNDS):
        sums = np.bincount(unit, weights[rater])
        score = np.bincount(unit, weights[rater] * (given - bias[rater])) / sums
        bias = np.bincount(rater, shared * (given - score[unit]), raters) / (records + 1)
        bias -= np.median(bias)
        # The score is itself uncertain. Without that term, all the weight would end on one rater.
        usual = np.bincount(rater, shared * (given - bias[rater] - score[unit]) ** 2, raters)
        scatter = (usual * weights).sum() / max(shared.sum() - (ratings.sizes > 1).sum(), 1) + 1e-12
        noise = usual + scatter * np.bincount(rater, shared / sums[unit], raters)
        weights = (records + _PRIOR_RATINGS) / (
            noise + _PRIOR_RATINGS * max(noise.sum() / max(shared.sum(), 1), 1e-12)
        )
        weights /= weights.mean()
    middles = (ratings.values[1:] + ratings.values[:-1]) / 2
    below, above = (
        np.searchsorted(middles, score + side * 1e-6 * np.ptp(ratings.values)) for side in (-1, 1)
    )
    return Consensus(np.where(below == above, below, -1), score, weights)
