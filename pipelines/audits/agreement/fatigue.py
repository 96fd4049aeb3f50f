"""Finding signs of fatigue, by comparing the last third of a rater's work with the first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from pipelines.audits.agreement.bias_and_drift import SIGNIFICANCE, NumericRatings
from pipelines.audits.agreement.ratings import Floats, Positions
from pipelines.store.files import Document

LEAST_WORK = 30
_MOSTLY_SHARED = 0.8
_LEAST_FALL = 0.25
_SUPPORTING_SIGNIFICANCE = 0.05
"""Once one sign of fatigue is clear, a further sign needs only this p-value."""
_SHORTEST_BATCH = 10


class FatigueChange(Document):
    """A quantity in the first and last thirds of the work, and whether it is a sign of fatigue."""

    early: float
    late: float
    found: bool


class Fatigue(Document):
    """Whether a rater's answers became less varied, quicker or more often the same."""

    tired: bool
    """Whether there are two signs. One is not enough, since speed alone may come from practice."""
    variance: FatigueChange
    seconds: FatigueChange | None
    """The geometric mean of the time spent on an item. Null if there are no times."""
    default_label: str
    """The rater's commonest label in the last third."""
    default_answers: FatigueChange
    """The share of the rater's answers that are `default_label`."""
    advice: str | None


@dataclass(frozen=True)
class _FatigueSeries:
    """A quantity that falls with fatigue, with a value for each item in order of work."""

    own: Floats
    relative: Floats
    """The rater's values minus the other raters', since later items may really be more alike.

    It is the same as `own` unless most of the rater's items are shared.
    """

    @property
    def early_and_late(self) -> tuple[float, float]:
        """The means over the first third and the last third."""
        third = len(self.own) // 3
        return float(self.own[:third].mean()), float(self.own[-third:].mean())

    @property
    def p_value(self) -> float:
        """Welch's one-sided test of a fall, with the conservative degrees of freedom."""
        third = len(self.relative) // 3
        early, late = self.relative[:third], self.relative[-third:]
        error = np.sqrt((early.var(ddof=1) + late.var(ddof=1)) / third)
        return float(stdtr(third - 1, (late.mean() - early.mean()) / max(error, 1e-12)))

    @property
    def onset(self) -> int:
        """The number of the item at which the fall begins, where the cumulative sum peaks."""
        return int(np.cumsum(self.own - self.own.mean()).argmax()) + 1


def measure_fatigue(numeric: NumericRatings) -> Iterator[Fatigue | None]:
    """Each rater's signs of fatigue, or None for a rater with too few items."""
    ratings = numeric.ratings
    turns = ratings.table["turn"].to_numpy()
    items = ratings.item_of_unit[ratings.unit]
    everyone = np.ones(len(ratings.raters), bool)
    others = numeric.values - numeric.differences_from(everyone)
    in_order = np.lexsort((items, turns, ratings.rater))
    for rows in np.split(in_order, np.bincount(ratings.rater).cumsum()[:-1]):
        starts_item = np.diff(items[rows], prepend=-1) != 0
        item_numbers = np.cumsum(starts_item) - 1
        if item_numbers[-1] + 1 < LEAST_WORK:
            yield None
        else:
            yield _measure_rater(numeric, rows, item_numbers, others[rows])


def _measure_rater(
    numeric: NumericRatings, rows: Positions, item_numbers: Positions, others: Floats
) -> Fatigue:
    """Measure one rater, whose ratings are at `rows` in order of work.

    For each row, `item_numbers` counts the items before it, and `others` is the other raters' mean.
    """
    ratings = numeric.ratings
    units = ratings.unit[rows]
    thirds = 3 * item_numbers // (item_numbers[-1] + 1)
    is_shared = np.isfinite(others[:, 0])

    def make_series(own: Floats, theirs: Floats) -> _FatigueSeries:
        relative = own - theirs if is_shared.mean() >= _MOSTLY_SHARED else own
        return _FatigueSeries(
            _mean_by_item(own, item_numbers), _mean_by_item(relative, item_numbers)
        )

    # An answer is "varied" if it is not the rater's default label.
    default = int(np.bincount(ratings.code[rows][thirds == 2]).argmax())
    varied = (ratings.code[rows] != default).astype(np.float64)
    all_varied = ratings.sizes[units] - ratings.counts[units, np.full(len(rows), default)]
    others_varied = (all_varied - varied) / np.where(is_shared, ratings.sizes[units] - 1, np.nan)
    series = {
        "variance": make_series(
            _squared_deviations(numeric.values[rows], thirds), _squared_deviations(others, thirds)
        ),
        "varied": make_series(varied, others_varied),
    }
    means = {name: each.early_and_late for name, each in series.items()}

    seconds = np.maximum(ratings.table["seconds"].to_numpy()[rows], 0.1)
    log_seconds = _mean_by_item(np.log(seconds), item_numbers)
    if len(log_seconds) >= LEAST_WORK:
        series["seconds"] = _FatigueSeries(log_seconds, log_seconds)
        means["seconds"] = tuple(np.exp(series["seconds"].early_and_late))

    p_values = {
        name: series[name].p_value
        for name, (early, late) in means.items()
        if late < (1 - _LEAST_FALL) * early
    }
    signs = []
    advice = None
    # Bonferroni's correction, for testing every series of every rater.
    if min(p_values.values(), default=1) * len(series) * len(ratings.raters) < SIGNIFICANCE:
        signs = [name for name, p_value in p_values.items() if p_value < _SUPPORTING_SIGNIFICANCE]
        clearest = min(signs, key=lambda name: p_values[name])
        advice = _advice(series[clearest].onset)

    changes = {
        name: FatigueChange(early=early, late=late, found=name in signs)
        for name, (early, late) in means.items()
    }
    early_varied, late_varied = means["varied"]
    return Fatigue(
        tired=len(signs) > 1,
        variance=changes["variance"],
        seconds=changes.get("seconds"),
        default_label=ratings.categories[default],
        default_answers=FatigueChange(
            early=1 - early_varied, late=1 - late_varied, found="varied" in signs
        ),
        advice=advice,
    )


def _mean_by_item(values: Floats, item_numbers: Positions) -> Floats:
    """The mean of each item's known values. An item with none is left out."""
    known = np.isfinite(values)
    counts = np.bincount(item_numbers, known)
    sums = np.bincount(item_numbers, np.where(known, values, 0))
    return sums[counts > 0] / counts[counts > 0]


def _squared_deviations(values: Floats, thirds: Positions) -> Floats:
    """Each row's squared distance from the mean of its own third of the work."""
    known = np.isfinite(values[:, 0])
    means = []
    for third in range(3):
        in_third = values[known & (thirds == third)]
        means.append(in_third.sum(axis=0) / max(len(in_third), 1))
    return np.asarray(((values - np.array(means)[thirds]) ** 2).sum(axis=1))


def _advice(onset: int) -> str:
    batch = max(_SHORTEST_BATCH, onset // 10 * 10)
    return (
        f"The change begins at about item {onset:,}: give batches of at most {batch:,}, and put an "
        "item with a known answer in every ten to check the rest."
    )
