"""Training reviews as counts that fade with age, seen from the cut-off and from earlier days within training."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pipelines.method.answerers.trend import fading
from pipelines.reviews.training import TrainingReviews

Counts = NDArray[np.float64]

EVER, YEAR, QUARTER, MONTH, WEEK = range(5)
"""Positions among the weights of `fading`."""

_BACKTESTS = 12
_BACKTESTS_PER_WINDOW = 3
_USUAL_DAYS, _BURST, _SLACK = 14, 2, 4


@dataclass(frozen=True)
class Writers:
    """An origin is a day to forecast from. The first is the cut-off, and the others start the inner backtests."""

    written: Counts
    """Fading × origins × personas × ratings."""
    steady: Counts
    """Fading × origins × ratings. A day that is far busier than those before it counts for little."""
    days: Counts
    """Fading × origins: the days since the first review, faded as the reviews are."""

    @property
    def pace(self) -> Counts:
        """Reviews a day."""
        return np.asarray(self.written.sum(axis=(-2, -1)) / np.maximum(self.days, 1e-9))


@dataclass(frozen=True)
class History:
    """A slot is one option of one question. Each question's slots are together, and none affects another question."""

    writers: Writers
    chosen: Counts
    """Fading × origins × personas × ratings × slots. Where the rating is the answer, every slot counts any answer."""
    credit: Counts
    """Ratings × slots: how much of such a count goes to the slot."""
    near: Counts
    """Ratings × slots: near matches, counted as `chosen` is. They are known only at the cut-off."""
    starts: NDArray[np.int64]
    """Each question's first slot."""
    next_answers: Counts
    """Origins after the first × slots: what the reviews of the window from each really answered."""
    horizon: int


class Timeline:
    """Puts each review in a cohort of one persona, rating and age, and sums cohorts as each origin sees them."""

    def __init__(
        self,
        training: TrainingReviews,
        members: NDArray[np.intp],
        personas: int,
        horizon: int | None = None,
    ) -> None:
        """With a horizon in days, there are inner backtests on windows of that length."""
        ages, self.members, self.horizon = training.ages, members, horizon or 0
        self._cells, self._ages = (personas, len(training.scale)), int(ages.max()) + 1
        stars = training.facts["rating"].to_numpy() - training.scale[0]
        self.cohorts = (members * len(training.scale) + stars) * self._ages + ages
        self.cohort_count = personas * len(training.scale) * self._ages
        back = self.horizon + max(1, self.horizon // _BACKTESTS_PER_WINDOW) * np.arange(
            _BACKTESTS if horizon else 0
        )
        seen = np.arange(self._ages)[:, None] - np.array([0, *back[back < ages.max()]])
        self._faded = np.stack(
            [fading(np.maximum(each, 0)) * (each > 0)[:, None] for each in seen.T], axis=-1
        )
        self._following = ((seen <= 0) & (seen > -self.horizon))[:, 1:].astype(np.float64)

    def writers(self) -> Writers:
        everyone = np.bincount(self.cohorts, minlength=self.cohort_count)
        by_day = everyone.reshape(*self._cells, self._ages).sum(axis=0)
        return Writers(
            written=self.faded(sparse.csr_array(everyone[None, :]))[..., 0],
            steady=np.einsum("ra,afo->for", by_day * _damping(by_day.sum(axis=0)), self._faded),
            days=self._faded.sum(axis=0),
        )

    def faded(self, answers: sparse.csr_array) -> Counts:
        """From slots × cohorts to fading × origins × personas × ratings × slots."""
        sums = self._by_age(answers) @ self._faded.reshape(self._ages, -1)
        return np.ascontiguousarray(
            sums.reshape(-1, *self._cells, *self._faded.shape[1:]).transpose(3, 4, 1, 2, 0)
        )

    def following(self, answers: sparse.csr_array) -> Counts:
        """From slots × cohorts to origins after the first × slots."""
        sums = self._by_age(answers) @ self._following
        return np.asarray(
            sums.reshape(answers.shape[0], np.prod(self._cells), sums.shape[1]).sum(axis=1).T
        )

    def ages_of(self, cohorts: NDArray[np.integer]) -> NDArray[np.integer]:
        return cohorts % self._ages

    def _by_age(self, answers: sparse.csr_array) -> sparse.csr_array:
        """A row for each slot, persona and rating. With sorted cohorts, that is only a matter of cutting the rows."""
        answers = answers.sorted_indices()
        cells, (cell, age) = int(np.prod(self._cells)), np.divmod(answers.indices, self._ages)
        rows = np.repeat(np.arange(answers.shape[0]) * cells, np.diff(answers.indptr)) + cell
        ends = np.searchsorted(rows, np.arange(answers.shape[0] * cells + 1))
        return sparse.csr_array((answers.data, age, ends), shape=(len(ends) - 1, self._ages))


def _damping(by_age: NDArray[np.integer]) -> Counts:
    """Each day's weight: (limit ÷ its reviews)², at most 1. The limit is 2 × the usual day's reviews + 4.

    The usual day is the median of the last 14 that had any, so reviews that always come in batches count in full.
    """
    days, weights = np.flatnonzero(by_age)[::-1], np.ones(len(by_age))
    usual = pl.Series(by_age[days]).rolling_median(_USUAL_DAYS, min_samples=1).to_numpy()
    weights[days] = np.minimum(1, (_BURST * usual + _SLACK) / by_age[days]) ** 2
    return weights


def pooled(counts: Counts, starts: NDArray[np.int64], by_rating: NDArray[np.bool_]) -> Counts:
    """The counts, with each slot of the marked questions holding its question's total."""
    return np.where(per_slot(by_rating, starts, counts.shape[-1]), totals(counts, starts), counts)


def totals(amounts: Counts, starts: NDArray[np.int64]) -> Counts:
    """In each slot, the sum over its question's slots."""
    return per_slot(np.add.reduceat(amounts, starts, axis=-1), starts, amounts.shape[-1])


def per_slot(values: NDArray[np.generic], starts: NDArray[np.int64], slots: int) -> Counts:
    return np.asarray(np.repeat(values, np.diff(starts, append=slots), axis=-1), np.float64)
