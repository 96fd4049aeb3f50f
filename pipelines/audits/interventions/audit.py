"""The stored result of the interventions on an audience. It holds none of the reviews' words."""

import datetime as dt
from pathlib import Path
from typing import Literal

from pipelines.audits.figures import Probe
from pipelines.store.files import Document, digest, read_document, write_document
from pipelines.store.store import AudienceStore


class Interventions(Document):
    schema_version: Literal[1] = 1
    audience: str
    as_of: dt.date
    measured_at: dt.datetime
    simulated: bool
    experiment: bool
    """Whether the engine was not the configured one. Then it is not published."""
    engine: str
    model: str | None
    mode: str | None
    reviews: int
    personas: int
    questions: int
    probes: list[Probe]


def save_interventions(audience_store: AudienceStore, audit: Interventions) -> Path:
    """The newest for each engine, model and mode."""
    path = (
        audience_store.interventions
        / f"{digest(audit.engine, audit.model or '', audit.mode or '')}.json"
    )
    write_document(path, audit)
    return path


def stored_interventions(audience_store: AudienceStore) -> list[Interventions]:
    found = (
        read_document(path, Interventions)
        for path in audience_store.interventions.glob("[!.]*.json")
    )
    return sorted(found, key=lambda each: (each.model or "", each.mode or ""))
