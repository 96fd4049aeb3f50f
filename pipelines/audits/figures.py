"""The probes and figures that the interventions and simulator audits store."""

from collections.abc import Mapping, Sequence
from typing import Any

from pipelines.scoring.intervals import Interval
from pipelines.store.files import Document


class Probe(Document):
    """A test that changes one thing and measures the effect on the answers.

    If the test cannot be made, `effect` and `passed` are null, and `reason` says why.
    """

    name: str
    change: str
    expectation: str
    effect: float | None = None
    passed: bool | None = None
    rule: str
    """What the effect is, and what passes."""
    reason: str | None = None
    parts: dict[str, float] = {}
    """Figures behind the effect, such as its value in each question family."""


class Figure(Document):
    """A measurement over `n` cases, with its 95% interval and its verdict."""

    value: float | None = None
    interval: Interval | None = None
    n: int = 0
    baseline: float | None = None
    """What a naive method scores on the same cases."""
    passed: bool | None = None
    reason: str | None = None
    """Why the value is null."""


class FigureGroup(Document):
    """Figures that need the same inputs. If those are missing, `pending` says so."""

    pending: str | None = None
    figures: dict[str, Figure] = {}


def probe_rows(probes: Sequence[Probe]) -> list[dict[str, Any]]:
    """The probes as the rows of a short table."""
    return [probe.model_dump(include={"name", "effect", "passed", "reason"}) for probe in probes]


def figure_rows(figures: Mapping[str, Figure]) -> list[dict[str, Any]]:
    """The figures as the rows of a short table."""
    columns = {"value", "n", "baseline", "passed", "reason"}
    return [{"name": name} | figure.model_dump(include=columns) for name, figure in figures.items()]
