"""What the ratings say of each rater and each item."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pipelines.audits.agreement.bias_and_drift import (
    LEAST_ITEMS,
    RaterDrift,
    RaterEffect,
    Work,
    biases,
    drifts,
)
from pipelines.audits.agreement.consensus import MOST_CATEGORIES, Consensus, can_outvote, consensus
from pipelines.audits.agreement.fatigue import LEAST_WORK, Fatigue, fatigues
from pipelines.audits.agreement.rasch import Rasch, fit_rasch
from pipelines.audits.agreement.ratings import Floats, Positions, Ratings
from pipelines.errors import InputError
from pipelines.store.files import Document

_FOR_RASCH = (30, 100)
"""The fewest answers for each parameter, and the fewest raters or items that the parameters are fitted across."""
_NEXT = 20


class Rater(Document):
    name: str
    items: int
    share_right: float | None
    ability: float | None
    weight: float | None
    """In the consensus, where they average 1."""
    bias: RaterEffect | None
    drift: RaterDrift | None
    fatigue: Fatigue | None
    pending: str | None
    """Why any of those three is null."""


class ItemStatistics(Document):
    item: str
    question: str | None
    consensus: str | None
    """Null for a tie, and for marks."""
    score: float | None
    ratings: int
    share_right: float | None
    difficulty: float | None
    information: float | None


class FittedModel(Document):
    """An ability or a difficulty is null where every answer is right, or none is."""

    right_means: Literal["marked 1", "the consensus"]
    slope: float | None
    log_likelihood: float | None
    recommended: Literal["rasch", "classical"]
    why: str


class RaterPanel(Document):
    schema_version: Literal[1] = 1
    scale: bool
    model: FittedModel
    raters: list[Rater]
    items: list[ItemStatistics]
    next_items: list[str]
    """Those that tell the most about the raters, best first."""
    notes: list[str]


def describe_panel(
    ratings: Ratings, notes: list[str], *, scale: bool, marked: bool = False
) -> RaterPanel:
    """Marks say who was right. Otherwise the consensus stands in for the truth, wherever a unit is shared."""
    if marked and not set(ratings.categories) <= {"0", "1"}:
        raise InputError(
            "--marked is for 1 where a rater was right and 0 where not; leave it out for other labels."
        )
    if not scale and len(ratings.categories) > MOST_CATEGORIES:
        raise InputError(
            f"There are over {MOST_CATEGORIES} different labels; pass --level interval, or merge some."
        )
    agreed = None if marked else consensus(ratings, scale=scale)
    if agreed is None:
        counted, right = np.ones(len(ratings), bool), (ratings.table["label"] == "1").to_numpy()
    else:
        counted = (
            (ratings.sizes > 1)[ratings.unit]
            & (agreed.code >= 0)[ratings.unit]
            & can_outvote(ratings)
        )
        right = ratings.code == agreed.code[ratings.unit]
    rater, unit, right = ratings.rater[counted], ratings.unit[counted], right[counted]
    places = [np.unique(each, return_inverse=True) for each in (rater, unit)]
    # A consensus is made of the very ratings that are held against it, and would bend a free slope.
    fitted = (
        fit_rasch(places[0][1], places[1][1], right, None if marked else 1)
        if 0 < right.sum() < len(right)
        else None
    )
    abilities, difficulties = (
        np.full(len(ratings.raters), np.nan),
        np.full(len(ratings.units), np.nan),
    )
    information = difficulties.copy()
    if fitted:
        abilities[places[0][0]], difficulties[places[1][0]] = fitted.abilities, fitted.difficulties
        information[places[1][0]] = fitted.information()
    by_item = np.bincount(ratings.item_of_unit, np.nan_to_num(information))
    return RaterPanel(
        scale=scale,
        model=_model(fitted, places[0][1], places[1][1], marked=marked),
        raters=_raters(
            Work.of(ratings, scale=scale), agreed, _share(rater, right, len(abilities)), abilities
        ),
        items=_items(
            ratings, agreed, _share(unit, right, len(difficulties)), difficulties, information
        ),
        next_items=[
            ratings.items[at]
            for at in np.argsort(-by_item.round(9), kind="stable")[:_NEXT]
            if by_item[at]
        ],
        notes=notes,
    )


def _model(fitted: Rasch | None, rater: Positions, unit: Positions, *, marked: bool) -> FittedModel:
    many, few = sorted((np.bincount(rater), np.bincount(unit)), key=len, reverse=True)
    if fitted is None:
        enough, why = False, "a model needs three raters or marks, and answers both right and wrong"
    elif enough := bool(few.min() >= _FOR_RASCH[0] and len(many) >= _FOR_RASCH[1]):
        why = f"each of its {len(few):,} parameters rests on {few.min():,} answers or more"
    else:
        why = "a Rasch model needs {} answers for each parameter, and {} items or raters".format(
            *_FOR_RASCH
        )
    return FittedModel(
        right_means="marked 1" if marked else "the consensus",
        slope=fitted and fitted.slope,
        log_likelihood=fitted and fitted.log_likelihood,
        recommended="rasch" if enough else "classical",
        why=why,
    )


def _raters(work: Work, agreed: Consensus | None, shares: Floats, abilities: Floats) -> list[Rater]:
    ratings = work.ratings
    done = ratings.table.unique(["rater", "item"])["rater"].value_counts().sort("rater")["count"]
    return [
        Rater(
            name=ratings.raters[at],
            items=done[at],
            share_right=_known(shares[at]),
            ability=_known(abilities[at]),
            weight=agreed and agreed.weights[at],
            bias=bias,
            drift=drift,
            fatigue=fatigue,
            pending=None
            if bias and drift and fatigue
            else f"bias and drift need {LEAST_ITEMS} shared items, and fatigue {LEAST_WORK} items",
        )
        for at, (bias, drift, fatigue) in enumerate(
            zip(biases(work), drifts(work), fatigues(work), strict=True)
        )
    ]


def _items(
    ratings: Ratings,
    agreed: Consensus | None,
    shares: Floats,
    difficulties: Floats,
    information: Floats,
) -> list[ItemStatistics]:
    return [
        ItemStatistics(
            item=item,
            question=question or None,
            consensus=ratings.categories[agreed.code[at]]
            if agreed and agreed.code[at] >= 0
            else None,
            score=agreed.score[at] if agreed and agreed.score is not None else None,
            ratings=ratings.sizes[at],
            share_right=_known(shares[at]),
            difficulty=_known(difficulties[at]),
            information=_known(information[at]),
        )
        for at, (item, question) in enumerate(ratings.units.iter_rows())
    ]


def _share(owners: Positions, right: NDArray[np.bool_], size: int) -> Floats:
    counts = np.bincount(owners, minlength=size)
    return np.bincount(owners, right, size) / np.where(counts, counts, np.nan)


def _known(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
