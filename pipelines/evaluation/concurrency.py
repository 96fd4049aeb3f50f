"""How many dates of a run are computed at once, in threads."""

from collections.abc import Iterable

from pipelines.config.settings import Settings
from pipelines.processes import spare_cores
from pipelines.reviews.corpus import source_of
from pipelines.store.store import Store

MOST_DATES_AT_ONCE = 4
"""More than two cores can use, since a date often waits for a check or for the disk."""

_LARGE_BYTES = 32 * 2**20
"""About 300,000 reviews. Each date holds their labels in memory, so then two are enough."""


def dates_at_once(store: Store, settings: Settings, audiences: Iterable[str]) -> int:
    """The number of threads, or 0 if the dates must be taken in turn."""
    # One budget covers all of a language model's dates, so each must know what the last cost.
    if settings.personas.engine == "llm" or not spare_cores():
        return 0
    for audience in audiences:
        source = source_of(store.for_audience(audience), settings.scope(audience))
        if sum(path.stat().st_size for path in source.batches.glob("*.parquet")) > _LARGE_BYTES:
            return 2
    return MOST_DATES_AT_ONCE
