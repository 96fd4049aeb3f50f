"""The axes and SVG paths of the charts.

Every position is a percentage, so that a chart can stretch to any width while its text does not.
"""

import datetime as dt
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pipelines.publishing.trend import TrendPoint
from pipelines.scoring.findings import WORTHWHILE_LEAD
from pipelines.scoring.pooling import PooledLead

_TICK_STEPS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5, 1)
_MONTH_STEPS = (1, 2, 3, 6, 12, 24, 60, 120, 240)


@dataclass(frozen=True)
class Axis:
    """An axis of scores, which runs from its first tick to its last."""

    ticks: list[float]

    @classmethod
    def around(cls, values: Iterable[float | Sequence[float] | None], max_steps: int = 5) -> "Axis":
        """The finest axis with round ticks that holds every value and interval."""
        numbers = [each for value in values if value is not None for each in _as_sequence(value)]
        for step in _TICK_STEPS:
            low = math.floor(min(numbers) / step + 1e-9)
            high = math.ceil(max(numbers) / step - 1e-9)
            if high - low <= max_steps:
                break
        low = min(low, high - 1)  # An axis needs two ticks.
        return cls([multiple * step for multiple in range(low, high + 1)])

    def holds(self, value: float | Sequence[float]) -> bool:
        return all(0 <= self.at(each) <= 100 for each in _as_sequence(value))

    def at(self, value: float) -> float:
        """How far a value is from the low end, as a percentage of the axis."""
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)

    def from_top(self, value: float) -> float:
        """How far a value is from the high end, as a percentage of the axis."""
        return round(100 - self.at(value), 1)

    def label(self, tick: float, *, signed: bool = False) -> str:
        if tick == 0:
            return "0"
        places = 3 if self.ticks[1] - self.ticks[0] < 0.009 else 2
        sign = "+" if signed else ""
        return f"{tick:{sign}.{places}f}".replace("-", "−")


@dataclass(frozen=True)
class DateAxis:
    first: dt.date
    last: dt.date

    @classmethod
    def around(cls, days: Sequence[dt.date]) -> "DateAxis":
        """The axis from the first of the days to the last. A single day is in its middle."""
        first, last = min(days), max(days)
        if first == last:
            return cls(first - dt.timedelta(1), last + dt.timedelta(1))
        return cls(first, last)

    def at(self, day: dt.date) -> float:
        """How far a day is from the first, as a percentage of the axis."""
        return round(100 * (day - self.first).days / (self.last - self.first).days, 1)

    def ticks(self, max_ticks: int = 5) -> list[tuple[float, str]]:
        """Positions and labels for evenly spaced months, or for the two ends of a short axis."""
        # Months are counted from January of the year 0, starting with the one after `first`.
        months = range(
            12 * self.first.year + self.first.month, 12 * self.last.year + self.last.month
        )
        step = next(step for step in _MONTH_STEPS if len(months) <= max_ticks * step)
        days = [dt.date(month // 12, month % 12 + 1, 1) for month in months if month % step == 0]
        if len(days) < 2:
            return [(self.at(day), f"{day.day} {day:%b %Y}") for day in (self.first, self.last)]
        style = "%Y" if step >= 12 else "%b %Y"
        return [(self.at(day), day.strftime(style)) for day in days]


def lead_axis(leads: Sequence[TrendPoint | PooledLead]) -> Axis:
    """An axis that holds zero, the lead that is worth having, and these leads and intervals."""
    intervals = [each.interval for each in leads if isinstance(each, PooledLead)]
    return Axis.around([0, WORTHWHILE_LEAD, *(each.lead for each in leads), *intervals], 4)


def line_path(trend: Sequence[TrendPoint], x: DateAxis, y: Axis) -> str:
    """An SVG path of the leads in a box of 100 by 100, which joins the dates of each method."""
    lines = defaultdict(list)
    for date in trend:
        lines[date.method].append(f"{x.at(date.point.as_of):g} {y.from_top(date.lead):g}")
    return "".join(f"M{' '.join(corners)}" for corners in lines.values() if len(corners) > 1)


def _as_sequence(value: float | Sequence[float]) -> Sequence[float]:
    return value if isinstance(value, Sequence) else [value]
