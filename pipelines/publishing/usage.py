"""What each audience has used."""

import contextlib
from dataclasses import dataclass

from pipelines.method.llm.meter import Usage, metered
from pipelines.publishing.history import RunHistory
from pipelines.scoring.point import Point


@dataclass(frozen=True)
class Use:
    audience: str
    nights: int
    backtests: int
    experiments: int
    bytes: int
    total: Usage
    by_run: list[tuple[Point, Usage]]
    otherwise: Usage
    """For `hindcast ask`, and for runs that were not finished or were withdrawn."""

    @classmethod
    def of(cls, history: RunHistory) -> "Use":
        scored, size = [*history.points, *history.superseded], 0
        for path in history.audience_store.root.rglob("*.*"):
            with contextlib.suppress(FileNotFoundError):  # A run may be at work.
                size += path.stat().st_size
        nights, lines = (
            sum(point.occasion == "night" for point in scored),
            metered(history.audience_store),
        )
        total = Usage.of(line for each in lines.values() for line in each)
        points = sorted(
            (*scored, *history.experiments), key=lambda point: point.measured_at, reverse=True
        )
        by_run = [
            (point, Usage.of(lines.pop(point.run_id))) for point in points if point.run_id in lines
        ]
        otherwise = Usage.of(line for each in lines.values() for line in each)
        return cls(
            history.audience,
            nights,
            len(scored) - nights,
            len(history.experiments),
            size,
            total,
            by_run,
            otherwise,
        )
