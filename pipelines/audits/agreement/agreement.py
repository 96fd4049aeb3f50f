"""Measuring how well raters agree, by every coefficient that their ratings allow."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from pipelines.audits.agreement import coefficients
from pipelines.audits.agreement.estimates import (
    CRONBACH,
    KAPPA,
    KRIPPENDORFF,
    Bands,
    Estimate,
    Resampling,
    UndefinedError,
    estimate,
)
from pipelines.audits.agreement.imputing import IMPUTATIONS, imputations
from pipelines.audits.agreement.ratings import Floats, Level, Ratings
from pipelines.store.files import Document

Handling = Literal["complete", "pairs", "alpha", "impute"]
Coefficient = Callable[[Ratings, Resampling], Floats]

_DOMINANT_SHARE = 0.8
_DISPUTES_LISTED = 10
# The largest share of missing ratings that each handling is recommended for, and why.
_ADVICE: tuple[tuple[float, Handling, str], ...] = (
    (0.05, "complete", "so little is missing that the items which everyone rated will do"),
    (0.2, "pairs", "leaving out whole items would waste ratings"),
    (
        0.4,
        "impute",
        "pairs of raters share different items, and imputing compares them on the same ones",
    ),
    (1, "alpha", "α needs no full item, and imputing would invent too much"),
)


class Missing(Document):
    """How many ratings are missing, how that was handled, and which handling is recommended."""

    share: float
    """The share of all pairs of a unit and a rater that have no rating."""
    handled_by: Handling
    recommended: Handling
    why: str


class RaterPair(Document):
    """Cohen's κ between two raters, on the units that they share."""

    raters: tuple[str, str]
    units: int
    kappa: Estimate


class Dispute(Document):
    """A unit that the raters disagree on, with how many gave each label."""

    item: str
    question: str | None
    disagreement: float
    """The share of its pairs of ratings that differ or, on a scale, their mean distance."""
    labels: dict[str, int]


class Agreement(Document):
    """Every coefficient of agreement for one set of ratings.

    A unit is one question about one item. Only units with two or more ratings can show agreement.
    """

    schema_version: Literal[1] = 1
    level: Level
    items: int
    raters: int
    ratings: int
    shared_units: int
    missing: Missing
    observed_agreement: float | None
    krippendorff_alpha: Estimate
    fleiss_kappa: Estimate
    cohen_kappa: Estimate
    cohen_kappa_linear: Estimate
    cohen_kappa_quadratic: Estimate
    pabak: Estimate
    cronbach_alpha: Estimate
    pairs: list[RaterPair]
    disputed: list[Dispute]
    notes: list[str]


def measure_agreement(
    ratings: Ratings, level: Level, handling: Handling, notes: list[str]
) -> Agreement:
    """Estimate every coefficient, dealing with missing ratings as `handling` says."""
    on_scale = level != "nominal"
    if handling == "complete":
        used = ratings.where(ratings.sizes[ratings.unit] == len(ratings.raters)).shared()
        reason_if_empty = "no item has a rating from every rater"
    else:
        used = ratings.shared()
        reason_if_empty = "no item has two ratings"

    datasets = [used]
    if handling == "impute" and len(used) and used.missing_share:
        datasets = list(imputations(used, scale=on_scale))
    # The imputations' draws are pooled, so each needs only a part of the usual number.
    share = min(len(datasets), IMPUTATIONS // 2)
    resampled = [
        (dataset, Resampling.of(dataset.item_of_unit, len(dataset), share=share, seed=number))
        for number, dataset in enumerate(datasets)
    ]
    is_complete = bool(len(used)) and not used.missing_share
    is_balanced = len(set(datasets[0].sizes)) == 1

    def measure(
        coefficient: Coefficient, bands: Bands, note: str | None = None, *, fits: bool = True
    ) -> Estimate:
        """`fits` is whether the coefficient's textbook form applies despite any missing ratings."""
        if not len(used):
            return Estimate(reason=reason_if_empty)
        if handling == "alpha" and not fits:
            return Estimate(reason="ratings are missing, and they were left to α alone")
        try:
            with np.errstate(all="ignore"):
                results = np.array([coefficient(*each) for each in resampled])
        except UndefinedError as error:
            return Estimate(reason=str(error))
        pooled = np.append(results[:, 0].mean(), results[:, 1:])
        uses_shares = coefficient is not coefficients.pabak
        return _estimate(used, pooled, bands, note, uses_shares=uses_shares)

    def cohen(weighting: coefficients.Weighting) -> Estimate:
        note = "the mean over pairs of raters" if len(used.raters) > 2 else None
        coefficient = partial(coefficients.mean_cohen_kappa, weighting=weighting)
        return measure(coefficient, KAPPA, note, fits=is_complete)

    observed = float(coefficients.agreement_by_unit(used).mean()) if len(used) else None
    krippendorff = partial(coefficients.krippendorff_alpha, level=level)
    fleiss_note = None if is_balanced else "generalised to items with different numbers of ratings"
    return Agreement(
        level=level,
        items=len(ratings.items),
        raters=len(ratings.raters),
        ratings=len(ratings),
        shared_units=len(used.units),
        missing=_describe_missing(ratings, handling),
        observed_agreement=observed,
        krippendorff_alpha=measure(krippendorff, KRIPPENDORFF),
        fleiss_kappa=measure(coefficients.fleiss_kappa, KAPPA, fleiss_note, fits=is_balanced),
        cohen_kappa=cohen("plain"),
        cohen_kappa_linear=cohen("linear"),
        cohen_kappa_quadratic=cohen("quadratic"),
        pabak=measure(coefficients.pabak, KAPPA, _dominant_label_note(used), fits=is_balanced),
        cronbach_alpha=measure(coefficients.cronbach_alpha, CRONBACH, fits=is_complete),
        pairs=_compare_pairs(used),
        disputed=disputes(ratings.shared(), scale=on_scale),
        notes=notes,
    )


def alpha(ratings: Ratings, level: Level) -> Estimate:
    """Krippendorff's α alone, from every unit that has two or more ratings."""
    shared = ratings.shared()
    if not len(shared):
        return Estimate(reason="no item has two ratings")
    resampling = Resampling.of(shared.item_of_unit, len(shared))
    try:
        with np.errstate(all="ignore"):
            draws = coefficients.krippendorff_alpha(shared, resampling, level)
    except UndefinedError as error:
        return Estimate(reason=str(error))
    return _estimate(shared, draws, KRIPPENDORFF)


def disputes(shared: Ratings, *, scale: bool) -> list[Dispute]:
    """The ten units that the raters disagree on most, worst first."""
    if not len(shared):
        return []
    disagreement = 1 - coefficients.agreement_by_unit(shared)
    if scale and shared.values is not None:
        disagreement = np.where(disagreement > 0, _mean_distances(shared, shared.values), 0)
    worst = np.lexsort((-shared.sizes, -disagreement.round(12)))[:_DISPUTES_LISTED]
    return [
        _describe_dispute(shared, int(unit), disagreement[unit])
        for unit in worst
        if disagreement[unit] > 0
    ]


def _describe_dispute(shared: Ratings, unit: int, disagreement: float) -> Dispute:
    item, question = shared.units.row(unit)
    counts = shared.counts[[unit]].toarray()[0]
    labels = {shared.categories[code]: int(count) for code, count in enumerate(counts) if count}
    return Dispute(item=item, question=question or None, disagreement=disagreement, labels=labels)


def _mean_distances(shared: Ratings, values: Floats) -> Floats:
    """For each unit, the mean absolute difference between two of its ratings."""
    sizes = shared.sizes
    sorted_values = values[shared.code[np.lexsort((shared.code, shared.unit))]]
    starts = sizes.cumsum() - sizes
    ranks = np.arange(len(shared)) - starts[shared.unit]
    # In sorted order, the i-th of m values is added in i pairs and subtracted in m − 1 − i.
    weights = 2 * ranks - sizes[shared.unit] + 1
    return np.asarray(2 * np.bincount(shared.unit, weights * sorted_values) / (sizes**2 - sizes))


def _describe_missing(ratings: Ratings, handling: Handling) -> Missing:
    share = ratings.missing_share
    _, recommended, why = next(advice for advice in _ADVICE if share <= advice[0])
    if share and ratings.sizes.min() == ratings.sizes.max() > 1:
        recommended = "pairs"
        why = "every item has the same number of ratings, so the gaps look planned"
    return Missing(share=share, handled_by=handling, recommended=recommended, why=why)


def _estimate(
    ratings: Ratings,
    draws: Floats,
    bands: Bands,
    note: str | None = None,
    *,
    uses_shares: bool = True,
) -> Estimate:
    """Turn a coefficient's draws into an estimate.

    `uses_shares` is whether it works out chance agreement from the labels' shares, as all but PABAK
    do. Its precision then depends on how many items have any label but the commonest.
    """
    shares = np.bincount(ratings.code) / len(ratings)
    chance_disagreement = 1 - float(shares @ shares)
    unusual_items = None
    if uses_shares:
        unusual_units = ratings.unit[ratings.code != shares.argmax()]
        unusual_items = len(np.unique(ratings.item_of_unit[unusual_units]))
    return estimate(draws, bands, len(ratings.items), chance_disagreement, unusual_items, note)


def _compare_pairs(shared: Ratings) -> list[RaterPair]:
    """Cohen's κ for each pair of raters, from real ratings and never from imputed ones."""
    try:
        units_and_codes = coefficients.rater_pairs(shared)
        resampling = Resampling.of(shared.item_of_unit, len(shared))
        with np.errstate(all="ignore"):
            kappas = coefficients.cohen_kappas(shared, resampling, "plain")
    except UndefinedError:
        return []
    pairs = []
    for (first, second), draws in kappas.items():
        units = units_and_codes[first, second][0]
        in_pair = np.isin(shared.unit, units) & np.isin(shared.rater, (first, second))
        names = shared.raters[first], shared.raters[second]
        kappa = _estimate(shared.where(in_pair), draws, KAPPA)
        pairs.append(RaterPair(raters=names, units=len(units), kappa=kappa))
    return pairs


def _dominant_label_note(ratings: Ratings) -> str | None:
    """A warning for PABAK, if one label makes up most of the ratings."""
    counts = np.bincount(ratings.code, minlength=1)
    if not len(ratings) or counts.max() < _DOMINANT_SHARE * len(ratings):
        return None
    label = ratings.categories[int(counts.argmax())]
    return (
        f"“{label}” is {counts.max() / len(ratings):.0%} of the ratings, which lowers κ and raises "
        "PABAK; PABAK says little about the rare labels"
    )
