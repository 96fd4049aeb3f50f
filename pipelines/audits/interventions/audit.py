"""The stored result of the interventions on an audience. It holds no review's words."""

import datetime as dt
from pathlib import Path
from typing import Literal

from pipelines.audits.figures import Probe
from pipelines.store.files import Document, digest, read_document, write_document
from pipelines.store.store import AudienceStore


class Interventions(Document):
    """The probes' results for one audience and engine."""

    schema_version: Literal[1] = 1
    audience: str
    as_of: dt.date
    measured_at: dt.datetime
    simulated: bool
    experiment: bool
    """Whether the engine differs from the configured one. If so, the audit is not published."""
    engine: str
    model: str | None
    mode: str | None
    reviews: int
    personas: int
    questions: int
    probes: list[Probe]


def save_interventions(audience_store: AudienceStore, audit: Interventions) -> Path:
    """Store the audit, replacing any earlier one of the same engine, model and mode."""
    name = digest(audit.engine, audit.model or "", audit.mode or "")
    path = audience_store.interventions / f"{name}.json"
    write_document(path, audit)
    return path


def stored_interventions(audience_store: AudienceStore) -> list[Interventions]:
    paths = audience_store.interventions.glob("[!.]*.json")
    audits = [read_document(path, Interventions) for path in paths]
    return sorted(audits, key=lambda audit: (audit.model or "", audit.mode or ""))
