"""Where a value lies on a chart, as a percentage, so that charts stretch to any width and their text does not."""

import datetime as dt
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pipelines.publishing.trend import Mark

_STEPS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5, 1)
_MONTHS = (1, 2, 3, 6, 12, 24, 60, 120, 240)


@dataclass(frozen=True)
class Axis:
    ticks: list[float]

    @classmethod
    def around(cls, values: Iterable[float | Sequence[float] | None], most: int = 5) -> "Axis":
        """Round figures, in at most so many steps, that take in every value and interval."""
        flat = [each for value in values if value is not None for each in _bounds(value)]
        for step in _STEPS:
            low, high = math.floor(min(flat) / step + 1e-9), math.ceil(max(flat) / step - 1e-9)
            if high - low <= most:
                break
        return cls([at * step for at in range(min(low, high - 1), high + 1)])

    def holds(self, value: float | Sequence[float]) -> bool:
        return all(0 <= self.at(each) <= 100 for each in _bounds(value))

    def at(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)

    def down(self, value: float) -> float:
        return round(100 - self.at(value), 1)

    def label(self, tick: float, *, signed: bool = False) -> str:
        places = 3 if self.ticks[1] - self.ticks[0] < 0.009 else 2
        return "0" if tick == 0 else f"{tick:{'+' * signed}.{places}f}".replace("-", "−")


@dataclass(frozen=True)
class Calendar:
    first: dt.date
    last: dt.date

    def at(self, day: dt.date) -> float:
        return round(100 * (day - self.first).days / (self.last - self.first).days, 1)

    def ticks(self, most: int = 5) -> list[tuple[float, str]]:
        """The firsts of evenly spaced months or, where that gives under two, the two ends."""
        months = range(
            12 * self.first.year + self.first.month, 12 * self.last.year + self.last.month
        )
        every = next(step for step in _MONTHS if len(months) <= most * step)
        days = [dt.date(month // 12, month % 12 + 1, 1) for month in months if month % every == 0]
        if len(days) < 2:
            return [(self.at(day), f"{day.day} {day:%b %Y}") for day in (self.first, self.last)]
        return [(self.at(day), f"{day:%Y}" if every >= 12 else f"{day:%b %Y}") for day in days]


def line(marks: Sequence[Mark], values: Sequence[float], across: Calendar, up: Axis) -> str:
    """An SVG path in a box of 100 by 100, which lifts the pen between stretches."""
    stretches = itertools.groupby(zip(marks, values, strict=True), lambda pair: pair[0].stretch)
    corners = (
        [f"{across.at(mark.point.as_of):g} {up.down(value):g}" for mark, value in stretch]
        for _, stretch in stretches
    )
    return "".join(f"M{' '.join(each)}" for each in corners if len(each) > 1)


def points(marks: Sequence[Mark], values: Sequence[float], across: Calendar, up: Axis) -> str:
    """A stroke of no length at each date, whose caps draw a dot."""
    pairs = zip(marks, values, strict=True)
    return "".join(
        f"M{across.at(mark.point.as_of):g} {up.down(value):g}h0" for mark, value in pairs
    )


def stems(
    marks: Sequence[Mark], tips: Sequence[float], roots: Sequence[float], across: Calendar, up: Axis
) -> str:
    """A stroke between two values at each date."""
    each = zip(marks, tips, roots, strict=True)
    return "".join(
        f"M{across.at(mark.point.as_of):g} {up.down(tip):g}V{up.down(root):g}"
        for mark, tip, root in each
    )


def _bounds(value: float | Sequence[float]) -> Sequence[float]:
    return value if isinstance(value, Sequence) else [value]
