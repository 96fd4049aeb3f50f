"""An audience's scores over time, in segments within which they can be compared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pipelines.scoring.point import Point
from pipelines.scoring.verdicts import Comparison

Change = Literal["new method", "new themes", "other questions"]


@dataclass(frozen=True)
class TrendPoint:
    """One scored date on the chart of a track record."""

    point: Point
    comparison: Comparison
    """The date's own comparison with the recent prior, which the table and the verdict use too."""
    change: Change | None
    """Why this date cannot be compared with the one before, if it cannot."""
    method: int
    """Counts up each time that the method changes."""
    segment: int
    """Counts up at every change. A line joins only the dates of one segment."""

    @property
    def lead(self) -> float:
        return self.comparison.difference


def trend(points: Sequence[Point]) -> list[TrendPoint]:
    """The dates that have a comparison with the recent prior, each with its segment."""
    dates: list[TrendPoint] = []
    method = segment = 0
    for point in points:
        if point.versus_recent_prior is None:
            continue
        change = _change(dates[-1].point, point) if dates else None
        if change:
            segment += 1
        if change == "new method":
            method += 1
        dates.append(TrendPoint(point, point.versus_recent_prior, change, method, segment))
    return dates


def _change(before: Point, after: Point) -> Change | None:
    if before.method_id != after.method_id:
        return "new method"
    if before.themes_id != after.themes_id:
        return "new themes"
    if before.questions_id != after.questions_id:
        return "other questions"
    return None


def thin_out(dates: Sequence[TrendPoint], limit: int) -> Sequence[TrendPoint]:
    """At most `limit` evenly spaced dates, including the newest, whatever they scored."""
    step = max(1, math.ceil(len(dates) / limit))
    newest_first = dates[::-step]
    return newest_first[::-1]
