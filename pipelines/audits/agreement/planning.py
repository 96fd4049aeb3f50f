"""Planning how many items and raters are needed, and deciding whether a round can stop."""

import math

import numpy as np
from scipy.special import nctdtr, ndtri, stdtrit

from pipelines.audits.agreement.agreement import alpha
from pipelines.audits.agreement.estimates import Estimate
from pipelines.audits.agreement.ratings import Level, Ratings
from pipelines.store.files import Document

_BUFFER_PERCENT = 20
"""Extra items, to allow for ratings that are skipped or unusable."""
_TARGET_RELIABILITY = 0.8
_LEAST_SHARED = 30
_SETTLED_RANGE = 0.02
_CHECKPOINTS = (0.7, 0.8, 0.9, 1)
"""The shares of the items at which α is computed, to see whether it has settled."""


class Aim(Document):
    """What a round of rating should achieve, and what is assumed about its raters."""

    effect: float | None
    """Cohen's d between two groups of items."""
    power: float
    significance: float
    width: float | None
    """The full width of the 95% interval for agreement."""
    agreement: float
    prevalence: float
    batch: int
    """How many items one rater can take."""


class Need(Document):
    """The items and raters that an aim needs. `basis` states the assumptions."""

    items: int
    with_buffer: int
    per_group: int | None
    per_group_with_buffer: int | None
    raters_per_item: int
    raters: int
    basis: str


class StoppingRule(Document):
    """Whether one condition for stopping is met. `met` is null if it was not asked for."""

    met: bool | None
    why: str


class Stopping(Document):
    """Whether a round has enough ratings to stop, and the rules behind that decision."""

    stop: bool
    items: int
    shared_items: int
    alpha: Estimate
    by_count: StoppingRule
    by_precision: StoppingRule
    by_settling: StoppingRule


def for_effect(aim: Aim) -> Need | None:
    """The sample that a two-sided t test needs to detect the aim's effect, if it has one."""
    if aim.effect is None:
        return None
    # Start a little under the normal approximation, and count up to the exact answer.
    z = ndtri(1 - aim.significance / 2) + ndtri(aim.power)
    per_group = max(2, math.floor(2 * (z / aim.effect) ** 2 * 0.9))
    while _power(aim.effect, per_group, aim.significance) < aim.power:
        per_group += max(1, per_group // 10_000)

    # The Spearman–Brown formula gives the number of raters whose mean has the target reliability.
    target = _TARGET_RELIABILITY
    exact_raters = target * (1 - aim.agreement) / (aim.agreement * (1 - target))
    raters_per_item = max(1, math.ceil(round(exact_raters, 9)))
    buffered = _add_buffer(per_group)
    return Need(
        items=2 * per_group,
        with_buffer=2 * buffered,
        per_group=per_group,
        per_group_with_buffer=buffered,
        raters_per_item=raters_per_item,
        raters=_raters_needed(2 * buffered, raters_per_item, aim.batch),
        basis=f"two groups, and single raters who agree at {aim.agreement:.2f}",
    )


def for_width(aim: Aim, stopping: Stopping | None = None) -> Need | None:
    """The sample that gives an interval of the aim's width, if it has one."""
    if aim.width is None:
        return None
    if stopping and stopping.alpha.interval and stopping.shared_items >= _LEAST_SHARED:
        # An interval narrows with the square root of the number of items.
        low, high = stopping.alpha.interval
        exact_items = stopping.shared_items * ((high - low) / aim.width) ** 2
        basis = "the ratings so far"
    else:
        # Bloch and Kraemer's variance of κ.
        kappa, share = aim.agreement, aim.prevalence
        variance = (1 - kappa) * (
            (1 - kappa) * (1 - 2 * kappa) + kappa * (2 - kappa) / (2 * share * (1 - share))
        )
        exact_items = variance * (2 * float(ndtri(0.975)) / aim.width) ** 2
        basis = f"a yes-or-no label on {share:.0%} of the items, at κ {kappa:.2f}"
    items = max(_LEAST_SHARED, math.ceil(exact_items))
    return Need(
        items=items,
        with_buffer=_add_buffer(items),
        per_group=None,
        per_group_with_buffer=None,
        raters_per_item=2,
        raters=_raters_needed(_add_buffer(items), 2, aim.batch),
        basis=basis,
    )


def can_stop(ratings: Ratings, level: Level, aim: Aim) -> Stopping:
    """Decide whether the ratings meet the aim or, if it asks for nothing, whether α has settled."""
    shared = ratings.shared()
    measured = alpha(ratings, level)
    enough = len(shared.items) >= _LEAST_SHARED
    too_few = StoppingRule(
        met=False,
        why=f"{len(shared.items):,} items have two ratings, and it takes {_LEAST_SHARED} to tell",
    )
    by_count = _check_count(ratings, for_effect(aim))
    by_precision = _check_precision(measured, aim.width) if enough or aim.width is None else too_few
    by_settling = _check_settling(shared, level) if enough else too_few

    # A running α settles as items add up, however wide its interval, so it never overrides an aim.
    aims_met = [rule.met for rule in (by_count, by_precision) if rule.met is not None]
    return Stopping(
        stop=all(aims_met) if aims_met else bool(by_settling.met),
        items=len(ratings.items),
        shared_items=len(shared.items),
        alpha=measured,
        by_count=by_count,
        by_precision=by_precision,
        by_settling=by_settling,
    )


def _power(effect: float, per_group: int, significance: float) -> float:
    """The power of a two-sided t test of two equal groups, from the noncentral t distribution."""
    freedom = 2 * per_group - 2
    noncentrality = effect * math.sqrt(per_group / 2)
    critical = -stdtrit(freedom, significance / 2)
    upper_tail = 1 - nctdtr(freedom, noncentrality, critical)
    return float(upper_tail + nctdtr(freedom, noncentrality, -critical))


def _check_count(ratings: Ratings, need: Need | None) -> StoppingRule:
    if need is None:
        return StoppingRule(met=None, why="no effect size is given")
    raters_by_item = np.zeros(len(ratings.items), int)
    np.maximum.at(raters_by_item, ratings.item_of_unit, ratings.sizes)
    done = int((raters_by_item >= need.raters_per_item).sum())
    return StoppingRule(
        met=done >= need.items,
        why=f"{done:,} of {need.items:,} items have {need.raters_per_item} ratings",
    )


def _check_precision(measured: Estimate, width: float | None) -> StoppingRule:
    if width is None:
        return StoppingRule(met=None, why="no width is given")
    if measured.interval is None:
        return StoppingRule(met=False, why=f"α has no interval, since {measured.reason}")
    low, high = measured.interval
    return StoppingRule(
        met=high - low <= width, why=f"α's interval is {high - low:.3f} wide, against {width:g}"
    )


def _check_settling(shared: Ratings, level: Level) -> StoppingRule:
    """Whether α hardly moved over the last 30% of the items, in the order they were finished."""
    item_of_rating = shared.item_of_unit[shared.unit]
    finished_at = np.full(len(shared.items), -np.inf)
    np.maximum.at(finished_at, item_of_rating, shared.table["turn"].to_numpy())
    ranks = np.argsort(np.argsort(finished_at, kind="stable"))[item_of_rating]
    values = []
    for checkpoint in _CHECKPOINTS:
        value = alpha(shared.where(ranks < checkpoint * len(shared.items)), level).value
        if value is None:
            return StoppingRule(met=False, why="α has had no value, since the ratings did not vary")
        values.append(value)
    moved = max(values) - min(values)
    return StoppingRule(
        met=moved < _SETTLED_RANGE,
        why=f"α moved by {moved:.3f} over the last 30% of the items, against {_SETTLED_RANGE}",
    )


def _add_buffer(items: int) -> int:
    # This rounds up in integers, since 1.2 is not exact as a float.
    return (items * (100 + _BUFFER_PERCENT) + 99) // 100


def _raters_needed(items: int, raters_per_item: int, batch: int) -> int:
    return max(raters_per_item, math.ceil(items * raters_per_item / batch))
