"""How many items and raters are enough, and whether a round can stop."""

import math

import numpy as np
from scipy.special import nctdtr, ndtri, stdtrit

from pipelines.audits.agreement.agreement import alpha
from pipelines.audits.agreement.estimates import Estimate
from pipelines.audits.agreement.ratings import Level, Ratings
from pipelines.store.files import Document

_BUFFER = 20
"""Per cent, for ratings that are skipped or unusable."""
_RELIABLE = 0.8
_LEAST_SHARED = 30
_SETTLED = 0.02
_CHECKPOINTS = (0.7, 0.8, 0.9, 1)


class Aim(Document):
    effect: float | None
    """Cohen's d between two groups of items."""
    power: float
    significance: float
    width: float | None
    """Of the 95% interval for agreement, from end to end."""
    agreement: float
    prevalence: float
    batch: int


class Need(Document):
    items: int
    with_buffer: int
    per_group: int | None
    per_group_with_buffer: int | None
    raters_per_item: int
    raters: int
    basis: str


class Rule(Document):
    met: bool | None
    why: str


class Stopping(Document):
    stop: bool
    items: int
    shared_items: int
    alpha: Estimate
    by_count: Rule
    by_precision: Rule
    by_settling: Rule


def for_effect(aim: Aim) -> Need | None:
    """A two-sided t test. Each item gets enough raters for their mean to have a reliability of 0.8 (Spearman–Brown)."""
    if aim.effect is None:
        return None
    size = max(
        2,
        math.floor(
            2 * ((ndtri(1 - aim.significance / 2) + ndtri(aim.power)) / aim.effect) ** 2 * 0.9
        ),
    )
    while _power(aim.effect, size, aim.significance) < aim.power:
        size += max(1, size // 10_000)
    each = max(
        1, math.ceil(round(_RELIABLE * (1 - aim.agreement) / (aim.agreement * (1 - _RELIABLE)), 9))
    )
    return Need(
        items=2 * size,
        with_buffer=2 * _buffered(size),
        per_group=size,
        per_group_with_buffer=_buffered(size),
        raters_per_item=each,
        raters=_people(2 * _buffered(size), each, aim.batch),
        basis=f"two groups, and single raters who agree at {aim.agreement:.2f}",
    )


def for_width(aim: Aim, stopping: Stopping | None = None) -> Need | None:
    """From the interval so far, which narrows as √items, or else from Bloch and Kraemer's variance of κ."""
    if aim.width is None:
        return None
    kappa, share = aim.agreement, aim.prevalence
    variance = (1 - kappa) * (
        (1 - kappa) * (1 - 2 * kappa) + kappa * (2 - kappa) / (2 * share * (1 - share))
    )
    items = variance * (2 * float(ndtri(0.975)) / aim.width) ** 2
    basis = f"a yes-or-no label on {share:.0%} of the items, at κ {kappa:.2f}"
    if stopping and stopping.alpha.interval and stopping.shared_items >= _LEAST_SHARED:
        low, high = stopping.alpha.interval
        items, basis = stopping.shared_items * ((high - low) / aim.width) ** 2, "the ratings so far"
    size = max(_LEAST_SHARED, math.ceil(items))
    return Need(
        items=size,
        with_buffer=_buffered(size),
        per_group=None,
        per_group_with_buffer=None,
        raters_per_item=2,
        raters=_people(_buffered(size), 2, aim.batch),
        basis=basis,
    )


def can_stop(ratings: Ratings, level: Level, aim: Aim) -> Stopping:
    shared, measured = ratings.shared(), alpha(ratings, level)
    few = Rule(
        met=False,
        why=f"{len(shared.items):,} items have two ratings, and it takes {_LEAST_SHARED} to tell",
    )
    enough = len(shared.items) >= _LEAST_SHARED
    rules = {
        "by_count": _by_count(ratings, for_effect(aim)),
        "by_precision": _by_precision(measured, aim.width) if enough or aim.width is None else few,
        "by_settling": _by_settling(shared, level) if enough else few,
    }
    # A running figure settles as the items add up, however wide its interval, so that rule never overrides an aim.
    deciding = [
        rule.met for name, rule in rules.items() if name != "by_settling" and rule.met is not None
    ]
    stop = all(deciding) if deciding else bool(rules["by_settling"].met)
    return Stopping(
        stop=stop, items=len(ratings.items), shared_items=len(shared.items), alpha=measured, **rules
    )


def _power(effect: float, per_group: int, significance: float) -> float:
    """P(|T| > the critical t), where T is noncentral t with 2n − 2 degrees of freedom and noncentrality d √(n ÷ 2)."""
    freedom, shift = 2 * per_group - 2, effect * math.sqrt(per_group / 2)
    critical = -stdtrit(freedom, significance / 2)
    return float(1 - nctdtr(freedom, shift, critical) + nctdtr(freedom, shift, -critical))


def _by_count(ratings: Ratings, need: Need | None) -> Rule:
    if need is None:
        return Rule(met=None, why="no effect size is given")
    raters = np.zeros(len(ratings.items), int)
    np.maximum.at(raters, ratings.item_of_unit, ratings.sizes)
    done = int((raters >= need.raters_per_item).sum())
    return Rule(
        met=done >= need.items,
        why=f"{done:,} of {need.items:,} items have {need.raters_per_item} ratings",
    )


def _by_precision(measured: Estimate, width: float | None) -> Rule:
    if width is None:
        return Rule(met=None, why="no width is given")
    if measured.interval is None:
        return Rule(met=False, why=f"α has no interval, since {measured.reason}")
    low, high = measured.interval
    return Rule(
        met=high - low <= width, why=f"α's interval is {high - low:.3f} wide, against {width:g}"
    )


def _by_settling(shared: Ratings, level: Level) -> Rule:
    finished = np.full(len(shared.items), -np.inf)
    np.maximum.at(
        finished, items := shared.item_of_unit[shared.unit], shared.table["turn"].to_numpy()
    )
    place = np.argsort(np.argsort(finished, kind="stable"))[items]
    values = [
        alpha(shared.where(place < part * len(finished)), level).value for part in _CHECKPOINTS
    ]
    if len(known := [value for value in values if value is not None]) < len(values):
        return Rule(met=False, why="α has had no value, since the ratings did not vary")
    moved = max(known) - min(known)
    return Rule(
        met=moved < _SETTLED,
        why=f"α moved by {moved:.3f} over the last 30% of the items, against {_SETTLED}",
    )


def _buffered(size: int) -> int:
    return -(-size * (100 + _BUFFER) // 100)


def _people(items: int, each: int, batch: int) -> int:
    return max(each, math.ceil(items * each / batch))
