"""The coefficients, each for every draw of a `Resampling` at once, which the libraries cannot do.

The tests hold them to scikit-learn, statsmodels and `krippendorff`. All take ratings that are shared.
"""

import itertools
from typing import Literal

import numpy as np
import polars as pl
from scipy import sparse

from pipelines.audits.agreement.estimates import Resampling, UndefinedError
from pipelines.audits.agreement.ratings import Floats, Level, Positions, Ratings, tally

Weighting = Literal["plain", "linear", "quadratic"]

MOST_RATERS = 30
_MOST_CATEGORIES = 101
_MOST_VALUES = 3_000


def krippendorff_alpha(ratings: Ratings, resampling: Resampling, level: Level) -> Floats:
    """1 − (n − 1) × the distance between ratings of one unit ÷ the distance between all n ratings."""
    totals = resampling.total(ratings.counts)
    n = totals.sum(axis=1)
    if level == "nominal":
        observed = resampling.total(ratings.sizes * (1 - agreement_by_unit(ratings)))
        expected = n**2 - (totals**2).sum(axis=1)
    elif level == "ratio":
        values = _values(ratings)
        if len(values) > _MOST_VALUES:
            raise UndefinedError(
                f"the ratings have over {_MOST_VALUES:,} different values; round them"
            )
        distances = np.nan_to_num(((values[:, None] - values) / (values[:, None] + values)) ** 2)
        low, high, coincidences = _coincidences(ratings)
        observed = resampling.total(coincidences @ distances[low, high])
        expected = (totals @ distances * totals).sum(axis=1)
    else:
        # The ordinal distance is the interval one between mid-ranks.
        places = (
            totals.cumsum(axis=1) - totals / 2
            if level == "ordinal"
            else _values(ratings) + 0 * totals
        )
        places = places - ((totals * places).sum(axis=1) / n)[:, None]
        low, high, coincidences = _coincidences(ratings)
        observed = (resampling.total(coincidences) * (places[:, low] - places[:, high]) ** 2).sum(
            axis=1
        )
        expected = 2 * n * (totals * places**2).sum(axis=1) * ((totals > 0).sum(axis=1) > 1)
    return np.asarray(1 - (n - 1) * observed / expected)


def agreement_by_unit(ratings: Ratings) -> Floats:
    """The share of a unit's pairs of ratings that are the same."""
    sizes = ratings.sizes
    return np.asarray((ratings.counts.power(2).sum(axis=1) - sizes) / (sizes * (sizes - 1)))


def observed_agreement(ratings: Ratings, resampling: Resampling) -> Floats:
    return resampling.total(agreement_by_unit(ratings)) / resampling.total(
        np.ones(len(ratings.units))
    )


def fleiss_kappa(ratings: Ratings, resampling: Resampling) -> Floats:
    """(observed − Σ p²) ÷ (1 − Σ p²). Each unit weighs the same, however many rated it."""
    shares = resampling.total(sparse.csr_array(ratings.counts / ratings.sizes[:, None]))
    chance = ((shares / shares.sum(axis=1, keepdims=True)) ** 2).sum(axis=1)
    return np.asarray((observed_agreement(ratings, resampling) - chance) / (1 - chance))


def pabak(ratings: Ratings, resampling: Resampling) -> Floats:
    """κ as if the K categories were equally common: (K × observed − 1) ÷ (K − 1)."""
    size = len(ratings.categories)
    return (size * observed_agreement(ratings, resampling) - 1) / (size - 1)


def kappa_of(first: Floats, second: Floats, apart: Floats, distances: Floats) -> Floats:
    """Cohen's κ from two raters' counts by category, and their summed distance: 1 − observed ÷ expected distance."""
    return np.asarray(1 - first.sum(axis=-1) * apart / (first @ distances * second).sum(axis=-1))


def cohen_kappas(
    ratings: Ratings, resampling: Resampling, weighting: Weighting
) -> dict[tuple[int, int], Floats]:
    """For each pair of raters who share a unit."""
    if (size := len(ratings.categories)) > _MOST_CATEGORIES:
        raise UndefinedError(f"it is for categories, and there are {size:,} different labels")
    distances = 1 - np.eye(size)
    if weighting != "plain":
        distances = np.abs(_values(ratings)[:, None] - _values(ratings)) ** (
            1 if weighting == "linear" else 2
        )
    kappas, shape = {}, (len(ratings.units), size)
    for pair, (units, one, other) in pairs_of(ratings).items():
        first, second = (resampling.total(tally(units, codes, shape)) for codes in (one, other))
        apart = resampling.total(
            np.bincount(units, distances[one, other], shape[0]).astype(np.float64)
        )
        kappas[pair] = kappa_of(first, second, apart, distances)
    return kappas


def mean_cohen_kappa(ratings: Ratings, resampling: Resampling, weighting: Weighting) -> Floats:
    """Over the pairs that have a κ, each by how many units it shares."""
    kappas, pairs = cohen_kappas(ratings, resampling, weighting), pairs_of(ratings)
    stacked = np.array(list(kappas.values()))
    weights = np.array([[len(pairs[pair][0])] for pair in kappas]) * np.isfinite(stacked)
    return np.asarray(np.nansum(stacked * weights, axis=0) / weights.sum(axis=0))


def cronbach_alpha(ratings: Ratings, resampling: Resampling) -> Floats:
    """k × c ÷ (v + (k − 1) × c), from k raters' mean variance v and covariance c, each pair on its own units."""
    values, count = _values(ratings) - _values(ratings)[ratings.code].mean(), len(ratings.raters)
    if (ratings.sizes < count).all():
        raise UndefinedError(
            "it is the reliability of all the raters' sum, and no item has them all"
        )
    variances, covariances = [], []
    for units, one, other in pairs_of(ratings).values():
        moments = np.zeros((len(ratings.units), 5))
        x, y = values[one], values[other]
        moments[units] = np.column_stack([np.ones(len(units)), x, y, x * y, x**2 + y**2])
        n, first, second, product, squares = resampling.total(moments).T
        covariances.append((product - first * second / n) / (n - 1))
        variances.append((squares - (first**2 + second**2) / n) / (2 * n - 2))
    covariance, variance = np.mean(covariances, axis=0), np.mean(variances, axis=0)
    of_sum = variance + (count - 1) * covariance
    return np.where(
        of_sum > 1e-12 * (values[ratings.code] ** 2).max(), count * covariance / of_sum, np.nan
    )


def pairs_of(ratings: Ratings) -> dict[tuple[int, int], tuple[Positions, Positions, Positions]]:
    """The units that two raters share, and the codes that each gave them."""
    if len(ratings.raters) > MOST_RATERS:
        raise UndefinedError(
            f"it compares raters in pairs, which is done for up to {MOST_RATERS} of them"
        )
    grid, pairs = ratings.grid(), {}
    for one, other in itertools.combinations(range(len(ratings.raters)), 2):
        if len(units := np.flatnonzero((grid[:, one] >= 0) & (grid[:, other] >= 0))):
            pairs[one, other] = units, grid[units, one], grid[units, other]
    return pairs


def _values(ratings: Ratings) -> Floats:
    if ratings.values is None:
        raise UndefinedError("the labels have no order")
    return ratings.values


def _coincidences(ratings: Ratings) -> tuple[Positions, Positions, sparse.csr_array]:
    """The pairs of different categories that meet in a unit, and units × those pairs: how much they do."""
    counts, size = ratings.counts.tocoo(), len(ratings.categories)
    cells = pl.DataFrame(
        {"unit": counts.row, "code": counts.col.astype(np.int64), "n": counts.data}
    )
    met = cells.join(cells, on="unit", maintain_order="left_right").filter(
        pl.col("code") < pl.col("code_right")
    )
    distinct, columns = np.unique(
        (met["code"] * size + met["code_right"]).to_numpy(), return_inverse=True
    )
    units = met["unit"].to_numpy()
    amounts = 2 * (met["n"] * met["n_right"]).to_numpy() / (ratings.sizes[units] - 1)
    return (
        distinct // size,
        distinct % size,
        tally(units, columns, (len(ratings.units), len(distinct)), amounts),
    )
