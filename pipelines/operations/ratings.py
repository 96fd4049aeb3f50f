"""Finding the audiences that have ratings which no label audit has used yet."""

import datetime as dt

from pipelines.audits.labels.archive import newest_audits
from pipelines.audits.labels.filled_sheets import deliveries_of, find_new_sheets
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.reviews.audiences import all_audiences
from pipelines.store.store import Store


def unaudited_ratings(home: Home, settings: Settings, now: dt.datetime) -> dict[str, str]:
    """For each audience with new ratings, a signature that changes whenever its ratings do."""
    store = Store(home.store)
    settled_before = now - dt.timedelta(seconds=settings.inbox.settle_seconds)
    signatures = {}
    for audience in all_audiences(store, settings):
        audience_store = store.for_audience(audience)
        new_files = find_new_sheets(audience_store, home.ratings / audience, settled_before)
        deliveries = deliveries_of(audience_store)
        audits = [audit for audit in newest_audits(audience_store) if not audit.model]
        audited_count = max((audit.deliveries for audit in audits), default=0)
        has_new_answers = any(delivery.answers for delivery in deliveries[audited_count:])
        if new_files or has_new_answers:
            signatures[audience] = f"{len(deliveries)} {sorted(new_files.values())}"
    return signatures
