"""The retrieval metrics, each with one value per concept.

`grades` is an array of concepts × ranks that holds 1, ½ or 0. A result that is unjudged or missing
also has 0.
"""

from collections.abc import Iterable

import numpy as np

from pipelines.audits.retrieval.concepts import RELEVANT
from pipelines.audits.retrieval.retrievers import DEPTH
from pipelines.scoring.intervals import DRAWS, Interval
from pipelines.scoring.metrics import Scores

MIN_CONCEPTS = 5
_BATCHES = 20
"""The bootstrap is drawn in batches, to bound its memory."""
_DISCOUNTS = 1 / np.log2(np.arange(DEPTH) + 2)


def judged_coverage(grades: Scores) -> Scores:
    """1 where any result is relevant or partly so."""
    return np.asarray((grades > 0).any(axis=1), np.float64)


def relevant_coverage(grades: Scores) -> Scores:
    """1 where any result is fully relevant."""
    return np.asarray((grades == RELEVANT).any(axis=1), np.float64)


def reciprocal_rank(grades: Scores) -> Scores:
    """1 ÷ the rank of the first result that is relevant or partly so; 0 with none."""
    return np.asarray(judged_coverage(grades) / (1 + (grades > 0).argmax(axis=1)))


def ndcg(grades: Scores, judged: Iterable[Iterable[float]]) -> Scores:
    """DCG ÷ ideal DCG, where DCG = Σ grade ÷ log₂(rank + 1); 0 where no review is relevant.

    The ideal ranking is the best of `judged`, which has all the grades of each concept.
    """
    ideal = np.array([_ideal_dcg(concept_grades) for concept_grades in judged])
    return np.asarray((grades * _DISCOUNTS).sum(axis=1) / np.where(ideal, ideal, 1))


def _ideal_dcg(grades: Iterable[float]) -> float:
    padded = [*grades, *[0] * DEPTH]
    return float(sum(sorted(padded, reverse=True)[:DEPTH] * _DISCOUNTS))


def concept_interval(values: Scores) -> Interval | None:
    """A 95% bootstrap interval for the mean over concepts. Every metric gets the same samples."""
    if len(values) < MIN_CONCEPTS:
        return None
    random = np.random.default_rng(0)
    shape = (DRAWS // _BATCHES, len(values))
    means = [values[random.integers(len(values), size=shape)].mean(axis=1) for _ in range(_BATCHES)]
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)
