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
    """The audience's, as a mean over the windows."""


def track_record(runs: Sequence[Point]) -> TrackRecord | None:
    """Back from the newest run, over windows of its method that do not overlap. None for fewer than three."""
    apart: list[Point] = []
    for run in sorted(runs, key=lambda run: run.as_of, reverse=True):
        fits = not apart or (
            run.method_id == apart[0].method_id and run.as_of < apart[-1].test_start
        )
        if fits and run.versus_recent_prior:
            apart.append(run)
    windows = [comparison for run in apart if (comparison := run.versus_recent_prior)]
    interval = t_interval([window.difference for window in windows])
    if interval is None:
        return None
    oldest_first = apart[::-1]
    return TrackRecord(
        **dict(combined_leakage({str(run.as_of): run for run in oldest_first})),
        as_of_dates=[run.as_of for run in oldest_first],
        versus_recent_prior=Comparison.mean(windows, interval),
        coverage=fmean(run.coverage for run in apart),
    )
