"""The verdict that every page and command leads with: the audience against its own history.

The models' docstrings are published in `report.schema.json`.
"""

import datetime as dt
from collections.abc import Mapping, Sequence
from statistics import fmean

from pipelines.method.questions.registry import FAMILIES
from pipelines.scoring.leakage import Leakage, combined_leakage
from pipelines.scoring.point import Point
from pipelines.scoring.pooling import LEAST_WINDOWS, PooledLead, WindowLead, pool
from pipelines.scoring.run import Run
from pipelines.scoring.track_record import independent_windows, leakage_of_windows

ByAudience = Mapping[str, Sequence[Point]]


class TaskLead(PooledLead):
    (
        "The lead on one task, in the audiences that have a track record on it. The interval is "
        "widened so that those of all the tasks hold together 95% of the time."
    )  # fmt: skip

    family: str
    title: str


class Conclusion(Leakage):
    """The audience against recency-weighted history, on the questions that both answered."""

    overall: PooledLead | None
    """Null if they answered no question in common."""
    no_interval_reason: str | None
    by_task: list[TaskLead]
    """A task is left out until it has been asked in three windows."""
    by_audience: dict[str, PooledLead]
    first_day: dt.date
    """The start of the oldest window."""
    last_day: dt.date
    coverage: float
    """The audience's coverage, as a mean over the windows."""
    answered_share: float
    """The share of the questions that the audience answered, as a mean over the windows."""
    compared_share: float
    """The share that history answered as well."""


def conclude(scored_dates: ByAudience) -> Conclusion:
    """Pool each audience's windows that do not overlap. Every audience needs a scored date."""
    windows = {name: independent_windows(points) for name, points in scored_dates.items()}
    compared = {
        name: points
        for name, points in windows.items()
        if any(point.versus_trend_prior for point in points)
    }
    overall = _pool_windows(compared) if compared else None
    everything = [point for points in windows.values() for point in points]
    leakage = {name: leakage_of_windows(points) for name, points in windows.items()}
    return Conclusion(
        **dict(combined_leakage(leakage)),
        overall=overall,
        no_interval_reason=_no_interval_reason(compared) if overall else None,
        by_task=_by_task(compared),
        by_audience={name: _pool_windows({name: points}) for name, points in compared.items()},
        first_day=min(point.test_start for point in everything),
        last_day=max(point.as_of for point in everything),
        coverage=_mean([[point.coverage for point in points] for points in windows.values()]),
        answered_share=_mean(
            [[point.answered_share for point in points] for points in windows.values()]
        ),
        compared_share=_mean([list(map(_compared_share, points)) for points in windows.values()]),
    )


def conclude_from_runs(runs: Sequence[Run]) -> Conclusion:
    """The conclusion from one window of each audience, whatever else has been scored."""
    return conclude({run.audience: [Point.of(run)] for run in runs})


def _pool_windows(windows: ByAudience) -> PooledLead:
    comparisons = [
        [point.versus_trend_prior for point in points if point.versus_trend_prior]
        for points in windows.values()
    ]
    pooled = pool(
        [[WindowLead(each.difference, each.interval) for each in own] for own in comparisons]
    )
    if all(each.verdict == "the same" for own in comparisons for each in own):
        return pooled.model_copy(update={"finding": "the same", "more_windows": None})
    return pooled


def _by_task(windows: ByAudience) -> list[TaskLead]:
    records = {}
    for family in FAMILIES:
        leads = [
            [WindowLead(point.task_leads[family]) for point in points if family in point.task_leads]
            for points in windows.values()
        ]
        long_enough = [own for own in leads if len(own) >= LEAST_WINDOWS]
        if long_enough:
            records[family] = long_enough
    return [
        TaskLead(**dict(pool(leads, len(records))), family=family, title=FAMILIES[family].title)
        for family, leads in records.items()
    ]


def _no_interval_reason(windows: ByAudience) -> str | None:
    reasons = {}
    for name, points in windows.items():
        if _pool_windows({name: points}).interval is None:
            reasons[name] = next(filter(None, (point.no_interval_reason for point in points)))
    first = next(iter(reasons.values()), None)
    return first if len(reasons) in (0, len(windows)) else f"for {', '.join(reasons)} {first}"


def _compared_share(point: Point) -> float:
    return point.versus_trend_prior.questions / point.questions if point.versus_trend_prior else 0


def _mean(by_audience: Sequence[Sequence[float]]) -> float:
    return fmean(map(fmean, by_audience))
