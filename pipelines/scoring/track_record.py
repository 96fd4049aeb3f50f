"""An audience's record over test windows that do not overlap."""

import datetime as dt
from collections.abc import Sequence
from statistics import fmean

from pipelines.scoring.intervals import t_interval
from pipelines.scoring.leakage import Leakage, combined_leakage
from pipelines.scoring.point import Point
from pipelines.scoring.pooling import LEAST_WINDOWS
from pipelines.scoring.verdicts import Comparison


class TrackRecord(Leakage):
    """The audience against the two strongest baselines, over the listed windows."""

    as_of_dates: list[dt.date]
    versus_trend_prior: Comparison
    versus_recent_prior: Comparison
    coverage: float
    """The audience's coverage, as a mean over the windows."""


def track_record(points: Sequence[Point]) -> TrackRecord | None:
    """The record over the independent windows. None if under three have a comparison."""
    windows = independent_windows(points)
    compared = [point for point in windows if point.versus_trend_prior]
    if len(compared) < LEAST_WINDOWS:
        return None
    return TrackRecord(
        **dict(leakage_of_windows(windows)),
        as_of_dates=[point.as_of for point in compared],
        # The two baselines abstain on the same questions.
        versus_trend_prior=_mean([point.versus_trend_prior for point in compared]),
        versus_recent_prior=_mean([point.versus_recent_prior for point in compared]),
        coverage=fmean(point.coverage for point in windows),
    )


def independent_windows(points: Sequence[Point]) -> list[Point]:
    """The newest date and the older ones of its series that do not overlap, oldest first.

    No score plays a part in the choice.
    """
    newest = max(points, key=lambda point: point.as_of, default=None)
    return separate_windows(
        [each for each in points if newest and each.series_id == newest.series_id]
    )


def separate_windows(points: Sequence[Point]) -> list[Point]:
    """The newest date and, going back, each that ends before the last one taken. Oldest first."""
    newest_first = sorted(points, key=lambda point: point.as_of, reverse=True)
    chosen = newest_first[:1]
    for point in newest_first[1:]:
        if point.as_of < chosen[-1].test_start:
            chosen.append(point)
    return chosen[::-1]


def leakage_of_windows(windows: Sequence[Point]) -> Leakage:
    """The leakage of the worst window, without a list of dates that would grow with the record."""
    worst = combined_leakage({str(point.as_of): point for point in windows}).leakage_safe
    affected = {str(point.as_of): point for point in windows if point.leakage_safe is worst}
    leakage = combined_leakage(affected)
    if len(affected) == len(windows):
        return leakage
    return Leakage(leakage_safe=worst, leakage_reason=f"in some windows, {leakage.leakage_reason}")


def _mean(comparisons: Sequence[Comparison | None]) -> Comparison:
    present = [comparison for comparison in comparisons if comparison]
    return Comparison.mean(present, t_interval([each.difference for each in present]))
