"""Reviews that read like those which a pattern finds, although they have none of its phrases."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit

from pipelines.method.text.embedding import LENGTH
from pipelines.store.files import Document

_LEAST_EXAMPLES = 50
_PENALTY = 1 / 27
"""On weights for an embedding of length 1."""
_PRECISION = 1_000
_MOST_STEPS = 25
_CHUNK = 50_000


class Lookalikes(Document):
    """A logistic regression on a review's embedding and length. Whole numbers make it exact on any machine."""

    weights: list[int]
    """For each dimension, and then for `LENGTH` × ln(1 + terms) ÷ 6."""
    threshold: int

    def among(self, embeddings: NDArray[np.int8], terms: pl.Series) -> NDArray[np.bool_]:
        """Whether the pattern finds most of the reviews that are like each of these."""
        weights, lengths = np.array(self.weights, np.float64), _lengths(terms)
        parts = np.array_split(embeddings, len(embeddings) // _CHUNK + 1)
        scores = np.concatenate([part @ weights[:-1] for part in parts]) + lengths * weights[-1]
        return np.asarray((scores > self.threshold) & (lengths > 0))


def fit_lookalikes(
    embeddings: NDArray[np.int8], terms: pl.Series, found: NDArray[np.bool_]
) -> Lookalikes | None:
    """It learns from the pattern's own finds, so it needs no label. None where those, or the rest, are few."""
    if min(found.sum(), (~found).sum()) < _LEAST_EXAMPLES:
        return None
    features = np.column_stack([embeddings / LENGTH, _lengths(terms) / LENGTH, np.ones(len(found))])
    *weights, intercept = _PRECISION * regress(features, found)
    return Lookalikes(
        weights=[round(each) for each in weights], threshold=round(-LENGTH * intercept)
    )


def regress(features: NDArray[np.float64], found: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Newton's method, with no penalty on the last column. Importing scikit-learn would slow each run by seconds."""
    penalty = np.diag([*[_PENALTY] * (features.shape[1] - 1), 0])
    weights = np.zeros(features.shape[1])
    for _ in range(_MOST_STEPS):
        chances = expit(features @ weights)
        curvature = (features.T * (chances * (1 - chances))) @ features + penalty
        weights += (
            step := np.linalg.solve(curvature, features.T @ (found - chances) - penalty @ weights)
        )
        if np.abs(step).max() < 1 / _PRECISION:
            break
    return weights


def _lengths(terms: pl.Series) -> NDArray[np.float64]:
    return np.asarray(np.rint(LENGTH * np.log1p(terms.list.len().to_numpy()) / 6), np.float64)
