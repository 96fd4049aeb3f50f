"""Choosing one label for each unit, allowing for each rater's bias and reliability."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from pipelines.audits.agreement.ratings import Floats, Positions, Ratings, tally

MOST_CATEGORIES = 101
_ITERATIONS = 50
_PRIOR_RATINGS = 5
"""Each rater's record gets this many average ratings, so that a short one cannot look perfect."""
_TIE_MARGIN = 0.01


@dataclass(frozen=True)
class Consensus:
    """The raters' combined label for each unit, and how much each rater counted."""

    code: Positions
    """Each unit's category, or −1 for a tie."""
    score: Floats | None
    """On a scale, the weighted mean that `code` is nearest to."""
    weights: Floats
    """Each rater's weight. The weights average 1."""


@dataclass(frozen=True)
class ConfusionModel:
    """Dawid and Skene's model, in which each rater confuses the categories in their own way."""

    probabilities: Floats
    """Units × categories: the probability that each category is the unit's true one."""
    counts: Floats
    """Raters × true categories × given categories: confusion matrices, including the prior."""
    priors: Floats
    """Questions × categories: how common each true category is."""


def consensus(ratings: Ratings, *, scale: bool) -> Consensus:
    return _consensus_on_scale(ratings) if scale else _consensus_of_categories(ratings)


def can_outvote(ratings: Ratings) -> bool:
    """Whether more than two raters share units, so that a disagreement can be settled.

    With two, nothing shows who is right, and a model would side with whoever varies least.
    """
    return len(ratings.shared().raters) > 2


def dawid_skene(ratings: Ratings) -> ConfusionModel:
    """Fit the model by expectation–maximisation. Only shared units inform a rater's confusions."""
    size = len(ratings.categories)
    raters = len(ratings.raters)
    units = len(ratings.units)
    questions = ratings.question_of_unit.max() + 1
    given = tally(ratings.unit, ratings.rater * size + ratings.code, (units, raters * size))
    units_by_question = tally(ratings.question_of_unit, np.arange(units), (questions, units))
    is_shared = (ratings.sizes > 1)[:, None]

    probabilities = ratings.counts.toarray() / ratings.sizes[:, None]
    for _ in range(_ITERATIONS):
        own = given.T @ np.where(is_shared, probabilities, 0)
        own = own.reshape(raters, size, size).transpose(0, 2, 1)
        pooled = own.sum(axis=0) + np.eye(size) + 1 / size
        counts = own + _PRIOR_RATINGS * pooled / pooled.sum(axis=1, keepdims=True)
        priors = units_by_question @ probabilities + 1 / size
        priors /= priors.sum(axis=1, keepdims=True)

        log_confusions = np.log(counts / counts.sum(axis=2, keepdims=True))
        log_likelihoods = given @ log_confusions.transpose(0, 2, 1).reshape(-1, size)
        probabilities = softmax(log_likelihoods + np.log(priors)[ratings.question_of_unit], axis=1)
    return ConfusionModel(probabilities, counts, priors)


def _consensus_of_categories(ratings: Ratings) -> Consensus:
    given = ratings.counts.toarray()
    if not can_outvote(ratings):
        unanimous = given.max(axis=1) == ratings.sizes
        code = np.where(unanimous, given.argmax(axis=1), -1)
        return Consensus(code, None, np.ones(len(ratings.raters)))

    model = dawid_skene(ratings)
    # Only a label that was given can win, or a lone rater's rare label would become the common one.
    probabilities = np.where(given > 0, model.probabilities, 0)
    shares = probabilities / probabilities.sum(axis=1, keepdims=True)
    # A column of zeros is added so that there is a runner-up even with one category.
    ranked = np.sort(np.pad(shares, ((0, 0), (1, 0))), axis=1)
    is_tie = ranked[:, -1] - ranked[:, -2] < _TIE_MARGIN
    code = np.where(is_tie, -1, probabilities.argmax(axis=1))

    # A rater's weight is the mutual information between their label and the true one.
    priors = model.priors.mean(axis=0)[:, None]
    joint = priors * model.counts / model.counts.sum(axis=2, keepdims=True)
    independent = joint.sum(axis=2, keepdims=True) * joint.sum(axis=1, keepdims=True)
    information = (joint * np.log(joint / independent)).sum(axis=(1, 2)) + 1e-12
    return Consensus(code, None, information / information.mean())


def _consensus_on_scale(ratings: Ratings) -> Consensus:
    """Fit rating = unit's score + rater's bias + noise, weighting raters by 1 ÷ noise variance."""
    assert ratings.values is not None
    unit, rater = ratings.unit, ratings.rater
    raters = len(ratings.raters)
    given = ratings.values[ratings.code]
    is_shared = ratings.sizes[unit] > 1
    freedom = max(is_shared.sum() - (ratings.sizes > 1).sum(), 1)

    def sum_by_rater(values: Floats) -> Floats:
        """Sum each rater's values, over shared units only."""
        return np.asarray(np.bincount(rater, np.where(is_shared, values, 0), raters), np.float64)

    shared_counts = sum_by_rater(np.ones(len(ratings)))
    bias = np.zeros(raters)
    weights = np.ones(raters)
    for _ in range(_ITERATIONS):
        unit_weights = np.bincount(unit, weights[rater])
        score = np.bincount(unit, weights[rater] * (given - bias[rater])) / unit_weights
        bias = sum_by_rater(given - score[unit]) / (shared_counts + 1)
        bias -= np.median(bias)

        squared_errors = sum_by_rater((given - bias[rater] - score[unit]) ** 2)
        variance = (squared_errors * weights).sum() / freedom + 1e-12
        # The score is itself uncertain. Without this term, one rater would end with all the weight.
        noise = squared_errors + variance * sum_by_rater(1 / unit_weights[unit])
        mean_noise = max(noise.sum() / max(is_shared.sum(), 1), 1e-12)
        weights = (shared_counts + _PRIOR_RATINGS) / (noise + _PRIOR_RATINGS * mean_noise)
        weights /= weights.mean()

    # A score that is halfway between two values of the scale is a tie.
    midpoints = (ratings.values[1:] + ratings.values[:-1]) / 2
    tolerance = 1e-6 * np.ptp(ratings.values)
    below = np.searchsorted(midpoints, score - tolerance)
    above = np.searchsorted(midpoints, score + tolerance)
    return Consensus(np.where(below == above, below, -1), score, weights)
