"""Pulls from a fake store on a clock that only pretends to wait."""

import datetime as dt

from pipelines.reviews.connectors import app_store_connect, apple_feed, google_play
from pipelines.reviews.connectors.client import Client, RetryLimits
from pipelines.reviews.connectors.replies import as_list

NOW = dt.datetime(2025, 7, 14, 12, tzinfo=dt.UTC)
CONNECTORS = {"app-store-connect": app_store_connect, "google-play": google_play, "apple-feed": apple_feed}


class Clock:
    def __init__(self):
        self.slept = []

    def now(self):
        return NOW.timestamp() + sum(self.slept)

    def client(self, **limits):
        return Client(RetryLimits(**limits), sleep=self.slept.append, now=self.now)

    def pull(self, store, since=None, *, client=None, environ=None, **settings):
        environ = store.environ if environ is None else environ
        return CONNECTORS[store.store].fetch(store.source(**settings), since, client or self.client(), environ)


def review_ids(fetched):
    found = []
    for page in fetched.pages:
        found += [review["id"] for review in page.get("data", [])]
        found += [review["reviewId"] for review in page.get("reviews", [])]
        found += [entry["id"]["label"] for entry in as_list(page.get("feed", {}).get("entry"))]
    return found


def first_ids(count):
    return [f"r{n}" for n in range(count)]
