"""What each audience has used."""

import contextlib
from dataclasses import dataclass

from pipelines.publishing.history import History


@dataclass(frozen=True)
class Usage:
    audience: str
    nights: int
    backtests: int
    experiments: int
    bytes: int

    @classmethod
    def of(cls, history: History) -> "Usage":
        scored, size = [*history.points, *history.superseded], 0
        for path in history.shelf.root.rglob("*.*"):
            with contextlib.suppress(FileNotFoundError):  # A run may be at work.
                size += path.stat().st_size
        nights = sum(point.occasion == "night" for point in scored)
        return cls(history.audience, nights, len(scored) - nights, len(history.experiments), size)
