"""Counting labelled reviews as answers. Both sides of the split are counted by this one function."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pipelines.method.questions.family import Question
from pipelines.method.questions.registry import FAMILIES

_SILENT = 2**16 - 1


@dataclass(frozen=True)
class Tally:
    """Answers with a row for each option of each question, end to end, and a column for each cohort."""

    counts: sparse.csr_array
    starts: NDArray[np.int64]

    def weighted(self, weights: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        """For each question, its options' sums under each column of cohort weights, as columns × options."""
        return [
            part.T
            for part in np.split(np.asarray(self.counts @ weights, np.float64), self.starts[1:-1])
        ]

    def cohorts_of(self, position: int) -> tuple[NDArray[np.int32], int]:
        """The cohorts that gave the question at this position any answer, and how many answers that was."""
        first, last = self.counts.indptr[self.starts[position : position + 2]]
        return np.asarray(self.counts.indices[first:last]), int(self.counts.data[first:last].sum())


def response(question: Question) -> pl.Expr:
    return FAMILIES[question.family].response(*question.subjects).cast(pl.UInt16)


def count_answers(
    labelled: pl.DataFrame,
    questions: Sequence[Question],
    cohorts: NDArray[np.integer],
    cohort_count: int,
) -> Tally:
    starts = np.cumsum([0, *(len(question.options) for question in questions)])
    occupied, members = np.unique(cohorts, return_inverse=True)
    responses = labelled.select(
        response(each).fill_null(_SILENT).alias(f"q{at}") for at, each in enumerate(questions)
    )
    columns, counts = [], []
    for question, column in zip(questions, responses, strict=True):
        picked = column.to_numpy()
        answering = np.flatnonzero(picked != _SILENT)
        cells = picked[answering].astype(np.intp) * len(occupied) + members[answering]
        for option in np.bincount(cells, minlength=len(question.options) * len(occupied)).reshape(
            -1, len(occupied)
        ):
            columns.append(np.flatnonzero(option))
            counts.append(option[columns[-1]])
    ends = np.cumsum([0, *map(len, columns)])
    rows = np.concatenate(counts), occupied[np.concatenate(columns)], ends
    return Tally(sparse.csr_array(rows, shape=(starts[-1], cohort_count)), starts)
