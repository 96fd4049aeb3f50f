"""Training reviews as counts that fade with age. The package's docstring explains the axes."""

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
    """How many reviews were written before each origin, whatever they answer."""

    written: Counts
    """The number of reviews, as fading × origins × personas × ratings."""
    steady: Counts
    """The same over all personas, with unusually busy days damped: fading × origins × ratings."""
    days: Counts
    """Fading × origins: the days since the first review, faded as the reviews are."""

    @property
    def pace(self) -> Counts:
        """Reviews per day, as fading × origins."""
        return np.asarray(self.written.sum(axis=(-2, -1)) / np.maximum(self.days, 1e-9))


@dataclass(frozen=True)
class History:
    """All that the forecast is given. No question's counts affect another question's forecast."""

    writers: Writers
    chosen: Counts
    """The number of answers, as fading × origins × personas × ratings × slots.

    If a question is answered by the rating, each of its slots counts all its answers.
    """
    credit: Counts
    """Ratings × slots: the share of a count in `chosen` that is really an answer for the slot."""
    near: Counts
    """Ratings × slots: near matches, counted as `chosen` is. They are known only at the cut-off."""
    starts: NDArray[np.int64]
    """Each question's first slot."""
    next_answers: Counts
    """Origins after the first × slots: the real answers in the window that follows each origin."""
    horizon: int
    """The length of that window, in days."""


class Timeline:
    """Puts each review in a cohort, and sums counts by cohort into counts as of each origin."""

    def __init__(
        self,
        training: TrainingReviews,
        members: NDArray[np.intp],
        personas: int,
        horizon: int | None = None,
    ) -> None:
        """`members` has each review's persona. A `horizon`, in days, adds the inner backtests."""
        ages, ratings = training.ages, len(training.scale)
        self.members = members
        self.horizon = horizon or 0
        self._cells = (personas, ratings)
        self._ages = int(ages.max()) + 1
        stars = training.facts["rating"].to_numpy() - training.scale[0]
        self.cohorts = (members * ratings + stars) * self._ages + ages
        self.cohort_count = personas * ratings * self._ages

        origins = [0]  # In days before the cut-off.
        if horizon:
            step = max(1, horizon // _BACKTESTS_PER_WINDOW)
            earlier = horizon + step * np.arange(_BACKTESTS)
            origins += earlier[earlier < ages.max()].tolist()
        # Ages × origins. A review with an age of 0 or less was not yet written at that origin.
        age_at_origin = np.arange(self._ages)[:, None] - np.array(origins)
        weights = [
            np.where(age[:, None] > 0, fading(np.maximum(age, 0)), 0.0) for age in age_at_origin.T
        ]
        self._faded = np.stack(weights, axis=-1)
        in_next_window = (age_at_origin <= 0) & (age_at_origin > -self.horizon)
        self._following = in_next_window[:, 1:].astype(np.float64)

    def writers(self) -> Writers:
        everyone = np.bincount(self.cohorts, minlength=self.cohort_count)
        by_day = everyone.reshape(*self._cells, self._ages).sum(axis=0)
        return Writers(
            written=self.faded(sparse.csr_array(everyone[None, :]))[..., 0],
            steady=np.einsum("ra,afo->for", by_day * _damping(by_day.sum(axis=0)), self._faded),
            days=self._faded.sum(axis=0),
        )

    def faded(self, answers: sparse.csr_array) -> Counts:
        """Sum slots × cohorts into fading × origins × personas × ratings × slots."""
        sums = self._by_age(answers) @ self._faded.reshape(self._ages, -1)
        by_slot = sums.reshape(-1, *self._cells, *self._faded.shape[1:])
        return np.ascontiguousarray(by_slot.transpose(3, 4, 1, 2, 0))

    def following(self, answers: sparse.csr_array) -> Counts:
        """Sum slots × cohorts into each backtest's real answers, as backtests × slots."""
        sums = self._by_age(answers) @ self._following
        by_slot = sums.reshape(answers.shape[0], np.prod(self._cells), sums.shape[1])
        return np.asarray(by_slot.sum(axis=1).T)

    def ages_of(self, cohorts: NDArray[np.integer]) -> NDArray[np.integer]:
        return cohorts % self._ages

    def _by_age(self, answers: sparse.csr_array) -> sparse.csr_array:
        """Reshape slots × cohorts to (slots, personas and ratings) × ages."""
        # Once the cohorts are sorted, the data stays as it is and only the row boundaries change.
        answers.sort_indices()
        cells = int(np.prod(self._cells))
        cell, age = np.divmod(answers.indices, self._ages)
        rows = np.repeat(np.arange(answers.shape[0]) * cells, np.diff(answers.indptr)) + cell
        ends = np.searchsorted(rows, np.arange(answers.shape[0] * cells + 1))
        return sparse.csr_array((answers.data, age, ends), shape=(len(ends) - 1, self._ages))


def _damping(by_age: NDArray[np.integer]) -> Counts:
    """A weight for each day, so that a sudden burst of reviews counts for little.

    The weight is (limit ÷ the day's reviews)², at most 1, where the limit is 2 × the usual day's
    reviews + 4. The usual day is the median of the last 14 days that had any reviews, so reviews
    that always come in batches count in full.
    """
    days, weights = np.flatnonzero(by_age)[::-1], np.ones(len(by_age))
    usual = pl.Series(by_age[days]).rolling_median(_USUAL_DAYS, min_samples=1).to_numpy()
    weights[days] = np.minimum(1, (_BURST * usual + _SLACK) / by_age[days]) ** 2
    return weights


def pooled(counts: Counts, starts: NDArray[np.int64], by_rating: NDArray[np.bool_]) -> Counts:
    """Give every slot of a question that is answered by the rating that question's total."""
    return np.where(per_slot(by_rating, starts, counts.shape[-1]), totals(counts, starts), counts)


def totals(amounts: Counts, starts: NDArray[np.int64]) -> Counts:
    """In each slot, the sum over its question's slots."""
    return per_slot(np.add.reduceat(amounts, starts, axis=-1), starts, amounts.shape[-1])


def per_slot(values: NDArray[np.generic], starts: NDArray[np.int64], slots: int) -> Counts:
    """Repeat each question's value for each of its slots."""
    return np.asarray(np.repeat(values, np.diff(starts, append=slots), axis=-1), np.float64)
