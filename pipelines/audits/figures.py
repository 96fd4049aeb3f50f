"""What the audits of simulation are made of."""

from pipelines.scoring.intervals import Interval
from pipelines.store.files import Document


class Probe(Document):
    """One thing is changed. Where that cannot be done, the effect and the verdict are null, with the reason."""

    name: str
    change: str
    expectation: str
    effect: float | None = None
    passed: bool | None = None
    rule: str
    """What the effect is, and what passes."""
    reason: str | None = None
    parts: dict[str, float] = {}


class Figure(Document):
    value: float | None = None
    interval: Interval | None = None
    n: int = 0
    baseline: float | None = None
    """What doing nothing clever scores on the same cases."""
    passed: bool | None = None
    reason: str | None = None
    """Why the value is null."""


class FigureGroup(Document):
    """Figures that need the same inputs."""

    pending: str | None = None
    figures: dict[str, Figure] = {}
