"""Describing each rater and each item: consensus, ability, difficulty, bias, drift and fatigue."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pipelines.audits.agreement.bias_and_drift import (
    LEAST_ITEMS,
    NumericRatings,
    RaterDrift,
    RaterEffect,
    measure_bias,
    measure_drift,
)
from pipelines.audits.agreement.consensus import MOST_CATEGORIES, Consensus, can_outvote, consensus
from pipelines.audits.agreement.fatigue import LEAST_WORK, Fatigue, measure_fatigue
from pipelines.audits.agreement.rasch import Rasch, fit_rasch
from pipelines.audits.agreement.ratings import Floats, Positions, Ratings
from pipelines.errors import InputError
from pipelines.store.files import Document

# The Rasch figures are recommended with this many answers for each parameter, and this many raters
# or items in the larger of the two groups.
_RASCH_ANSWERS, _RASCH_GROUP = 30, 100
_NEXT_ITEMS = 20


class Rater(Document):
    """What the ratings show about one rater."""

    name: str
    items: int
    share_right: float | None
    ability: float | None
    weight: float | None
    """The rater's weight in the consensus. The weights average 1."""
    bias: RaterEffect | None
    drift: RaterDrift | None
    fatigue: Fatigue | None
    pending: str | None
    """Why `bias`, `drift` or `fatigue` is null."""


class ItemStatistics(Document):
    """What the ratings show about one question on one item."""

    item: str
    question: str | None
    consensus: str | None
    """Null for a tie, and when the ratings are marks of right and wrong."""
    score: float | None
    ratings: int
    share_right: float | None
    difficulty: float | None
    information: float | None


class FittedModel(Document):
    """The fitted Rasch model, and whether its figures or the plain shares are recommended."""

    right_means: Literal["marked 1", "the consensus"]
    slope: float | None
    log_likelihood: float | None
    recommended: Literal["rasch", "classical"]
    why: str


class RaterPanel(Document):
    """Every rater and item. An ability or difficulty is null if all answers are right, or none."""

    schema_version: Literal[1] = 1
    scale: bool
    model: FittedModel
    raters: list[Rater]
    items: list[ItemStatistics]
    next_items: list[str]
    """The items that would tell the most about the raters, best first."""
    notes: list[str]


def describe_panel(
    ratings: Ratings, notes: list[str], *, scale: bool, marked: bool = False
) -> RaterPanel:
    """Describe each rater and each item.

    With `marked`, a label of 1 means that the rater was right. Otherwise a rating of a shared unit
    is right if it matches the consensus.
    """
    if marked and not set(ratings.categories) <= {"0", "1"}:
        raise InputError(
            "--marked is for 1 where a rater was right and 0 where not; "
            "leave it out for other labels."
        )
    if not scale and len(ratings.categories) > MOST_CATEGORIES:
        raise InputError(
            f"There are over {MOST_CATEGORIES} different labels; "
            "pass --level interval, or merge some."
        )
    if marked:
        agreed = None
        counted = np.ones(len(ratings), bool)
        right = (ratings.table["label"] == "1").to_numpy()
    else:
        agreed = consensus(ratings, scale=scale)
        is_settled = (ratings.sizes > 1) & (agreed.code >= 0)
        counted = is_settled[ratings.unit] & can_outvote(ratings)
        right = ratings.code == agreed.code[ratings.unit]
    rater, unit, right = ratings.rater[counted], ratings.unit[counted], right[counted]

    # The model numbers only the raters and units that have a counted rating.
    counted_raters, model_rater = np.unique(rater, return_inverse=True)
    counted_units, model_unit = np.unique(unit, return_inverse=True)
    abilities = np.full(len(ratings.raters), np.nan)
    difficulties = np.full(len(ratings.units), np.nan)
    information = np.full(len(ratings.units), np.nan)
    fitted = None
    if 0 < right.sum() < len(right):
        # A consensus is made from the ratings that are compared with it, which would bias a fitted
        # slope. So the slope is fitted only to marks.
        fitted = fit_rasch(model_rater, model_unit, right, slope=None if marked else 1)
        abilities[counted_raters] = fitted.abilities
        difficulties[counted_units] = fitted.difficulties
        information[counted_units] = fitted.information()

    rater_shares = _share_right(rater, right, len(ratings.raters))
    unit_shares = _share_right(unit, right, len(ratings.units))
    numeric = NumericRatings.of(ratings, scale=scale)
    return RaterPanel(
        scale=scale,
        model=_describe_model(fitted, model_rater, model_unit, marked=marked),
        raters=_describe_raters(numeric, agreed, rater_shares, abilities),
        items=_describe_items(ratings, agreed, unit_shares, difficulties, information),
        next_items=_most_informative_items(ratings, information),
        notes=notes,
    )


def _describe_model(
    fitted: Rasch | None, rater: Positions, unit: Positions, *, marked: bool
) -> FittedModel:
    # Each member of the smaller group, raters or units, has a parameter.
    larger, smaller = sorted((np.bincount(rater), np.bincount(unit)), key=len, reverse=True)
    recommended = "classical"
    if fitted is None:
        why = "a model needs three raters or marks, and answers both right and wrong"
    elif smaller.min() >= _RASCH_ANSWERS and len(larger) >= _RASCH_GROUP:
        recommended = "rasch"
        why = f"each of its {len(smaller):,} parameters rests on {smaller.min():,} answers or more"
    else:
        why = (
            f"a Rasch model needs {_RASCH_ANSWERS} answers for each parameter, "
            f"and {_RASCH_GROUP} items or raters"
        )
    return FittedModel(
        right_means="marked 1" if marked else "the consensus",
        slope=fitted.slope if fitted else None,
        log_likelihood=fitted.log_likelihood if fitted else None,
        recommended=recommended,
        why=why,
    )


def _describe_raters(
    numeric: NumericRatings, agreed: Consensus | None, shares: Floats, abilities: Floats
) -> list[Rater]:
    ratings = numeric.ratings
    rated_items = ratings.table.unique(["rater", "item"])
    item_counts = rated_items["rater"].value_counts().sort("rater")["count"]
    too_few = f"bias and drift need {LEAST_ITEMS} shared items, and fatigue {LEAST_WORK} items"
    effects = zip(
        measure_bias(numeric), measure_drift(numeric), measure_fatigue(numeric), strict=True
    )
    return [
        Rater(
            name=ratings.raters[rater],
            items=item_counts[rater],
            share_right=_finite_or_none(shares[rater]),
            ability=_finite_or_none(abilities[rater]),
            weight=agreed.weights[rater] if agreed else None,
            bias=bias,
            drift=drift,
            fatigue=fatigue,
            pending=None if bias and drift and fatigue else too_few,
        )
        for rater, (bias, drift, fatigue) in enumerate(effects)
    ]


def _describe_items(
    ratings: Ratings,
    agreed: Consensus | None,
    shares: Floats,
    difficulties: Floats,
    information: Floats,
) -> list[ItemStatistics]:
    items = []
    for unit, (item, question) in enumerate(ratings.units.iter_rows()):
        code = agreed.code[unit] if agreed else -1
        items.append(
            ItemStatistics(
                item=item,
                question=question or None,
                consensus=ratings.categories[code] if code >= 0 else None,
                score=agreed.score[unit] if agreed and agreed.score is not None else None,
                ratings=ratings.sizes[unit],
                share_right=_finite_or_none(shares[unit]),
                difficulty=_finite_or_none(difficulties[unit]),
                information=_finite_or_none(information[unit]),
            )
        )
    return items


def _most_informative_items(ratings: Ratings, information: Floats) -> list[str]:
    by_item = np.bincount(ratings.item_of_unit, np.nan_to_num(information))
    best = np.argsort(-by_item.round(9), kind="stable")[:_NEXT_ITEMS]
    return [ratings.items[item] for item in best if by_item[item]]


def _share_right(owners: Positions, right: NDArray[np.bool_], size: int) -> Floats:
    """The share of right ratings for each rater or unit, or NaN if it has no ratings."""
    counts = np.bincount(owners, minlength=size)
    return np.bincount(owners, right, size) / np.where(counts, counts, np.nan)


def _finite_or_none(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
