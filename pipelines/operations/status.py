"""What a home holds, and what in it needs attention. Reading it all is also a check for damage."""

import datetime as dt

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.evaluation.step_records import read_step_record
from pipelines.method.llm.meter import Usage, metered
from pipelines.operations import inbox
from pipelines.operations.missed import Missed, missed_dates
from pipelines.operations.staleness import Stale, stale_partitions
from pipelines.publishing.history import history_of
from pipelines.publishing.privacy import unexplained_privacy, unknown_experiments
from pipelines.publishing.report import audience_report
from pipelines.publishing.site import is_current
from pipelines.reviews.audiences import all_audiences, unmatched
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.ingestion.receipt import Holdings, holdings_of
from pipelines.reviews.warnings import data_warnings
from pipelines.scoring.run import RunBrief
from pipelines.store.files import Document
from pipelines.store.store import AudienceStore, Store


class Refused(Document):
    as_of: dt.date
    reason: str


class AudienceStatus(Document):
    audience: str
    error: str | None = None
    """A damaged file. The rest is then unknown."""
    reviews: Holdings | None = None
    run: RunBrief | None = None
    reason: str | None = None
    """Why there is no run, or none for a newer date that was tried."""
    old: bool | None = None
    scored_dates: int | None = None
    stale: list[Stale] | None = None
    missed: list[Missed] | None = None
    refused: list[Refused] | None = None
    warnings: list[str] | None = None
    usage: Usage | None = None


class Status(Document):
    home: str
    simulated: bool
    site_is_current: bool | None
    audiences: list[AudienceStatus]
    inbox: list[str]
    settings: list[str]


def status_of(home: Home, settings: Settings, only: str | None, now: dt.datetime) -> Status:
    store, audiences = Store(home.store), []
    for name in [only] if only else all_audiences(store, settings):
        try:
            audiences.append(_audience(store.for_audience(name), settings, now))
        except InputError as error:
            audiences.append(AudienceStatus(audience=name, error=str(error)))
    boxes = [
        inbox.Inbox(home, settings, name) for name in inbox.folders(home) if only in (None, name)
    ]
    return Status(
        home=str(home.root),
        simulated=store.manifest.simulated,
        site_is_current=None
        if any(each.error for each in audiences)
        else is_current(home, settings, now),
        audiences=audiences,
        inbox=[*(problem for box in boxes for problem in _problems(box, now)), *inbox.strays(home)],
        settings=[
            *unmatched(store, settings),
            *unexplained_privacy(store, settings),
            *unknown_experiments(store, settings),
        ],
    )


def _problems(box: inbox.Inbox, now: dt.datetime) -> list[str]:
    try:
        return [
            *box.refused(),
            *(
                f"{path} is waiting for `hindcast ui` or `hindcast nightly`."
                for path in box.waiting(now)
            ),
        ]
    except InputError as error:
        return [str(error)]


def _audience(
    audience_store: AudienceStore, settings: Settings, now: dt.datetime
) -> AudienceStatus:
    corpus, history = (
        current_corpus(audience_store, settings.scope(audience_store.audience)),
        history_of(audience_store, afresh=True),
    )
    held, report = holdings_of(corpus.versions), audience_report(history, settings.report, now)
    if (
        held.last
    ):  # As of the latest date that was tried, by which a feed that has died looks stopped.
        days = [
            held.last.date(),
            *(each.as_of for each in (history.newest, history.shortage) if each),
        ]
        warnings = data_warnings(corpus.versions, corpus.catalogue.scale, max(days))
    else:
        warnings = (
            f"No review has the platform, country and language that audiences.{audience_store.audience} asks for.",
        )
    # The run's own warnings on the reviews are as of its date, and these stand in for them.
    of_run = (
        [each for each in report.run.warnings if not each.startswith("Reviews ")]
        if report.run
        else []
    )
    return AudienceStatus(
        audience=audience_store.audience,
        reviews=held,
        run=report.run,
        reason=report.reason,
        old=report.stale,
        scored_dates=len(history.points),
        stale=stale_partitions(audience_store.store, audience_store.audience, settings),
        missed=missed_dates(audience_store, settings.nightly, now),
        refused=_refused(audience_store),
        warnings=[*warnings, *of_run],
        usage=Usage.of(line for lines in metered(audience_store).values() for line in lines),
    )


def _refused(audience_store: AudienceStore) -> list[Refused]:
    pointers = {
        path: read_step_record(path)
        for path in sorted(audience_store.steps.glob("????-??-??/*.json"), reverse=True)
    }
    return [
        Refused(as_of=dt.date.fromisoformat(path.parent.name), reason=entry.result)
        for path, entry in pointers.items()
        if entry.status == "refused"
    ]
