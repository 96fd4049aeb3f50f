"""The asset that loads reviews: from files, from the inbox, or from the app stores."""

import datetime as dt
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import dagster as dg
from pydantic import Field

from pipelines.assets.evaluation import GROUP, check_spec
from pipelines.assets.failures import as_dagster_failure
from pipelines.assets.metadata import ROWS, Metadata, check_metadata
from pipelines.assets.partitions import audiences
from pipelines.config.input import ReadOptions
from pipelines.config.loading import read_options
from pipelines.errors import HindcastError, InputError
from pipelines.evaluation.checks.raw_reviews import BatchChecker, reviews_are_well_formed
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
from pipelines.reviews.audiences import refuse_borrower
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


@dg.asset(
    partitions_def=audiences,
    group_name=GROUP,
    check_specs=[check_spec("raw_reviews", reviews_are_well_formed, audiences, blocking=False)],
)
def raw_reviews(
    context: dg.AssetExecutionContext,
    config: IngestConfig,
    home: HomeResource,
    files: dg.ResourceParam[ExportFiles],
    app_store_connect: AppStoreConnect,
    google_play: GooglePlay,
    apple_feed: AppleFeed,
) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    """One row per version of a review, merged from every file and pull so far."""
    with as_dagster_failure():
        audience = context.partition_key
        checker = BatchChecker(home.store.for_audience(audience))
        loader = _Loader(audience, config, home, checker)
        try:
            metadata = loader.load(files, [app_store_connect, google_play, apple_feed])
        except HindcastError:
            if checker.result:
                yield _as_check_result(checker.result)
            raise
    yield dg.MaterializeResult(metadata={ROWS: metadata["total"], **metadata})
    nothing_new = CheckResult(passed=True, message="Not testable: there were no new reviews.")
    yield _as_check_result(checker.result or nothing_new)


def _as_check_result(result: CheckResult) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        passed=result.passed, description=result.message, metadata=check_metadata(result)
    )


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
