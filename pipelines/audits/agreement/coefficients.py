"""Coefficients of agreement, each computed for every draw of a `Resampling` at once.

The libraries cannot do that, so the tests check these against scikit-learn, statsmodels and
`krippendorff`. Every unit that is passed in must have at least two ratings.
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
    """1 − (n − 1) × the distance between ratings of a unit ÷ the distance between all n ratings."""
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
        if level == "ordinal":
            # The ordinal distance is the interval distance between mid-ranks.
            values = totals.cumsum(axis=1) - totals / 2
        else:
            values = np.broadcast_to(_values(ratings), totals.shape)
        centred = values - ((totals * values).sum(axis=1) / n)[:, None]
        low, high, coincidences = _coincidences(ratings)
        distances = (centred[:, low] - centred[:, high]) ** 2
        observed = (resampling.total(coincidences) * distances).sum(axis=1)
        # Without this test, rounding error would give a draw with a single label some variance.
        varies = (totals > 0).sum(axis=1) > 1
        expected = np.where(varies, 2 * n * (totals * centred**2).sum(axis=1), 0)
    return np.asarray(1 - (n - 1) * observed / expected)


def agreement_by_unit(ratings: Ratings) -> Floats:
    """For each unit, the share of its pairs of ratings that agree."""
    sizes = ratings.sizes
    return np.asarray((ratings.counts.power(2).sum(axis=1) - sizes) / (sizes * (sizes - 1)))


def observed_agreement(ratings: Ratings, resampling: Resampling) -> Floats:
    """The mean of `agreement_by_unit`."""
    units = resampling.total(np.ones(len(ratings.units)))
    return resampling.total(agreement_by_unit(ratings)) / units


def fleiss_kappa(ratings: Ratings, resampling: Resampling) -> Floats:
    """(observed − Σ p²) ÷ (1 − Σ p²). Each unit weighs the same, however many rated it."""
    shares = resampling.total(sparse.csr_array(ratings.counts / ratings.sizes[:, None]))
    chance = ((shares / shares.sum(axis=1, keepdims=True)) ** 2).sum(axis=1)
    return np.asarray((observed_agreement(ratings, resampling) - chance) / (1 - chance))


def pabak(ratings: Ratings, resampling: Resampling) -> Floats:
    """κ as if the K categories were equally common: (K × observed − 1) ÷ (K − 1)."""
    size = len(ratings.categories)
    return (size * observed_agreement(ratings, resampling) - 1) / (size - 1)


def cohen_kappas(
    ratings: Ratings, resampling: Resampling, weighting: Weighting
) -> dict[tuple[int, int], Floats]:
    """Cohen's κ for each pair of raters who share a unit: 1 − observed ÷ expected distance."""
    size = len(ratings.categories)
    if size > _MOST_CATEGORIES:
        raise UndefinedError(f"it is for categories, and there are {size:,} different labels")
    if weighting == "plain":
        distances = 1 - np.eye(size)
    else:
        values = _values(ratings)
        power = 1 if weighting == "linear" else 2
        distances = np.abs(values[:, None] - values) ** power

    kappas = {}
    shape = (len(ratings.units), size)
    for pair, (units, first_codes, second_codes) in rater_pairs(ratings).items():
        first_counts = resampling.total(tally(units, first_codes, shape))
        second_counts = resampling.total(tally(units, second_codes, shape))
        by_unit = np.bincount(units, distances[first_codes, second_codes], len(ratings.units))
        observed = first_counts.sum(axis=-1) * resampling.total(by_unit.astype(np.float64))
        expected = (first_counts @ distances * second_counts).sum(axis=-1)
        kappas[pair] = np.asarray(1 - observed / expected)
    return kappas


def mean_cohen_kappa(ratings: Ratings, resampling: Resampling, weighting: Weighting) -> Floats:
    """The mean κ of the pairs of raters that have one, weighted by how many units each shares."""
    kappas = cohen_kappas(ratings, resampling, weighting)
    pairs = rater_pairs(ratings)
    stacked = np.array(list(kappas.values()))
    shared_units = np.array([len(pairs[pair][0]) for pair in kappas])
    weights = np.where(np.isfinite(stacked), shared_units[:, None], 0)
    return np.asarray(np.nansum(stacked * weights, axis=0) / weights.sum(axis=0))


def cronbach_alpha(ratings: Ratings, resampling: Resampling) -> Floats:
    """k × c ÷ (v + (k − 1) × c), for k raters with mean variance v and mean covariance c.

    Each pair of raters is measured on the units that it shares.
    """
    values = _values(ratings)
    centred = values - values[ratings.code].mean()
    raters = len(ratings.raters)
    if (ratings.sizes < raters).all():
        raise UndefinedError(
            "it is the reliability of all the raters' sum, and no item has them all"
        )
    variances, covariances = [], []
    for units, first_codes, second_codes in rater_pairs(ratings).values():
        x, y = centred[first_codes], centred[second_codes]
        moments = np.zeros((len(ratings.units), 5))
        moments[units] = np.column_stack([np.ones(len(units)), x, y, x * y, x**2 + y**2])
        n, sum_x, sum_y, sum_products, sum_squares = resampling.total(moments).T
        covariances.append((sum_products - sum_x * sum_y / n) / (n - 1))
        variances.append((sum_squares - (sum_x**2 + sum_y**2) / n) / (2 * n - 2))
    covariance = np.mean(covariances, axis=0)
    denominator = np.mean(variances, axis=0) + (raters - 1) * covariance
    rounding_error = 1e-12 * (centred[ratings.code] ** 2).max()
    return np.where(denominator > rounding_error, raters * covariance / denominator, np.nan)


def rater_pairs(ratings: Ratings) -> dict[tuple[int, int], tuple[Positions, Positions, Positions]]:
    """For each pair of raters, the units that they share, and the codes that each gave them."""
    if len(ratings.raters) > MOST_RATERS:
        raise UndefinedError(
            f"it compares raters in pairs, which is done for up to {MOST_RATERS} of them"
        )
    grid = ratings.grid()
    pairs = {}
    for first, second in itertools.combinations(range(len(ratings.raters)), 2):
        units = np.flatnonzero((grid[:, first] >= 0) & (grid[:, second] >= 0))
        if len(units):
            pairs[first, second] = units, grid[units, first], grid[units, second]
    return pairs


def _values(ratings: Ratings) -> Floats:
    if ratings.values is None:
        raise UndefinedError("the labels have no order")
    return ratings.values


def _coincidences(ratings: Ratings) -> tuple[Positions, Positions, sparse.csr_array]:
    """Krippendorff's coincidences, for each pair of different categories that occur in one unit.

    Returns each pair's lower code, its higher code, and a matrix of units × pairs.
    """
    counts = ratings.counts.tocoo()
    size = len(ratings.categories)
    cells = pl.DataFrame(
        {"unit": counts.row, "code": counts.col.astype(np.int64), "n": counts.data}
    )
    pairs = cells.join(cells, on="unit", maintain_order="left_right")
    pairs = pairs.filter(pl.col("code") < pl.col("code_right"))
    pair_codes = (pairs["code"] * size + pairs["code_right"]).to_numpy()
    distinct, columns = np.unique(pair_codes, return_inverse=True)
    units = pairs["unit"].to_numpy()
    amounts = 2 * (pairs["n"] * pairs["n_right"]).to_numpy() / (ratings.sizes[units] - 1)
    by_unit = tally(units, columns, (len(ratings.units), len(distinct)), amounts)
    return distinct // size, distinct % size, by_unit
