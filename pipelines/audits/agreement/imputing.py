"""Filling in missing ratings many times over, so that an interval allows for not knowing them."""

import dataclasses
import warnings
from collections.abc import Iterator

import numpy as np
import polars as pl

from pipelines.audits.agreement.coefficients import MOST_RATERS
from pipelines.audits.agreement.consensus import MOST_CATEGORIES, dawid_skene
from pipelines.audits.agreement.estimates import SEED
from pipelines.audits.agreement.ratings import Floats, Positions, Ratings
from pipelines.errors import InputError

IMPUTATIONS = 20


def imputations(ratings: Ratings, *, scale: bool) -> Iterator[Ratings]:
    if len(ratings.raters) > MOST_RATERS or (
        not scale and len(ratings.categories) > MOST_CATEGORIES
    ):
        raise InputError(
            f"Imputing is for up to {MOST_RATERS} raters and {MOST_CATEGORIES} categories; use --missing alpha."
        )
    grid, random = ratings.grid(), np.random.default_rng(SEED)
    cells = ratings.units.join(
        pl.DataFrame({"rater": ratings.raters}), how="cross", maintain_order="left_right"
    )
    for drawn in (_by_regression if scale else _by_confusion)(ratings, random):
        labels = pl.Series(ratings.categories).gather(np.where(grid < 0, drawn, grid).ravel())
        yield dataclasses.replace(ratings, table=cells.with_columns(label=labels))


def _by_confusion(ratings: Ratings, random: np.random.Generator) -> Iterator[Positions]:
    """Draw each unit's true category, and then what each rater would have called it."""
    model = dawid_skene(ratings)

    def pick(weights: Floats) -> Positions:
        ends = weights.cumsum(axis=-1)
        return np.asarray(
            (ends < random.random((*ends.shape[:-1], 1)) * ends[..., -1:]).sum(axis=-1)
        )

    for _ in range(IMPUTATIONS):
        yield pick(random.gamma(model.counts)[:, pick(model.chances)].transpose(1, 0, 2))


def _by_regression(ratings: Ratings, random: np.random.Generator) -> Iterator[Positions]:
    """Chained equations, with each draw moved to the nearest value that the scale has."""
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    assert ratings.values is not None
    grid, middles = ratings.grid(), (ratings.values[1:] + ratings.values[:-1]) / 2
    given = np.where(grid < 0, np.nan, ratings.values[grid])
    for _ in range(IMPUTATIONS):
        imputer = IterativeImputer(
            sample_posterior=True, max_iter=5, random_state=int(random.integers(2**31))
        )
        with warnings.catch_warnings(action="ignore"):
            filled = imputer.fit_transform(given)
        yield np.searchsorted(middles, filled)
