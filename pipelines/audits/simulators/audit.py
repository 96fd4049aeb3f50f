"""The stored result of a simulator's audit. Only its traces name users, by pseudonym."""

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
    """A metric beside the best of three baselines. It passes if `lead_interval` is above 0."""

    coverage: float | None = None
    """The share of the measured events that were predicted. Every figure uses only those."""
    base_rate: float | None = None
    baselines: dict[str, float] = {}
    best_baseline: str | None = None
    lead: float | None = None
    """The lead over the best baseline. Higher is better, even for a metric that is an error."""
    lead_interval: Interval | None = None


class Bin(Document):
    """One bin of a reliability diagram: the mean prediction and the mean outcome of `n` events."""

    said: float
    real: float
    n: int


class Segment(Document):
    """The headline metrics for one group of users or events."""

    users: int
    events: int
    figures: dict[str, ComparedMetric]


class Behaviour(Document):
    """How well the simulator predicts what users do."""

    pending: str | None = None
    figures: dict[str, ComparedMetric] = {}
    reliability: dict[str, list[Bin]] = {}
    segments: dict[str, Segment] = {}


class Change(Document):
    """One prediction, without a piece of feedback and with it."""

    event: str
    outcome: str
    without: float
    with_feedback: float


class Trace(Document):
    """One user's feedback on one event, and the later predictions that it changed."""

    user: str
    event: str
    value: float
    credit: dict[str, float]
    changes: list[Change]


class LogSplit(Document):
    """Where the log was split into training and test periods, and the size of each."""

    cut: dt.datetime
    users: int
    test_users: int
    train_events: int
    test_events: int


class SimulatorBrief(Document):
    """The part of the audit that may be published. It names no file, user, event or claim."""

    schema_version: Literal[1] = 1
    measured_at: dt.datetime
    name: str
    kind: Kind
    audience: str | None
    """The audience whose personas were checked, if any."""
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
    """A whole simulator audit, with the parts that stay private."""

    private: bool
    """Whether even the brief is kept off the public site."""
    subject: str
    """The files' names, or the audience."""
    traces: list[Trace]
    verdicts: list[Verdict]
    notes: list[str]

    def public(self) -> SimulatorBrief:
        return SimulatorBrief(**dict(self))


def save_simulator_audit(store: Store, audit: SimulatorAudit) -> Path:
    """Store the audit, replacing any earlier one of the same simulator on the same subject."""
    path = store.simulators / f"{digest(audit.name, audit.kind, audit.subject)}.json"
    write_document(path, audit)
    return path


def simulator_audits(store: Store) -> list[SimulatorAudit]:
    """Every stored simulator audit, with those of real data first."""
    audits = [read_document(path, SimulatorAudit) for path in store.simulators.glob("[!.]*.json")]
    return sorted(audits, key=lambda audit: (audit.simulated, audit.name, audit.subject))
