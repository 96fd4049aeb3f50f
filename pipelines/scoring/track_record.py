"""An audience's record over several as-of dates."""

import datetime as dt
from collections.abc import Sequence
from statistics import fmean

from pipelines.scoring.intervals import t_interval
from pipelines.scoring.leakage import Leakage, combined_leakage
from pipelines.scoring.point import Point
from pipelines.scoring.verdicts import Comparison


class TrackRecord(Leakage):
    """The audience against the recent prior, over the listed windows."""

    as_of_dates: list[dt.date]
    versus_recent_prior: Comparison
    coverage: float
    """The audience's coverage, as a mean over the windows."""


def track_record(runs: Sequence[Point]) -> TrackRecord | None:
    """The record over the runs that `_independent_runs` picks. None for fewer than three."""
    independent = _independent_runs(runs)
    windows = [run.versus_recent_prior for run in independent if run.versus_recent_prior]
    interval = t_interval([window.difference for window in windows])
    if interval is None:
        return None
    oldest_first = independent[::-1]
    return TrackRecord(
        **dict(combined_leakage({str(run.as_of): run for run in oldest_first})),
        as_of_dates=[run.as_of for run in oldest_first],
        versus_recent_prior=Comparison.mean(windows, interval),
        coverage=fmean(run.coverage for run in independent),
    )


def _independent_runs(runs: Sequence[Point]) -> list[Point]:
    """The newest run, then older runs of the same method whose test windows do not overlap."""
    comparable = [run for run in runs if run.versus_recent_prior]
    comparable.sort(key=lambda run: run.as_of, reverse=True)
    chosen = comparable[:1]
    for run in comparable[1:]:
        if run.method_id == chosen[0].method_id and run.as_of < chosen[-1].test_start:
            chosen.append(run)
    return chosen
