"""Which audiences have ratings that no audit has seen."""

import datetime as dt

from pipelines.audits.labels.archive import newest_audits
from pipelines.audits.labels.returns import deliveries_of, waiting
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.reviews.audiences import all_audiences
from pipelines.store.store import Store


def unaudited(home: Home, settings: Settings, now: dt.datetime) -> dict[str, str]:
    """By audience, something that changes with its ratings."""
    store, settled = Store(home.store), now - dt.timedelta(seconds=settings.inbox.settle_seconds)
    found = {}
    for audience_store in map(store.for_audience, all_audiences(store, settings)):
        files, loaded = (
            waiting(audience_store, home.ratings / audience_store.audience, settled),
            deliveries_of(audience_store),
        )
        seen = max(
            (audit.deliveries for audit in newest_audits(audience_store) if not audit.model),
            default=0,
        )
        if files or any(delivery.answers for delivery in loaded[seen:]):
            found[audience_store.audience] = f"{len(loaded)} {sorted(files.values())}"
    return found
