"""Pooling a lead over test windows, and then over audiences.

The models' docstrings are published in `report.schema.json`.
"""

import bisect
import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from pipelines.scoring.findings import Finding, finding_of_interval
from pipelines.scoring.intervals import Interval, mean_interval, t_critical_value, t_interval
from pipelines.store.files import Document

LEAST_WINDOWS = 3
"""The fewest windows that make a track record, whose interval comes from how they differ."""

WINDOW_SPREAD = 0.016
"""A little over the widest standard deviation between windows that `benchmarks/verdicts.py` finds.

Fewer windows cannot show their own, and their weeks alone would often call luck a win.
"""

_MOST_EXTRA_WINDOWS = 1_000_000
"""Enough to decide even leads that swing between −1 and +1."""


class WindowLead(NamedTuple):
    lead: float
    interval: Interval | None = None
    """From resampling the window's own weeks."""


class PooledLead(Document):
    """The mean over audiences of the mean lead in NDAM over windows that do not overlap."""

    finding: Finding
    lead: float
    interval: Interval | None
    """The 95% interval. Null if an audience has neither three windows nor six weeks in each."""
    audiences: int
    windows: int
    """The windows of all the audiences together."""
    fewest_windows: int
    """The windows of the audience that has fewest. Under three are no track record."""
    more_windows: int | None
    (
        "Null unless there is not enough evidence. About how many more windows of each audience "
        "would decide, if the lead and its spread stay as they are. With no track record, it is "
        "the number that is missing from one, and so a minimum."
    )


def pool(audiences: Sequence[Sequence[WindowLead]], tests: int = 1) -> PooledLead:
    """Pool one or more audiences' leads.

    Where this is one of several `tests`, the interval is widened so that they all hold together.
    """
    intervals = [_audience_interval(windows, tests) for windows in audiences]
    interval = mean_interval(intervals)
    counts = [len(windows) for windows in audiences]
    lead = fmean(fmean(window.lead for window in windows) for windows in audiences)
    finding = finding_of_interval(interval)
    more_windows = None
    if finding == "not enough evidence":
        more_windows = _windows_to_decide(lead, intervals, counts, tests)
    return PooledLead(
        finding=finding,
        lead=lead,
        interval=interval,
        audiences=len(audiences),
        windows=sum(counts),
        fewest_windows=min(counts),
        more_windows=more_windows,
    )


def _audience_interval(windows: Sequence[WindowLead], tests: int) -> Interval | None:
    if len(windows) < LEAST_WINDOWS:
        return _interval_of_few(windows)
    interval = t_interval([window.lead for window in windows], tests)
    # A few large leads of unequal size have a wide t interval, although each would decide alone.
    alone = [_interval_of_few([window]) for window in windows]
    findings = set(map(finding_of_interval, alone))
    if findings in ({"beats"}, {"loses"}) and finding_of_interval(interval) not in findings:
        return mean_interval(alone)
    return interval


def _interval_of_few(windows: Sequence[WindowLead]) -> Interval | None:
    """The windows' own intervals, widened by the spread between windows that they cannot show."""
    leads = [window.lead for window in windows]
    within_windows = mean_interval([window.interval for window in windows])
    if within_windows is None:
        return None
    lead, (low, high) = fmean(leads), within_windows
    between_windows = 1.96 * WINDOW_SPREAD / math.sqrt(len(windows))
    below = math.hypot(lead - low, between_windows)
    above = math.hypot(high - lead, between_windows)
    return lead - below, lead + above


def _windows_to_decide(
    lead: float, intervals: Sequence[Interval | None], counts: Sequence[int], tests: int
) -> int:
    """The fewest extra windows that would narrow the interval until it gave a finding."""
    if min(counts) < LEAST_WINDOWS:
        return LEAST_WINDOWS - min(counts)

    def width_per_deviation(count: int) -> float:
        return t_critical_value(count, tests) / math.sqrt(count)

    deviations = [
        (high - low) / 2 / width_per_deviation(count)
        for (low, high), count in zip(filter(None, intervals), counts, strict=True)
    ]

    def decides(extra: int) -> bool:
        margin = fmean(
            deviation * width_per_deviation(count + extra)
            for deviation, count in zip(deviations, counts, strict=True)
        )
        return finding_of_interval((lead - margin, lead + margin)) != "not enough evidence"

    return bisect.bisect_left(range(_MOST_EXTRA_WINDOWS), True, lo=1, key=decides)
