"""Where reviews come from: files and the app stores.

The stores' keys stay in the environment, since the Dagster UI shows a resource's settings.
"""

import datetime as dt
import os
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import dagster as dg
from pydantic import Field

from pipelines.config.input import InputSettings, ReadOptions
from pipelines.config.sources import PullSettings, Source, StoreName
from pipelines.reviews.connectors.fetched import Fetched
from pipelines.reviews.readers.export import Delivery
from pipelines.reviews.readers.read_files import read_files


class ExportFiles:
    """Reads export files, unless they have been read already."""

    def __init__(self) -> None:
        self.already_read: list[Delivery] = []
        """A workflow reads the files first to find their audiences, and leaves the result here."""

    def read(
        self, paths: Sequence[Path], settings: InputSettings, flags: ReadOptions, now: dt.datetime
    ) -> Delivery:
        if self.already_read:
            return self.already_read.pop()
        return read_files(paths, settings, flags, now)


class StoreConnector(dg.ConfigurableResource[None]):
    """Fetches reviews from the app store that a subclass names."""

    store: ClassVar[StoreName]

    timeout: float | None = Field(
        default=None, description="Seconds for one request, in place of pull.timeout."
    )
    longest_wait: float | None = Field(
        default=None, description="Seconds, in place of pull.longest_wait."
    )

    def fetch(self, source: Source, since: dt.datetime | None, settings: PullSettings) -> Fetched:
        # Importing the HTTP and signing libraries would slow every run that pulls nothing.
        from pipelines.reviews.connectors.client import Client, RetryLimits
        from pipelines.reviews.connectors.registry import CONNECTORS

        wait = settings.longest_wait if self.longest_wait is None else self.longest_wait
        client = Client(RetryLimits(self.timeout or settings.timeout, wait))
        return CONNECTORS[self.store](source, since, client, os.environ)


class AppStoreConnect(StoreConnector):
    """App Store Connect's customer reviews, with a token signed by an API key."""

    store = "app-store-connect"


class GooglePlay(StoreConnector):
    """The Google Play Developer API's last week of reviews, as a service account."""

    store = "google-play"


class AppleFeed(StoreConnector):
    """Apple's public feed of a country's newest reviews, which needs no key."""

    store = "apple-feed"
