"""One value for each concept. `grades` is concepts × ranks: 1, ½ or 0, with 0 also for what is unjudged or missing."""

from collections.abc import Iterable

import numpy as np

from pipelines.audits.retrieval.concepts import RELEVANT
from pipelines.audits.retrieval.retrievers import DEPTH
from pipelines.scoring.intervals import DRAWS, Interval
from pipelines.scoring.metrics import Scores

LEAST_CONCEPTS = 5
_DISCOUNTS = 1 / np.log2(np.arange(DEPTH) + 2)


def judged_coverage(grades: Scores) -> Scores:
    """1 where any result is relevant or partly so."""
    return np.asarray((grades > 0).any(axis=1), np.float64)


def relevant_coverage(grades: Scores) -> Scores:
    return np.asarray((grades == RELEVANT).any(axis=1), np.float64)


def reciprocal_rank(grades: Scores) -> Scores:
    """1 ÷ the rank of the first result that is relevant or partly so; 0 with none."""
    return np.asarray(judged_coverage(grades) / (1 + (grades > 0).argmax(axis=1)))


def ndcg(grades: Scores, judged: Iterable[Iterable[float]]) -> Scores:
    """Σ grade ÷ log₂(rank + 1), over the same for the concept's best judged reviews; 0 where none is relevant."""
    ideal = np.array(
        [sum(sorted([*each, *[0] * DEPTH], reverse=True)[:DEPTH] * _DISCOUNTS) for each in judged]
    )
    return np.asarray((grades * _DISCOUNTS).sum(axis=1) / np.where(ideal, ideal, 1))


def concept_interval(values: Scores) -> Interval | None:
    """The middle 95% of the means of 10,000 bootstrap samples of concepts, which are the same for every metric."""
    if len(values) < LEAST_CONCEPTS:
        return None
    random = np.random.default_rng(0)
    means = [
        values[random.integers(len(values), size=(DRAWS // 20, len(values)))].mean(axis=1)
        for _ in range(20)
    ]
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)
