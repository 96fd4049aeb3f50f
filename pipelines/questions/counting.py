"""Counting labelled reviews as answers. Both sides of the split are counted by this one function."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pipelines.questions.family import Question
from pipelines.questions.registry import FAMILIES
from pipelines.store.queries import query


@dataclass(frozen=True)
class Tally:
    """Answers with a row for each option of each question, end to end, and a column for each cohort."""

    counts: sparse.csr_array
    starts: NDArray[np.int64]

    def weighted(self, weights: NDArray[np.float64] | sparse.csr_array) -> list[NDArray[np.float64]]:
        """For each question, its options' sums under each column of cohort weights, as columns × options."""
        sums = self.counts @ weights
        dense = sums.toarray() if isinstance(sums, sparse.csr_array) else sums
        return [part.T for part in np.split(np.asarray(dense, np.float64), self.starts[1:-1])]

    def cohorts_of(self, position: int) -> NDArray[np.int32]:
        """The cohorts that gave the question at this position any answer."""
        first, last = self.counts.indptr[self.starts[position : position + 2]]
        return np.asarray(self.counts.indices[first:last])


def response(question: Question) -> pl.Expr:
    return FAMILIES[question.family].response(*question.subjects).cast(pl.UInt16)


def count_answers(
    labelled: pl.DataFrame, questions: Sequence[Question], cohorts: NDArray[np.integer], cohort_count: int
) -> Tally:
    starts = np.cumsum([0, *(len(question.options) for question in questions)])
    responses = labelled.select(
        pl.Series("cohort", cohorts, pl.Int32),
        *((response(question) + int(starts[at])).alias(f"q{at}") for at, question in enumerate(questions)),
    )
    slot, cohort, answers = (column.to_numpy() for column in query("count_answers", {"responses": responses}))
    counts = sparse.csr_array((answers, (slot, cohort)), shape=(starts[-1], cohort_count))
    counts.sort_indices()  # Sums then run in one order, whatever order the threads counted in.
    return Tally(counts, starts)
