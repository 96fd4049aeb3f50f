"""Signs of tiring: the last third of a rater's work against the first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from pipelines.audits.agreement.bias_and_drift import FALSE_ALARMS, Work
from pipelines.audits.agreement.ratings import Floats, Positions
from pipelines.store.files import Document

LEAST_WORK = 30
_MOSTLY = 0.8
_LEAST_FALL = 0.25
_SUPPORTING = 0.05
_SHORTEST_BATCH = 10


class FatigueChange(Document):
    early: float
    late: float
    found: bool


class Fatigue(Document):
    tired: bool
    """Whether two signs show, since speed alone may be practice."""
    variance: FatigueChange
    seconds: FatigueChange | None
    """The geometric mean for an item. Null without times."""
    default_label: str
    default_answers: FatigueChange
    """The share of that label, which is the rater's commonest in the last third."""
    advice: str | None


@dataclass(frozen=True)
class _Course:
    """A quantity that tiring lowers, item by item in order of work."""

    own: Floats
    net: Floats
    """Less the others' on the same items, where most are shared, since later items may really be more alike."""

    @property
    def ends(self) -> tuple[float, float]:
        third = len(self.own) // 3
        return float(self.own[:third].mean()), float(self.own[-third:].mean())

    @property
    def chance(self) -> float:
        """Of such a fall by luck: Welch's test, on the cautious degrees of freedom."""
        third = len(self.net) // 3
        early, late = self.net[:third], self.net[-third:]
        error = np.sqrt((early.var(ddof=1) + late.var(ddof=1)) / third)
        return float(stdtr(third - 1, (late.mean() - early.mean()) / max(error, 1e-12)))

    @property
    def onset(self) -> int:
        return int(np.cumsum(self.own - self.own.mean()).argmax()) + 1


def fatigues(work: Work) -> Iterator[Fatigue | None]:
    """For each rater. None for one who did too little."""
    ratings = work.ratings
    turns, items = ratings.table["turn"].to_numpy(), ratings.item_of_unit[ratings.unit]
    others = work.measures - work.against_others(work.measures, np.ones(len(ratings.raters), bool))
    ordered = np.lexsort((items, turns, ratings.rater))
    for rows in np.split(ordered, np.bincount(ratings.rater).cumsum()[:-1]):
        place = np.cumsum(np.diff(items[rows], prepend=-1) != 0) - 1
        yield _fatigue(work, rows, place, others[rows]) if place[-1] + 1 >= LEAST_WORK else None


def _fatigue(work: Work, rows: Positions, place: Positions, others: Floats) -> Fatigue:
    ratings, third = work.ratings, 3 * place // (place[-1] + 1)
    units, shared = ratings.unit[rows], np.isfinite(others[:, 0])

    def by_item(values: Floats) -> Floats:
        known = np.isfinite(values)
        counts = np.bincount(place, known)
        return np.bincount(place, np.where(known, values, 0))[counts > 0] / counts[counts > 0]

    def course(own: Floats, theirs: Floats) -> _Course:
        return _Course(by_item(own), by_item(own - theirs if shared.mean() >= _MOSTLY else own))

    def spread(measures: Floats) -> Floats:
        known = np.isfinite(measures[:, 0])
        means = [
            measures[known & (third == each)].sum(axis=0) / max((known & (third == each)).sum(), 1)
            for each in range(3)
        ]
        return np.asarray(((measures - np.array(means)[third]) ** 2).sum(axis=1))

    default = int(np.bincount(ratings.code[rows][third == 2]).argmax())
    varied = (ratings.code[rows] != default).astype(np.float64)
    all_varied = ratings.sizes[units] - ratings.counts[units, np.full(len(rows), default)]
    courses = {
        "variance": course(spread(work.measures[rows]), spread(others)),
        "varied": course(
            varied, (all_varied - varied) / np.where(shared, ratings.sizes[units] - 1, np.nan)
        ),
    }
    ends = {name: each.ends for name, each in courses.items()}
    if (
        len(times := by_item(np.log(np.maximum(ratings.table["seconds"].to_numpy()[rows], 0.1))))
        >= LEAST_WORK
    ):
        courses["seconds"] = _Course(times, times)
        ends["seconds"] = tuple(np.exp(courses["seconds"].ends))

    fallen = {
        name: courses[name].chance
        for name, (early, late) in ends.items()
        if late < (1 - _LEAST_FALL) * early
    }
    clear = min(fallen.values(), default=1) * len(courses) * len(ratings.raters) < FALSE_ALARMS
    signs = [name for name, chance in fallen.items() if clear and chance < _SUPPORTING]
    changes = {
        name: FatigueChange(early=early, late=late, found=name in signs)
        for name, (early, late) in ends.items()
    }
    return Fatigue(
        tired=len(signs) > 1,
        variance=changes["variance"],
        seconds=changes.get("seconds"),
        default_label=ratings.categories[default],
        default_answers=FatigueChange(
            early=1 - ends["varied"][0], late=1 - ends["varied"][1], found="varied" in signs
        ),
        advice=_advice(courses[min(signs, key=fallen.__getitem__)].onset) if signs else None,
    )


def _advice(onset: int) -> str:
    batch = max(_SHORTEST_BATCH, onset // 10 * 10)
    return (
        f"The change begins at about item {onset:,}: give batches of at most {batch:,}, and put an item with a known "
        "answer in every ten to check the rest."
    )
