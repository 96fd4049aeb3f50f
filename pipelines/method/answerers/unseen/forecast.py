"""The local engine's forecast of how the reviews of a topic rate, from reviews that never name it.

It starts from the recent ratings, with long reviews counting most, since a long review is likelier
to name any one topic. It then leans the way that reviews with similar words lean.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipelines.method.answerers.trend import trend_of
from pipelines.method.answerers.unseen.vocabulary import similarities, vocabulary_positions
from pipelines.method.labels.sentiment import polarity
from pipelines.method.labels.topics import Topic
from pipelines.method.questions.family import Shares
from pipelines.method.text.index import terms_of
from pipelines.method.text.words import flatten
from pipelines.reviews.training import TrainingReviews

SAMPLE = 5_000
"""Only the newest reviews with text are read."""

_HALF_LIFE = 365
_USES_FOR_HALF_WEIGHT = 50
_SHRINKAGE = 100
"""Words with no leaning are added to this weight, so that a few reviews cannot give a large one."""
_LEAST_ENGLISH = 0.7
"""The share of words that must be common English ones. The word vectors know no other language."""
_LEAST_KEPT = 0.2
"""Similar words cannot take a rating below this part of its usual share."""
_SHIFT_SCALE = 100
"""The mean of leaning × similarity is small. This brings it to the size of a change in shares."""


@dataclass(frozen=True)
class Tuning:
    """The constants that `benchmarks/unseen.py` chooses."""

    length_power: float
    """A review's weight in the starting ratings is its number of words to this power."""
    strength: float
    """How far the similar words' leaning is followed."""
    pessimism: float
    """How much lower a review rates for naming any particular topic, as a log ratio."""


SHIPPED = Tuning(length_power=0.5, strength=1.25, pessimism=0.3)


@dataclass(frozen=True)
class Signals:
    """All that the forecast takes from the reviews."""

    stars: NDArray[np.int64]
    ages: NDArray[np.int64]
    lengths: NDArray[np.float64]
    leaning: NDArray[np.float64]
    """For each rating, the log ratio of its share near the topic's words to its usual share."""

    def forecast(self, tuning: Tuning = SHIPPED) -> Shares:
        scale = range(len(self.leaning))
        weights = self.lengths**tuning.length_power
        # Scaled so that the weights sum to the effective number of reviews.
        weights *= weights.sum() / (weights**2).sum()
        start = trend_of(self.stars, self.ages, len(scale), weights)
        from_low_to_high = polarity(np.array(scale), scale)
        tilt = tuning.strength * self.leaning - tuning.pessimism * from_low_to_high
        amounts = start * np.exp(tilt)
        return np.asarray(amounts / amounts.sum())


def read_signals(topic: Topic, reviews: TrainingReviews) -> Signals | None:
    """What these reviews say about the topic's likely ratings. None if none of them has words."""
    sample = reviews.take(reviews.newest_with_text(SAMPLE))
    terms, owners = flatten(terms_of(sample))
    if not len(terms):
        return None
    stars = sample.facts["rating"].to_numpy().astype(np.int64) - sample.scale[0]
    ages = sample.ages
    words = vocabulary_positions(terms)
    is_known = words >= 0
    words, writers = words[is_known], owners[is_known]

    rating_count = len(sample.scale)
    leaning = np.zeros(rating_count)
    if len(writers) >= _LEAST_ENGLISH * len(terms):
        used = np.flatnonzero(np.bincount(words))
        cells = words * rating_count + stars[writers]
        recency = 0.5 ** (ages / _HALF_LIFE)
        uses = np.bincount(cells, recency[writers], (used[-1] + 1) * rating_count)
        by_word = uses.reshape(-1, rating_count)[used].astype(np.float64)
        leaning = _leaning(by_word, similarities(topic)[used])

    lengths = np.bincount(owners, minlength=len(sample)).astype(np.float64)
    has_words = lengths > 0
    return Signals(stars[has_words], ages[has_words], lengths[has_words], leaning)


def _leaning(uses: NDArray[np.float64], similarity: NDArray[np.float64]) -> NDArray[np.float64]:
    """The covariance, over words, of a word's ratings with its similarity to the topic.

    `uses` counts each word that was used by the rating of its review.
    """
    totals = uses.sum(axis=1)
    shares = uses / totals[:, None]
    weights = totals / (totals + _USES_FOR_HALF_WEIGHT)
    mean_shares = np.average(shares, axis=0, weights=weights)
    covariance = np.einsum("w,wr->r", weights * similarity, shares - mean_shares)
    shift = _SHIFT_SCALE * covariance / (weights.sum() + _SHRINKAGE)
    usual = uses.sum(axis=0) + 1
    usual /= usual.sum()
    return np.asarray(np.log(np.maximum(1 + shift / usual, _LEAST_KEPT)))
