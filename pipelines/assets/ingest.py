"""The op that loads reviews: from files, from the inbox, or from the app stores."""

import contextlib
import datetime as dt
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import dagster as dg
from pydantic import Field

from pipelines.assets.failures import IN_MEMORY, as_dagster_failure, with_notes_for_ui
from pipelines.assets.metadata import ROWS, Metadata
from pipelines.assets.raw_reviews import audience_check, raw_reviews
from pipelines.assets.review_metadata import review_metadata
from pipelines.assets.site_links import SiteLinks
from pipelines.assets.stale_marks import recorded_dates
from pipelines.assets.step_events import Event
from pipelines.config.input import ReadOptions
from pipelines.config.loading import read_options
from pipelines.errors import HindcastError, InputError
from pipelines.evaluation.checks.raw_reviews import BatchChecker
from pipelines.evaluation.checks.suite import CheckResult
from pipelines.operations.inbox import Inbox
from pipelines.resources.home import HomeResource
from pipelines.resources.sources import (
    AppleFeed,
    AppStoreConnect,
    ExportFiles,
    GooglePlay,
    StoreConnector,
)
from pipelines.reviews.audiences import audiences_sharing, refuse_borrower
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.ingestion.ingest import ingest
from pipelines.reviews.ingestion.pulling import pull
from pipelines.reviews.ingestion.receipt import Holdings, holdings_of


class IngestConfig(dg.Config):
    paths: list[str] = Field(default=[], description="Review exports, or folders of them.")
    map: dict[str, str] = Field(
        default={}, description="The files' column for a field, such as text: Kommentar."
    )
    platform: str | None = Field(default=None, description="For files that show none.")
    timezone: str | None = Field(
        default=None, description="The zone of times that name none, such as Europe/London."
    )
    date_order: str | None = Field(
        default=None, description="dmy, mdy or ymd, for dates such as 02/05/25."
    )
    encoding: str | None = Field(
        default=None, description="For files that are not Unicode, such as cp1250."
    )
    scale: str | None = Field(default=None, description="The ratings' range, such as 0-10.")
    apps: list[str] = Field(
        default=[], description="Take only these apps' rows; an empty name is rows with none."
    )
    named: bool = Field(
        default=True, description="False refuses a new audience that repeats another's reviews."
    )
    simulated: bool = Field(default=False, description="Whether these reviews are invented.")
    inbox: bool = Field(
        default=False, description="Load the new files in the audience's inbox folder."
    )
    pull: bool = Field(default=False, description="Ask the audience's [[sources]] for new reviews.")
    source: str | None = Field(
        default=None, description="Pull only this one, such as google-play com.example.app."
    )
    full: bool = Field(
        default=False, description="Pull all that a store has, and not only what is new."
    )


@dg.op(name="raw_reviews", out=dg.Out(dict, io_manager_key=IN_MEMORY))
def load_reviews(
    context: dg.OpExecutionContext,
    config: IngestConfig,
    home: HomeResource,
    files: dg.ResourceParam[ExportFiles],
    app_store_connect: AppStoreConnect,
    google_play: GooglePlay,
    apple_feed: AppleFeed,
) -> Iterator[Event | dg.Output[Metadata]]:
    """Load one audience's reviews, and mark the scored dates that they make stale."""
    with as_dagster_failure():
        if not context.has_partition_key:
            raise InputError("This run has no partition; choose an audience, or add a new one.")
        audience = context.partition_key
        checker = BatchChecker(home.store.for_audience(audience))
        loader = _Loader(audience, config, home, checker)
        try:
            metadata = loader.load(files, [app_store_connect, google_play, apple_feed])
        except HindcastError:
            if checker.result:
                yield audience_check(context.instance, audience, checker.result)
            raise
        stored = _describe_stored(home, audience) if metadata["total"] else {ROWS: 0}
    shown = {**stored, **with_notes_for_ui(metadata)}
    yield dg.AssetMaterialization(raw_reviews.key, metadata=shown, partition=audience)
    nothing_new = CheckResult(passed=True, message="Not testable: there were no new reviews.")
    yield audience_check(context.instance, audience, checker.result or nothing_new)
    yield from _new_versions(context.instance, home, audience)
    yield dg.Output(metadata)


def _describe_stored(home: HomeResource, audience: str) -> Metadata:
    """A link to the audience's page, and totals of its reviews or of those that it borrows."""
    settings, audience_store = home.settings(), home.store.for_audience(audience)
    scope = None if audience_store.has_reviews else settings.scope(audience)
    versions = current_corpus(audience_store, scope).versions
    return SiteLinks(home.folder, settings).audience_page(audience) | review_metadata(versions)


def _new_versions(instance: dg.DagsterInstance, home: HomeResource, app: str) -> Iterator[Event]:
    """The new data versions of the scored dates, in each audience that reads these reviews."""
    # The reviews are stored by now. What goes wrong here is left to the sensor `mark_stale_dates`.
    with contextlib.suppress(InputError):
        settings = home.settings()
        for audience in audiences_sharing(app, settings):
            for date in recorded_dates(instance, home.store, audience, settings):
                observations = date.new_observations()
                if not observations:
                    break  # A date's reviews include those of every earlier date.
                yield from observations


@dataclass
class _Loader:
    """Loads one audience from each place that the configuration names."""

    audience: str
    config: IngestConfig
    home: HomeResource
    checker: BatchChecker
    failures: list[HindcastError] = field(default_factory=list)
    """The inbox files and the stores that failed. They stop no other from being loaded."""

    def load(self, files: ExportFiles, connectors: Sequence[StoreConnector]) -> Metadata:
        """Return the asset's metadata. With nothing to load, it counts the stored reviews."""
        metadata: Metadata = {}
        if self.config.paths:
            metadata |= self._load_files(files)
        if self.config.inbox:
            metadata |= self._load_inbox()
        if self.config.pull:
            metadata["pulls"] = self._pull(connectors)
        if self.failures:
            raise type(self.failures[0])(" ".join(str(failure) for failure in self.failures))
        if self.config.pull or "total" not in metadata:
            metadata |= self._count_stored().model_dump(mode="json")
        return metadata

    def _load_files(self, files: ExportFiles) -> Metadata:
        config, settings = self.config, self.home.settings()
        now = dt.datetime.now(dt.UTC)
        refuse_borrower(self.audience, settings)
        options = read_options({name: getattr(config, name) for name in ReadOptions.model_fields})
        delivery = files.read([Path(path) for path in config.paths], settings.input, options, now)
        if config.apps:
            delivery = delivery.of_apps(config.apps)
        receipt = ingest(
            self.home.store,
            self.audience,
            delivery,
            named=config.named,
            simulated=config.simulated,
            check=self.checker,
            now=now,
        )
        return receipt.model_dump(mode="json")

    def _load_inbox(self) -> Metadata:
        inbox = Inbox(self.home.folder, self.home.settings(), self.audience, self.checker)
        receipt, errors = inbox.load(dt.datetime.now(dt.UTC))
        self.failures.extend(InputError(error) for error in errors)
        return receipt.model_dump(mode="json") if receipt else {}

    def _pull(self, connectors: Sequence[StoreConnector]) -> list[Metadata]:
        settings = self.home.settings()
        sources = [
            source
            for source in settings.sources
            if source.audience == self.audience and self.config.source in (None, source.name)
        ]
        if not sources:
            raise InputError(
                f"No such source is set for {self.audience}; "
                "add a [[sources]] section to hindcast.toml."
            )
        by_store = {connector.store: connector for connector in connectors}
        pulls = []
        for source in sources:
            try:
                pulled = pull(
                    self.home.store,
                    source,
                    functools.partial(by_store[source.store].fetch, settings=settings.pull),
                    full=self.config.full,
                    nightly=self.config.inbox,  # Only the night pulls and also loads the inbox.
                    check=self.checker,
                    now=dt.datetime.now(dt.UTC),
                )
                pulls.append(pulled.model_dump(mode="json"))
            except HindcastError as error:
                # A store that is down is a failure, and must not be reported as a refusal.
                kind = InputError if isinstance(error, InputError) else HindcastError
                prefix = f"{source.name}: "
                self.failures.append(kind(prefix + str(error).removeprefix(prefix)))
        return pulls

    def _count_stored(self) -> Holdings:
        store = self.home.store
        if not (self.config.pull or self.config.inbox):
            scope = self.home.settings().scope(self.audience)
            return holdings_of(current_corpus(store.for_audience(self.audience), scope).versions)
        if self.audience not in store.audiences():
            return Holdings(total=0, first=None, last=None, ratings={})
        return holdings_of(current_corpus(store.for_audience(self.audience)).versions)
