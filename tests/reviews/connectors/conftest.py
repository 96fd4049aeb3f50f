import datetime as dt

import pytest

from tests.reviews.connectors.pulling import NOW, Clock
from tests.reviews.connectors.stores import AppleFeed, AppStoreConnect, GooglePlay, invented_reviews


@pytest.fixture
def clock(monkeypatch):
    """A fake clock, which google-auth also uses when it signs."""
    clock = Clock()
    monkeypatch.setattr(
        "google.auth._helpers.utcnow", lambda: dt.datetime.fromtimestamp(clock.now(), dt.UTC).replace(tzinfo=None)
    )
    return clock


def _three_pages(kind, clock):
    with kind(invented_reviews(25, NOW), clock.now) as store:
        store.page_size = 10
        yield store


@pytest.fixture
def connect(clock):
    yield from _three_pages(AppStoreConnect, clock)


@pytest.fixture
def play(clock):
    yield from _three_pages(GooglePlay, clock)


@pytest.fixture
def feed(clock):
    yield from _three_pages(AppleFeed, clock)


@pytest.fixture(params=["connect", "play", "feed"])
def any_store(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["connect", "play"])
def store_with_key(request):
    return request.getfixturevalue(request.param)
