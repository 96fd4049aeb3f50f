"""An audience's lead over recency-weighted history, by as-of date."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pipelines.scoring.point import Point


@dataclass(frozen=True)
class TrendPoint:
    """One scored date on the chart of a track record."""

    point: Point
    lead: float
    """On the date's own questions. Both sides face them, so a change of themes breaks no line."""
    method: int
    """Counts up each time that the method changes. A line joins only the dates of one method."""


def trend(points: Sequence[Point]) -> list[TrendPoint]:
    """The dates that have a comparison with recency-weighted history."""
    dates: list[TrendPoint] = []
    method = 0
    for point in points:
        if point.versus_trend_prior is None:
            continue
        if dates and dates[-1].point.series_id != point.series_id:
            method += 1
        dates.append(TrendPoint(point, point.versus_trend_prior.difference, method))
    return dates


def thin_out(dates: Sequence[TrendPoint], limit: int) -> Sequence[TrendPoint]:
    """At most `limit` evenly spaced dates, including the newest, whatever they scored."""
    step = max(1, math.ceil(len(dates) / limit))
    newest_first = dates[::-step]
    return newest_first[::-1]
