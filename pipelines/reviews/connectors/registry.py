"""Each store's connector, by its name in the settings."""

import datetime as dt
from collections.abc import Callable, Mapping

from pipelines.config.sources import Source, StoreName
from pipelines.reviews.connectors import app_store_connect, apple_feed, google_play
from pipelines.reviews.connectors.client import Client
from pipelines.reviews.connectors.fetched import Fetched

Connector = Callable[[Source, dt.datetime | None, Client, Mapping[str, str]], Fetched]
"""Takes a source, the time to fetch back to (None for everything), a client and the environment."""

CONNECTORS: dict[StoreName, Connector] = {
    "app-store-connect": app_store_connect.fetch,
    "google-play": google_play.fetch,
    "apple-feed": apple_feed.fetch,
}
