"""Counting labelled reviews as answers, in the same way for training and held-out reviews."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pipelines.method.questions.family import Question
from pipelines.method.questions.registry import FAMILIES

_RESPONSES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Tally:
    """Counts of answers by cohort. A cohort is any group of reviews, such as one week's."""

    counts: sparse.csr_array
    """A row for each option of each question in turn, and a column for each cohort."""
    starts: NDArray[np.int64]
    """The first row of each question, and then the number of rows."""

    def weighted(self, weights: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        """Sum the cohorts under each column of `weights`. Each question gets columns × options."""
        sums = np.asarray(self.counts @ weights, np.float64)
        return [part.T for part in np.split(sums, self.starts[1:-1])]

    def cohorts_of(self, position: int) -> tuple[NDArray[np.int32], int]:
        """The cohorts that answered the question at this position, and their number of answers."""
        first, last = self.counts.indptr[self.starts[position : position + 2]]
        return np.asarray(self.counts.indices[first:last]), int(self.counts.data[first:last].sum())


@functools.lru_cache(maxsize=1024)  # Each date counts much the same questions, three times over.
def response(question: Question) -> pl.Expr:
    """The position of the option that a labelled review picks, or null if it does not answer."""
    return FAMILIES[question.family].response(*question.subjects).cast(pl.UInt16)


def count_answers(
    labelled: pl.DataFrame,
    questions: Sequence[Question],
    cohorts: NDArray[np.integer],
    cohort_count: int,
) -> Tally:
    """Count each question's answers by option and cohort. `cohorts` has each review's cohort."""
    starts = np.cumsum([0, *(len(question.options) for question in questions)])
    # Most cohorts can be empty, so count over the occupied ones only.
    is_occupied = np.bincount(cohorts) > 0
    occupied, members = np.flatnonzero(is_occupied), (np.cumsum(is_occupied) - 1)[cohorts]
    cells_by_question = _cells(labelled, questions, members, len(occupied))
    columns, counts = [], []
    for question, cells in zip(questions, cells_by_question, strict=True):
        by_cell = np.bincount(cells, minlength=len(question.options) * len(occupied))
        for by_cohort in by_cell.reshape(-1, len(occupied)):
            nonzero = np.flatnonzero(by_cohort)
            columns.append(nonzero)
            counts.append(by_cohort[nonzero])
    row_starts = np.cumsum([0, *map(len, columns)])
    csr = np.concatenate(counts), occupied[np.concatenate(columns)], row_starts
    return Tally(sparse.csr_array(csr, shape=(starts[-1], cohort_count)), starts)


def _cells(
    labelled: pl.DataFrame, questions: Sequence[Question], cohorts: NDArray[np.intp], count: int
) -> Iterator[NDArray[np.uint32]]:
    """For each question, option × `count` + cohort for every review that answers it."""
    table = labelled.with_columns(pl.Series("cohort", cohorts, pl.UInt32))
    step = 1 + _RESPONSES_AT_ONCE // max(1, len(labelled))  # This bounds the memory.
    for start in range(0, len(questions), step):
        cells = table.select(
            (response(question).cast(pl.UInt32) * count + pl.col("cohort")).alias(f"q{position}")
            for position, question in enumerate(questions[start : start + step])
        )
        yield from (column.drop_nulls().to_numpy() for column in cells)
