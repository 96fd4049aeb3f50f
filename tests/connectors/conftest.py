import pytest

from tests.connectors.pulling import NOW, Clock
from tests.connectors.stores import AppleFeed, AppStoreConnect, GooglePlay, invented_reviews


@pytest.fixture
def clock():
    return Clock()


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
def keyed(request):
    return request.getfixturevalue(request.param)
