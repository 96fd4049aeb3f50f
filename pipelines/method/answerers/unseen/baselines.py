"""What counting alone says about a topic: two baselines without its reviews, and one with them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pipelines.method.answerers.answers import Answer
from pipelines.method.answerers.trend import trend_of
from pipelines.method.answerers.unseen.blind import mention_any
from pipelines.method.labels.topics import Topic
from pipelines.reviews.training import TrainingReviews

BASELINES = {
    "other_topics": "Counting other topics",
    "overall": "Counting all other reviews",
    "sighted": "Counting the topic’s own reviews",
}
"""The verdict is against the first. The last is a reference, since it reads what was removed."""


class BaselineCounter:
    """Works out each baseline as the trend prior of some of the training reviews."""

    def __init__(self, training: TrainingReviews, themes: Sequence[Topic]) -> None:
        self._training = training
        stars = training.facts["rating"].to_numpy().astype(np.int64) - training.scale[0]
        self._cells = training.ages * len(training.scale) + stars
        """Each review's age and rating as one number, so that one pass counts both."""
        self._has_a_theme = mention_any(training, themes)

    def answers(self, topic: Topic, removed: Sequence[Topic]) -> dict[str, Answer]:
        """The baselines' answers about a topic, without the reviews of the `removed` topics."""
        is_kept = ~mention_any(self._training, removed)
        return {
            "other_topics": self._count(is_kept & self._has_a_theme, "another theme"),
            "overall": self._count(is_kept, "anything else"),
            "sighted": self._count(mention_any(self._training, [topic]), "it"),
        }

    def _count(self, chosen: NDArray[np.bool_], subject: str) -> Answer:
        if not chosen.any():
            return Answer(abstention=f"no training review mentions {subject}")
        rating_count = len(self._training.scale)
        counts = np.bincount(self._cells, chosen).astype(np.float64)
        occupied = np.flatnonzero(counts)
        ages, stars = np.divmod(occupied, rating_count)
        return Answer.of(trend_of(stars, ages, rating_count, counts[occupied]))
