"""Adding up what one of the daemon's nights has spent on a language model.

Each date is a Dagster run in its own process, and they share one budget. So each run registers its
meter in a file, and reads the meters of the runs before it.
"""

from pathlib import Path

from pipelines.errors import DamageError
from pipelines.method.llm.meter import Meter, charged
from pipelines.store.files import Document, read_document, write_document
from pipelines.store.store import AudienceStore


class NightMeters(Document):
    """The meters that one night has used."""

    night: str
    earlier_lines: dict[str, dict[str, int]]
    """How many lines each meter had before the night used it, by audience and then by purpose."""


def spent_by_night(night: str, audience_store: AudienceStore, purpose: str) -> float:
    """Register a meter with the night, and return what the night has spent on all audiences.

    The meter is registered before its first call, so its calls count even if their run is killed.
    """
    store = audience_store.store
    path = store.root / "night-meters.json"
    with store.lock("nights"):
        meters = _read_meters(path, night)
        lines_by_purpose = meters.earlier_lines.setdefault(audience_store.audience, {})
        lines_by_purpose.setdefault(purpose, len(Meter(audience_store, purpose).lines()))
        write_document(path, meters)
    costs = []
    for audience, lines_by_purpose in meters.earlier_lines.items():
        for meter_purpose, earlier_lines in lines_by_purpose.items():
            calls = Meter(store.for_audience(audience), meter_purpose).lines()
            costs.append(charged(calls[earlier_lines:]))
    return sum(costs)


def _read_meters(path: Path, night: str) -> NightMeters:
    no_meters = NightMeters(night=night, earlier_lines={})
    try:
        stored = read_document(path, NightMeters)
    except DamageError:
        # The file does not exist before the first night.
        return no_meters
    return stored if stored.night == night else no_meters
