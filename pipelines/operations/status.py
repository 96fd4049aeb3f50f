"""What a home holds, and what in it needs attention. Reading it all also checks it for damage."""

import datetime as dt

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.evaluation.step_records import read_step_record
from pipelines.method.llm.meter import Usage, metered
from pipelines.operations.inbox import Inbox, inbox_folders, misplaced_file_warnings
from pipelines.operations.missed import MissedDate, missed_dates
from pipelines.operations.staleness import StaleDate, stale_dates
from pipelines.publishing.history import RunHistory, history_of
from pipelines.publishing.privacy import unexplained_privacy, unknown_experiments
from pipelines.publishing.report import audience_report
from pipelines.publishing.site import is_current
from pipelines.publishing.verdict_wording import labelled_verdict
from pipelines.reviews.audiences import all_audiences, unmatched_settings
from pipelines.reviews.corpus import Corpus, current_corpus
from pipelines.reviews.ingestion.receipt import Holdings, holdings_of
from pipelines.reviews.warnings import data_warnings
from pipelines.scoring.conclusion import conclude
from pipelines.scoring.run import RunBrief
from pipelines.store.files import Document
from pipelines.store.store import AudienceStore, Store


class RefusedDate(Document):
    """A date at which a check refused a step's result."""

    as_of: dt.date
    reason: str


class AudienceStatus(Document):
    audience: str
    error: str | None = None
    """The error from a damaged file. If there is one, every field below is None."""
    reviews: Holdings | None = None
    run: RunBrief | None = None
    verdict: str | None = None
    """The sentence that the audience's page leads with."""
    reason: str | None = None
    """Why there is no run, or why a date newer than the run could not be scored."""
    old: bool | None = None
    scored_dates: int | None = None
    stale: list[StaleDate] | None = None
    missed: list[MissedDate] | None = None
    refused: list[RefusedDate] | None = None
    warnings: list[str] | None = None
    usage: Usage | None = None


class HomeStatus(Document):
    home: str
    simulated: bool
    site_is_current: bool | None
    """None if an audience has a damaged file, which makes it impossible to tell."""
    audiences: list[AudienceStatus]
    inbox: list[str]
    """The problems with files in the inbox."""
    settings: list[str]
    """The settings that have no effect, or an effect that may not be intended."""


def read_status(
    home: Home, settings: Settings, audience: str | None, now: dt.datetime
) -> HomeStatus:
    """The status of one audience or, if `audience` is None, of them all."""
    store = Store(home.store)
    names = [audience] if audience else all_audiences(store, settings)
    statuses = []
    for name in names:
        try:
            statuses.append(_audience_status(store.for_audience(name), settings, now))
        except InputError as error:
            statuses.append(AudienceStatus(audience=name, error=str(error)))

    inbox_problems = []
    for name in inbox_folders(home):
        if audience in (None, name):
            inbox_problems += _inbox_problems(Inbox(home, settings, name), now)

    has_damage = any(status.error for status in statuses)
    return HomeStatus(
        home=str(home.root),
        simulated=store.manifest.simulated,
        site_is_current=None if has_damage else is_current(home, settings, now),
        audiences=statuses,
        inbox=[*inbox_problems, *misplaced_file_warnings(home)],
        settings=[
            *unmatched_settings(store, settings),
            *unexplained_privacy(store, settings),
            *unknown_experiments(store, settings),
        ],
    )


def _inbox_problems(inbox: Inbox, now: dt.datetime) -> list[str]:
    try:
        problems = list(inbox.refusals().values())
        for path in inbox.waiting_files(now):
            problems.append(f"{path} is waiting for `hindcast ui` or `hindcast nightly`.")
    except InputError as error:
        return [str(error)]
    return problems


def _audience_status(
    audience_store: AudienceStore, settings: Settings, now: dt.datetime
) -> AudienceStatus:
    audience = audience_store.audience
    corpus = current_corpus(audience_store, settings.scope(audience))
    history = history_of(audience_store, afresh=True)
    holdings = holdings_of(corpus.versions)
    report = audience_report(history, settings.report, now)

    warnings = _review_warnings(audience, corpus, holdings, history)
    if report.run:
        # The run's warnings about the reviews are as of its date. Those above replace them.
        warnings += [each for each in report.run.warnings if not each.startswith("Reviews ")]
    reason = report.reason
    if reason and report.status == "pending":
        reason += f" The next night scores it, or `hindcast run --audience {audience}` does so now."
    return AudienceStatus(
        audience=audience,
        reviews=holdings,
        run=report.run,
        verdict=labelled_verdict(conclude({audience: history.points})) if report.run else None,
        reason=reason,
        old=report.stale,
        scored_dates=len(history.points),
        stale=stale_dates(audience_store.store, audience, settings),
        missed=missed_dates(audience_store, settings.nightly, now),
        refused=_refused_dates(audience_store),
        warnings=warnings,
        usage=Usage.of(call for calls in metered(audience_store).values() for call in calls),
    )


def _review_warnings(
    audience: str, corpus: Corpus, holdings: Holdings, history: RunHistory
) -> list[str]:
    if holdings.last is None:
        return [
            f"No review has the platform, country and language that audiences.{audience} asks for."
        ]
    # Judge the reviews as of the latest date that was tried, so that a feed which has died shows.
    tried = [outcome.as_of for outcome in (history.newest, history.shortage) if outcome]
    as_of = max([holdings.last.date(), *tried])
    return list(data_warnings(corpus.versions, corpus.catalogue.scale, as_of))


def _refused_dates(audience_store: AudienceStore) -> list[RefusedDate]:
    refused = []
    for path in sorted(audience_store.steps.glob("????-??-??/*.json"), reverse=True):
        record = read_step_record(path)
        if record.status == "refused":
            as_of = dt.date.fromisoformat(path.parent.name)
            refused.append(RefusedDate(as_of=as_of, reason=record.result))
    return refused
