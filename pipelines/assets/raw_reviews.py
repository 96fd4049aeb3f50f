"""The asset that loads files and pulls from the stores."""

import datetime as dt
import functools
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field

from pipelines.assets.evaluation import GROUP, explained
from pipelines.assets.metadata import ROWS
from pipelines.assets.partitions import audiences
from pipelines.config.input import ReadOptions
from pipelines.config.loading import read_options
from pipelines.errors import HindcastError, InputError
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
from pipelines.reviews.ingestion.pulling import Pull, pull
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


@dg.asset(partitions_def=audiences, group_name=GROUP)
def raw_reviews(
    context: dg.AssetExecutionContext,
    config: IngestConfig,
    home: HomeResource,
    files: dg.ResourceParam[ExportFiles],
    app_store_connect: AppStoreConnect,
    google_play: GooglePlay,
    apple_feed: AppleFeed,
) -> dg.MaterializeResult[None]:
    """One row per version of a review, merged from every file and pull so far. With neither, it only counts them."""
    audience, now = context.partition_key, dt.datetime.now(dt.UTC)
    metadata: dict[str, Any] = {}
    failures: list[HindcastError] = []
    with explained():
        settings = home.settings()
        if config.paths:
            refuse_borrower(audience, settings)
            flags = read_options({name: getattr(config, name) for name in ReadOptions.model_fields})
            delivery = files.read([Path(path) for path in config.paths], settings.input, flags, now)
            delivery = delivery.of_apps(config.apps) if config.apps else delivery
            receipt = ingest(
                home.store,
                audience,
                delivery,
                named=config.named,
                simulated=config.simulated,
                now=now,
            )
            metadata |= receipt.model_dump(mode="json")
        if config.inbox:
            loaded, errors = Inbox(home.folder, settings, audience).load(now)
            metadata |= loaded.model_dump(mode="json") if loaded else {}
            failures += map(InputError, errors)
        if config.pull:
            pulls = _pull(
                audience, config, home, [app_store_connect, google_play, apple_feed], failures
            )
            metadata["pulls"] = [each.model_dump(mode="json") for each in pulls]
        if failures:  # What could be loaded has been.
            raise type(failures[0])(" ".join(map(str, failures)))
        if (config.pull or config.inbox) and audience not in home.store.audiences():
            metadata |= Holdings(total=0, first=None, last=None, ratings={}).model_dump()
        elif config.pull or "total" not in metadata:
            scope = None if config.pull or config.inbox else settings.scope(audience)
            metadata |= holdings_of(
                current_corpus(home.store.for_audience(audience), scope).versions
            ).model_dump(mode="json")
    return dg.MaterializeResult(metadata={ROWS: metadata["total"], **metadata})


def _pull(
    audience: str,
    config: IngestConfig,
    home: HomeResource,
    connectors: list[StoreConnector],
    failures: list[HindcastError],
) -> list[Pull]:
    """A store that fails joins the failures, and does not keep the others from being asked."""
    settings, pulls = home.settings(), []
    if not (
        sources := [
            each
            for each in settings.sources
            if each.audience == audience and config.source in (None, each.name)
        ]
    ):
        raise InputError(
            f"No such source is set for {audience}; add a [[sources]] section to hindcast.toml."
        )
    for source in sources:
        connector = next(each for each in connectors if each.store == source.store)
        fetch = functools.partial(connector.fetch, settings=settings.pull)
        try:
            now, nightly = (
                dt.datetime.now(dt.UTC),
                config.inbox,
            )  # Only the night also loads the inbox.
            pulls.append(
                pull(home.store, source, fetch, full=config.full, nightly=nightly, now=now)
            )
        except HindcastError as error:
            # A store that is down has refused nothing, so it is no `RefusalError` here.
            kind = InputError if isinstance(error, InputError) else HindcastError
            failures.append(kind(f"{source.name}: {str(error).removeprefix(f'{source.name}: ')}"))
    return pulls
