"""A standalone SVG of one audience's NDAM by as-of date, beside that of recency-weighted history.

Its size is bounded, however many dates have been scored.
"""

import bisect
import datetime as dt
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from pipelines.method.answerers.answers import ANSWERERS
from pipelines.publishing.axes import Axis, DateAxis
from pipelines.publishing.history import points_of
from pipelines.publishing.rendering import render
from pipelines.scoring.archive import current_run_ids, dates_in
from pipelines.scoring.point import Point
from pipelines.store.store import AudienceStore

MAX_DATES = 100

_WIDTH = 640
_HEIGHT = 200


class _Dot(NamedTuple):
    as_of: dt.date
    ndam: float | None
    follows_gap: bool


def score_chart(audience_store: AudienceStore) -> bytes | None:
    """The chart of the audience's current runs, or None if it has none."""
    run_ids = current_run_ids(audience_store)
    if not run_ids:
        return None
    scored = list(run_ids)
    points = points_of(audience_store, [run_ids[day] for day in _spread_out(scored)])
    newest = points[-1]
    test_days = (newest.as_of - newest.test_start).days + 1
    too_few = sorted(set(dates_in(audience_store.insufficient)) - set(scored))
    gaps = sorted([*too_few, *_starts_of_pauses(scored, test_days)])
    follows_gap = [True, *(_is_broken(*pair, gaps) for pair in itertools.pairwise(points))]

    audience, history = [], []
    for point, is_apart in zip(points, follows_gap, strict=True):
        audience.append(_Dot(point.as_of, point.ndam, is_apart))
        history.append(_Dot(point.as_of, point.trend_prior_ndam, is_apart))
    x = DateAxis.around([points[0].as_of, newest.as_of])
    y = Axis.around(dot.ndam for dot in (*audience, *history))
    return render(
        "score_chart.svg",
        audience=audience_store.audience,
        names=ANSWERERS,
        newest=newest,
        notes=_notes(points, len(scored), simulated=audience_store.store.manifest.simulated),
        width=_WIDTH,
        height=_HEIGHT,
        x=x,
        y=y,
        audience_path=_path(audience, x, y),
        history_path=_path(history, x, y),
    )


def _spread_out(days: Sequence[dt.date]) -> Sequence[dt.date]:
    """At most `MAX_DATES` days: the newest of each equal period, whatever it scored.

    Taking every nth day would lose a few early backtests among years of nights.
    """
    if len(days) <= MAX_DATES:
        return days
    span = (days[-1] - days[0]).days + 1
    newest_by_period = {(day - days[0]).days * MAX_DATES // span: day for day in days}
    return list(newest_by_period.values())


def _starts_of_pauses(days: Sequence[dt.date], test_days: int) -> list[dt.date]:
    """The days after which scoring paused.

    A pause is longer than a test window, or over twice as long as the waits on either side of it.
    """
    waits = [(later - earlier).days for earlier, later in itertools.pairwise(days)]
    starts = []
    for position, wait in enumerate(waits):
        neighbours = waits[max(position - 1, 0) : position] + waits[position + 1 : position + 2]
        if wait > test_days or wait > 2 * max(neighbours, default=wait):
            starts.append(days[position])
    return starts


def _is_broken(earlier: Point, later: Point, gaps: Sequence[dt.date]) -> bool:
    """Whether no line may join two dates, because of a gap between them or a change of method."""
    has_gap = bisect.bisect_left(gaps, earlier.as_of) < bisect.bisect_left(gaps, later.as_of)
    return has_gap or earlier.method_id != later.method_id


def _path(dots: Sequence[_Dot], x: DateAxis, y: Axis) -> str:
    """An SVG path in whole pixels. It starts afresh after a gap, and after a missing score."""
    commands = []
    is_drawing = False
    for dot in dots:
        if dot.ndam is not None:
            left = x.at(dot.as_of) * _WIDTH / 100
            top = y.from_top(dot.ndam) * _HEIGHT / 100
            command = "L" if is_drawing and not dot.follows_gap else "M"
            commands.append(f"{command}{left:.0f} {top:.0f}")
        is_drawing = dot.ndam is not None
    return "".join(commands)


def _notes(points: Sequence[Point], scored_dates: int, *, simulated: bool) -> list[str]:
    """What a reader must know before trusting the chart."""
    notes = []
    if simulated:
        notes.append("The reviews are simulated.")
    if len(points) < scored_dates:
        notes.append(f"{len(points)} of {scored_dates:,} scored dates are drawn.")
    unsafe = sum(not point.leakage_safe for point in points)
    if unsafe:
        notes.append(f"Not known to be leakage-safe: {unsafe} of {len(points)} dates.")
    return notes
