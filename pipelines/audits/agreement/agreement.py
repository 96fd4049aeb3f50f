"""How far raters agree, by every coefficient that their ratings allow."""

import contextlib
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

_DOMINANT = 0.8
_DISPUTED = 10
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
    share: float
    """Of the items × raters."""
    handled_by: Handling
    recommended: Handling
    why: str


class Pair(Document):
    raters: tuple[str, str]
    units: int
    kappa: Estimate


class Dispute(Document):
    item: str
    question: str | None
    disagreement: float
    """The share of its pairs of ratings that differ or, on a scale, their mean distance."""
    labels: dict[str, int]


class Agreement(Document):
    """A unit is one question about one item. Only those with two ratings or more can show agreement."""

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
    pairs: list[Pair]
    disputed: list[Dispute]
    notes: list[str]


def measure_agreement(
    ratings: Ratings, level: Level, handling: Handling, notes: list[str]
) -> Agreement:
    used = (
        ratings.where(ratings.sizes[ratings.unit] == len(ratings.raters))
        if handling == "complete"
        else ratings
    )
    used = used.shared()
    lack = (
        "no item has a rating from every rater"
        if handling == "complete"
        else "no item has two ratings"
    )
    versions = [used]
    if handling == "impute" and len(used) and used.missing_share:
        versions = list(imputations(used, scale=level != "nominal"))
    drawn = [
        (
            each,
            Resampling.of(
                each.item_of_unit,
                len(each),
                share=min(len(versions), IMPUTATIONS // 2),
                seed=number,
            ),
        )
        for number, each in enumerate(versions)
    ]

    def measure(
        coefficient: Coefficient, bands: Bands, note: str | None = None, *, fits: bool = True
    ) -> Estimate:
        if not len(used):
            return Estimate(reason=lack)
        if handling == "alpha" and not fits:
            return Estimate(reason="ratings are missing, and they were left to α alone")
        try:
            with np.errstate(all="ignore"):
                results = np.array([coefficient(*each) for each in drawn])
        except UndefinedError as error:
            return Estimate(reason=str(error))
        return _estimate(
            used,
            np.append(results[:, 0].mean(), results[:, 1:]),
            bands,
            note,
            by_chance=coefficient is not coefficients.pabak,
        )

    def cohen(weighting: coefficients.Weighting) -> Estimate:
        note = "the mean over pairs of raters" if len(used.raters) > 2 else None
        return measure(
            partial(coefficients.mean_cohen_kappa, weighting=weighting), KAPPA, note, fits=whole
        )

    whole, even = bool(len(used)) and not used.missing_share, len(set(versions[0].sizes)) == 1
    uneven = None if even else "generalised to items with different numbers of ratings"
    _, recommended, why = next(each for each in _ADVICE if ratings.missing_share <= each[0])
    if ratings.missing_share and ratings.sizes.min() == ratings.sizes.max() > 1:
        recommended, why = (
            "pairs",
            "every item has the same number of ratings, so the gaps look planned",
        )
    return Agreement(
        level=level,
        items=len(ratings.items),
        raters=len(ratings.raters),
        ratings=len(ratings),
        shared_units=len(used.units),
        missing=Missing(
            share=ratings.missing_share, handled_by=handling, recommended=recommended, why=why
        ),
        observed_agreement=float(coefficients.agreement_by_unit(used).mean())
        if len(used)
        else None,
        krippendorff_alpha=measure(
            partial(coefficients.krippendorff_alpha, level=level), KRIPPENDORFF
        ),
        fleiss_kappa=measure(coefficients.fleiss_kappa, KAPPA, uneven, fits=even),
        cohen_kappa=cohen("plain"),
        cohen_kappa_linear=cohen("linear"),
        cohen_kappa_quadratic=cohen("quadratic"),
        pabak=measure(coefficients.pabak, KAPPA, _dominance(used), fits=even),
        cronbach_alpha=measure(coefficients.cronbach_alpha, CRONBACH, fits=whole),
        pairs=_pairs(used),
        disputed=disputes(ratings.shared(), scale=level != "nominal"),
        notes=notes,
    )


def alpha(ratings: Ratings, level: Level) -> Estimate:
    if not len(shared := ratings.shared()):
        return Estimate(reason="no item has two ratings")
    try:
        with np.errstate(all="ignore"):
            draws = coefficients.krippendorff_alpha(
                shared, Resampling.of(shared.item_of_unit, len(shared)), level
            )
    except UndefinedError as error:
        return Estimate(reason=str(error))
    return _estimate(shared, draws, KRIPPENDORFF)


def disputes(shared: Ratings, *, scale: bool) -> list[Dispute]:
    if not len(shared):
        return []
    apart = 1 - coefficients.agreement_by_unit(shared)
    if scale and shared.values is not None:
        # In sorted order, the i-th of m values is added in i pairs and subtracted in m − 1 − i.
        order, sizes = np.lexsort((shared.code, shared.unit)), shared.sizes
        signs = (
            2 * (np.arange(len(shared)) - (sizes.cumsum() - sizes)[shared.unit])
            - sizes[shared.unit]
            + 1
        )
        apart = (
            (apart > 0)
            * 2
            * np.bincount(shared.unit, signs * shared.values[shared.code[order]])
            / (sizes**2 - sizes)
        )
    return [
        Dispute(
            item=shared.units["item"][int(unit)],
            question=shared.units["question"][int(unit)] or None,
            disagreement=apart[unit],
            labels={
                shared.categories[code]: int(n)
                for code, n in enumerate(shared.counts[[unit]].toarray()[0])
                if n
            },
        )
        for unit in np.lexsort((-shared.sizes, -apart.round(12)))[:_DISPUTED]
        if apart[unit] > 0
    ]


def _estimate(
    ratings: Ratings,
    draws: Floats,
    bands: Bands,
    note: str | None = None,
    *,
    by_chance: bool = True,
) -> Estimate:
    """All but PABAK work out chance from the labels' shares, and so rest on the items that have a rarer one."""
    shares = np.bincount(ratings.code) / len(ratings)
    unusual = np.unique(ratings.item_of_unit[ratings.unit[ratings.code != shares.argmax()]])
    return estimate(
        draws, bands, len(ratings.items), 1 - float(shares @ shares), len(unusual) * by_chance, note
    )


def _pairs(shared: Ratings) -> list[Pair]:
    """On the ratings that were given, and never on imputed ones."""
    with contextlib.suppress(UndefinedError), np.errstate(all="ignore"):
        pairs, found = coefficients.pairs_of(shared), []
        resampling = Resampling.of(shared.item_of_unit, len(shared))
        for (one, other), draws in coefficients.cohen_kappas(shared, resampling, "plain").items():
            units = pairs[one, other][0]
            theirs = shared.where(np.isin(shared.unit, units) & np.isin(shared.rater, (one, other)))
            names = shared.raters[one], shared.raters[other]
            found.append(
                Pair(raters=names, units=len(units), kappa=_estimate(theirs, draws, KAPPA))
            )
        return found
    return []


def _dominance(ratings: Ratings) -> str | None:
    counts = np.bincount(ratings.code, minlength=1)
    if not len(ratings) or counts.max() < _DOMINANT * len(ratings):
        return None
    return (
        f"“{ratings.categories[int(counts.argmax())]}” is {counts.max() / len(ratings):.0%} of the ratings, which "
        "lowers κ and raises PABAK; PABAK says little about the rare labels"
    )
