"""The Atom feed of the newest runs."""

from typing import NamedTuple

from pipelines.publishing.rendering import render
from pipelines.publishing.report import Headline
from pipelines.publishing.view import View
from pipelines.scoring.conclusion import Conclusion, conclude
from pipelines.scoring.point import Point

_ENTRIES = 50


class _Entry(NamedTuple):
    audience: str
    point: Point
    conclusion: Conclusion
    """The verdict over the audience's windows up to this date."""


def feed(view: View, headline: Headline | None) -> bytes:
    """The runs with the latest as-of dates, so that a backfill cannot push out new runs."""
    candidates = [(history, point) for history in view.histories for point in history.points]
    candidates.sort(key=lambda candidate: candidate[1].as_of, reverse=True)
    entries = []
    for history, point in candidates[:_ENTRIES]:
        until_then = [each for each in history.points if each.as_of <= point.as_of]
        entries.append(_Entry(history.audience, point, conclude({history.audience: until_then})))
    return render(
        "feed.xml",
        entries=entries,
        headline=headline,
        updated=max((entry.point.measured_at for entry in entries), default=view.now),
        base=view.settings.report.url or "",
        simulated=view.simulated,
    )
