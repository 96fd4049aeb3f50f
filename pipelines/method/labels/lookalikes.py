"""A classifier for reviews that resemble a pattern's matches, but have none of its phrases."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit

from pipelines.method.text.embedding import LENGTH
from pipelines.store.files import Document

_LEAST_EXAMPLES = 50
_PENALTY = 1 / 27
"""The L2 penalty on the weights, for an embedding of length 1."""
_PRECISION = 1_000
_MOST_STEPS = 25
_CHUNK = 2_000
"""As floats, this many embeddings fit in the processor's cache."""


class Lookalikes(Document):
    """A logistic regression on a review's embedding and length.

    Its weights are whole numbers, so that it gives the same result on any machine.
    """

    weights: list[int]
    """One for each dimension of the embedding, then one for `LENGTH` × ln(1 + terms) ÷ 6."""
    threshold: int

    def predict(self, embeddings: NDArray[np.int8], terms: pl.Series) -> NDArray[np.bool_]:
        """For each review, whether the pattern matches most of the reviews that resemble it."""
        weights, lengths = np.array(self.weights, np.float64), _lengths(terms)
        parts = np.array_split(embeddings, len(embeddings) // _CHUNK + 1)
        scores = np.concatenate([part @ weights[:-1] for part in parts]) + lengths * weights[-1]
        return np.asarray((scores > self.threshold) & (lengths > 0))


def fit_lookalikes(
    embeddings: NDArray[np.int8], terms: pl.Series, found: NDArray[np.bool_]
) -> Lookalikes | None:
    """Fit the classifier to the pattern's own matches, `found`, so that it needs no labels.

    Returns None if there are too few matches, or too few other reviews.
    """
    if min(found.sum(), (~found).sum()) < _LEAST_EXAMPLES:
        return None
    features = np.column_stack([embeddings / LENGTH, _lengths(terms) / LENGTH, np.ones(len(found))])
    *weights, intercept = _PRECISION * fit_logistic(features, found)
    return Lookalikes(
        weights=[round(each) for each in weights], threshold=round(-LENGTH * intercept)
    )


def fit_logistic(features: NDArray[np.float64], found: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Logistic regression by Newton's method. The last column, the intercept, is not penalised.

    This is written out because importing scikit-learn would slow each run by seconds.
    """
    penalty = np.diag([*[_PENALTY] * (features.shape[1] - 1), 0])
    weights = np.zeros(features.shape[1])
    for _ in range(_MOST_STEPS):
        chances = expit(features @ weights)
        gradient = features.T @ (found - chances) - penalty @ weights
        scaled = features * np.sqrt(chances * (1 - chances))[:, None]
        hessian = scaled.T @ scaled + penalty
        step = np.linalg.solve(hessian, gradient)
        weights += step
        if np.abs(step).max() < 1 / _PRECISION:
            break
    return weights


def _lengths(terms: pl.Series) -> NDArray[np.float64]:
    return np.asarray(np.rint(LENGTH * np.log1p(terms.list.len().to_numpy()) / 6), np.float64)
