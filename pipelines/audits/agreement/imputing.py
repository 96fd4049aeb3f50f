"""Multiple imputation of missing ratings, so that an interval allows for not knowing them."""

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
    """Twenty complete copies of the ratings, each with its gaps filled by a different draw."""
    too_many_categories = not scale and len(ratings.categories) > MOST_CATEGORIES
    if len(ratings.raters) > MOST_RATERS or too_many_categories:
        raise InputError(
            f"Imputing is for up to {MOST_RATERS} raters and {MOST_CATEGORIES} categories; "
            "use --missing alpha."
        )
    grid = ratings.grid()
    raters = pl.DataFrame({"rater": ratings.raters})
    cells = ratings.units.join(raters, how="cross", maintain_order="left_right")
    draw_grids = _draw_by_regression if scale else _draw_by_confusion_model
    for drawn in draw_grids(ratings, np.random.default_rng(SEED)):
        codes = np.where(grid < 0, drawn, grid).ravel()
        labels = pl.Series(ratings.categories).gather(codes)
        yield dataclasses.replace(ratings, table=cells.with_columns(label=labels))


def _draw_by_confusion_model(ratings: Ratings, random: np.random.Generator) -> Iterator[Positions]:
    """Draw each unit's true category, and then the label that each rater would have given it."""
    model = dawid_skene(ratings)
    for _ in range(IMPUTATIONS):
        # Gamma draws, once normalised, are Dirichlet draws of each rater's confusion matrix.
        confusions = random.gamma(model.counts)
        true_codes = _draw_categories(model.probabilities, random)
        yield _draw_categories(confusions[:, true_codes].transpose(1, 0, 2), random)


def _draw_categories(weights: Floats, random: np.random.Generator) -> Positions:
    """Draw a position along the last axis, with a probability in proportion to its weight."""
    cumulative = weights.cumsum(axis=-1)
    thresholds = random.random((*cumulative.shape[:-1], 1)) * cumulative[..., -1:]
    return np.asarray((cumulative < thresholds).sum(axis=-1))


def _draw_by_regression(ratings: Ratings, random: np.random.Generator) -> Iterator[Positions]:
    """Impute by chained equations, and move each draw to the nearest value of the scale."""
    # scikit-learn is slow to import, and only --missing impute needs it here.
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    assert ratings.values is not None
    grid = ratings.grid()
    midpoints = (ratings.values[1:] + ratings.values[:-1]) / 2
    given = np.where(grid < 0, np.nan, ratings.values[grid])
    for _ in range(IMPUTATIONS):
        imputer = IterativeImputer(
            sample_posterior=True, max_iter=5, random_state=int(random.integers(2**31))
        )
        with warnings.catch_warnings(action="ignore"):
            filled = imputer.fit_transform(given)
        yield np.searchsorted(midpoints, filled)
