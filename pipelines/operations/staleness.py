"""Which stored outcomes no longer follow from the reviews and the settings."""

import contextlib
import datetime as dt
from typing import Literal

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.publishing.site import published_report
from pipelines.reviews.corpus import current_corpus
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
        if day in scored and not (shelf.runs / f"{scored[day]}.json").exists():
            stale.append(Stale(as_of=day, changed="reviews"))  # `status` names the missing file and never shows this.
            continue
        if scored.get(day) == evaluation.run_id:
            continue
        last, now = evaluation.ledger.entry("scores"), (evaluation.method.digest, evaluation.reviews_digest)
        if last and last.status == "insufficient" and (last.method, last.reviews) == now:
            continue
        method = load_run(shelf, scored[day]).method_id if day in scored else last.method if last else now[0]
        stale.append(Stale(as_of=day, changed="reviews" if method == now[0] else "settings"))
    return stale


def grown_old(home: Home, settings: Settings, now: dt.datetime) -> list[str]:
    """A sentence for each audience whose published run is old or, sooner, whose reviews have stopped coming."""
    report, sentences = published_report(home), []
    settled = settings.nightly.settled_day(now)
    for each in report.audiences if report else []:
        if each.run and each.stale:
            sentences.append(f"The newest run of {each.audience} is as of {each.run.as_of}.")
        elif each.run:
            with contextlib.suppress(InputError):  # Its runs report that.
                corpus = current_corpus(Store(home.store).shelf(each.audience), settings.scope(each.audience))
                if (settled - corpus.newest_day).days > settings.report.stale_after_days:
                    sentences.append(f"The newest review of {each.audience} is from {corpus.newest_day}.")
    return sentences
