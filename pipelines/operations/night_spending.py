"""What a night has spent on a language model, where its dates are Dagster runs in processes of their own."""

import contextlib

from pipelines.errors import DamageError
from pipelines.method.llm.meter import Meter, charged
from pipelines.store.files import Document, read_document, write_document
from pipelines.store.store import AudienceStore


class NightMeters(Document):
    night: str
    earlier_lines: dict[str, dict[str, int]]
    """By audience and purpose, for each meter that the night has used: how many of its lines are from before."""


def spent_by_night(night: str, audience_store: AudienceStore, purpose: str) -> float:
    """So far, on all audiences. From now on it includes this purpose's calls, even if their run is killed."""
    store = audience_store.store
    path = store.root / "night-meters.json"
    with store.lock("nights"):
        meters = NightMeters(night=night, earlier_lines={})
        with contextlib.suppress(DamageError):  # There is none before the first night.
            if (stored := read_document(path, NightMeters)).night == night:
                meters = stored
        meters.earlier_lines.setdefault(audience_store.audience, {}).setdefault(
            purpose, len(Meter(audience_store, purpose).lines())
        )
        write_document(path, meters)
    return sum(
        charged(Meter(store.for_audience(audience), used).lines()[earlier:])
        for audience, purposes in meters.earlier_lines.items()
        for used, earlier in purposes.items()
    )
