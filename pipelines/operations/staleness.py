"""Which stored outcomes no longer follow from the reviews and the settings."""

import datetime as dt
from typing import Literal

from pipelines.config.settings import Settings
from pipelines.scoring.archive import current_run_ids, dates_in, load_run
from pipelines.scoring.evaluation import Evaluation
from pipelines.store.files import Document
from pipelines.store.store import Store


class Stale(Document):
    as_of: dt.date
    changed: Literal["reviews", "settings"]


def stale_partitions(store: Store, audience: str, settings: Settings) -> list[Stale]:
    """Newest first. A date that was tried again and now has too few reviews is not stale: it keeps its old run."""
    shelf = store.shelf(audience)
    scored, stale = current_run_ids(shelf), []
    for day in sorted({*scored, *dates_in(shelf.insufficient)}, reverse=True):
        evaluation = Evaluation.of(store, audience, day, settings)
        if scored.get(day) == evaluation.run_id:
            continue
        last, now = evaluation.ledger.entry("scores"), (evaluation.method.digest, evaluation.reviews_digest)
        if last and last.status == "insufficient" and (last.method, last.reviews) == now:
            continue
        method = load_run(shelf, scored[day]).method_id if day in scored else last.method if last else now[0]
        stale.append(Stale(as_of=day, changed="reviews" if method == now[0] else "settings"))
    return stale
