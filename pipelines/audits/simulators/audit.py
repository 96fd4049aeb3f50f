"""The stored result of a simulator's audit. Of single users it has only the traces, by pseudonym."""

import datetime as dt
from pathlib import Path
from typing import Literal

from pipelines.audits.canon.findings import Consistency, Verdict
from pipelines.audits.figures import Figure, FigureGroup, Probe
from pipelines.scoring.intervals import Interval
from pipelines.store.files import Document, digest, read_document, write_document
from pipelines.store.store import Store

Kind = Literal["built-in", "python", "predictions", "texts", "personas"]


class ComparedMetric(Figure):
    """Its `baseline` is the best of the three. It passes when its whole lead is for the better."""

    coverage: float | None = None
    """The share of the measured events that were predicted. Every figure is on those."""
    base_rate: float | None = None
    baselines: dict[str, float] = {}
    best_baseline: str | None = None
    lead: float | None = None
    """Over the best baseline. More is better, for an error too."""
    lead_interval: Interval | None = None


class Bin(Document):
    said: float
    real: float
    n: int


class Segment(Document):
    users: int
    events: int
    figures: dict[str, ComparedMetric]


class Behaviour(Document):
    pending: str | None = None
    figures: dict[str, ComparedMetric] = {}
    reliability: dict[str, list[Bin]] = {}
    segments: dict[str, Segment] = {}


class Change(Document):
    event: str
    outcome: str
    without: float
    with_feedback: float


class Trace(Document):
    user: str
    event: str
    value: float
    credit: dict[str, float]
    changes: list[Change]


class LogSplit(Document):
    cut: dt.datetime
    users: int
    test_users: int
    train_events: int
    test_events: int


class SimulatorBrief(Document):
    """What may be public: no file, user, event or claim."""

    schema_version: Literal[1] = 1
    measured_at: dt.datetime
    name: str
    kind: Kind
    audience: str | None
    """Whose personas spoke."""
    simulated: bool
    split: LogSplit | None
    continued_is_proxy: bool
    behaviour: Behaviour
    state: FigureGroup
    credit: FigureGroup
    probes: list[Probe]
    probes_pending: str | None
    consistency: Consistency


class SimulatorAudit(SimulatorBrief):
    private: bool
    """Then not even its brief is published."""
    subject: str
    """The files' names, or the audience."""
    traces: list[Trace]
    verdicts: list[Verdict]
    notes: list[str]

    def public(self) -> SimulatorBrief:
        return SimulatorBrief(**dict(self))


def save_simulator_audit(store: Store, audit: SimulatorAudit) -> Path:
    """The newest of each simulator on each subject."""
    write_document(
        path := store.simulators / f"{digest(audit.name, audit.kind, audit.subject)}.json", audit
    )
    return path


def simulator_audits(store: Store) -> list[SimulatorAudit]:
    found = (read_document(path, SimulatorAudit) for path in store.simulators.glob("[!.]*.json"))
    return sorted(found, key=lambda each: (each.simulated, each.name, each.subject))
