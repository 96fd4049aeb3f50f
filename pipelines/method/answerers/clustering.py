"""Grouping reviews by what they say and how they rate."""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2

from pipelines.method.labels.sentiment import polarity
from pipelines.method.text.embedding import LENGTH
from pipelines.method.text.index import embeddings_of
from pipelines.reviews.training import TrainingReviews

_SAMPLE = 3_000
_REVIEWS_PER_CLUSTER = 15
_RATING_WEIGHT = 0.5
_SEED = 0


def points(reviews: TrainingReviews) -> NDArray[np.float32]:
    """Each review's embedding and rating as one vector. Whole numbers keep distances exact."""
    polarities = polarity(reviews.facts["rating"].to_numpy(), reviews.scale)
    rating = np.rint(_RATING_WEIGHT * LENGTH * polarities)
    return np.hstack([embeddings_of(reviews), rating[:, None].astype(np.float32)], dtype=np.float32)


def find_centres(training: TrainingReviews, count: int) -> NDArray[np.float32]:
    """Up to `count` k-means centres of the newest reviews. No cluster is empty."""
    sample = points(training.take(np.arange(len(training))[-_SAMPLE:]))
    count = max(1, min(count, len(sample) // _REVIEWS_PER_CLUSTER, len(np.unique(sample, axis=0))))
    # SciPy warns of an empty cluster, which is dropped below. The filter stays, since another
    # date's thread would undo a temporary one.
    warnings.filterwarnings("ignore", "One of the clusters is empty", UserWarning, __name__)
    found, _ = kmeans2(
        sample.astype(np.float64), count, iter=20, minit="++", rng=np.random.default_rng(_SEED)
    )
    centres = np.rint(found).astype(np.float32)
    return centres[np.unique(nearest(sample, centres))]


def nearest(reviews: NDArray[np.float32], centres: NDArray[np.float32]) -> NDArray[np.intp]:
    """For each review, the position of the nearest centre."""
    return np.asarray(np.argmax(2 * (reviews @ centres.T) - (centres**2).sum(axis=1), axis=1))
