"""What each audience has used: runs, disk space and calls to a language model."""

import contextlib
import itertools
from dataclasses import dataclass
from pathlib import Path

from pipelines.method.llm.meter import Usage, metered
from pipelines.publishing.history import RunHistory
from pipelines.scoring.point import Point


@dataclass(frozen=True)
class AudienceUsage:
    audience: str
    nights: int
    backtests: int
    experiments: int
    bytes: int
    total: Usage
    by_run: list[tuple[Point, Usage]]
    """The runs that called a model, newest first."""
    outside_runs: Usage
    """The calls for `hindcast ask`, and for runs that were not finished or were withdrawn."""

    @classmethod
    def of(cls, history: RunHistory) -> "AudienceUsage":
        scored = [*history.points, *history.superseded]
        nights = sum(point.occasion == "night" for point in scored)
        points = [*scored, *history.experiments]
        points.sort(key=lambda point: point.measured_at, reverse=True)
        calls = metered(history.audience_store)
        total = Usage.of(itertools.chain(*calls.values()))
        by_run = []
        for point in points:
            if point.run_id in calls:
                by_run.append((point, Usage.of(calls.pop(point.run_id))))
        return cls(
            audience=history.audience,
            nights=nights,
            backtests=len(scored) - nights,
            experiments=len(history.experiments),
            bytes=_bytes_in(history.audience_store.root),
            total=total,
            by_run=by_run,
            outside_runs=Usage.of(itertools.chain(*calls.values())),
        )


def _bytes_in(folder: Path) -> int:
    size = 0
    for path in folder.rglob("*.*"):
        with contextlib.suppress(FileNotFoundError):  # A run in progress may have removed it.
            size += path.stat().st_size
    return size
