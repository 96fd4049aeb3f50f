"""Taking a topic's reviews out of training."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from pipelines.method.labels.topics import Topic, mentions
from pipelines.reviews.selection import Selection

Reviews = TypeVar("Reviews", bound=Selection)


def mention_any(reviews: Selection, topics: Sequence[Topic]) -> NDArray[np.bool_]:
    """For each review, whether it mentions one of the topics."""
    found = np.zeros(len(reviews), bool)
    for topic in topics:
        found |= mentions(reviews, topic).to_numpy()
    return found


def without(reviews: Reviews, topics: Sequence[Topic]) -> Reviews:
    """The reviews that mention none of the topics."""
    if not topics:
        return reviews
    return reviews.take(np.flatnonzero(~mention_any(reviews, topics)))
