"""`hindcast pull`, from the settings to the store, against stand-ins on loopback."""

import datetime as dt
import json

import polars as pl
import pytest

from pipelines.reviews.corpus import current_corpus
from tests.builders import save
from tests.evaluation.test_validations import spoil_batches, with_first
from tests.reviews.connectors.loopback import HTML
from tests.reviews.connectors.stores import NICKNAME, AppleFeed, AppStoreConnect, GooglePlay, invented_reviews, pem

HOUR = dt.timedelta(hours=1)


@pytest.fixture
def configure(home, monkeypatch):
    def configure(*stores):
        save("[pull]\nlongest_wait = 0\n" + "".join(store.toml() for store in stores), home.settings)
        for name, value in (pair for store in stores for pair in store.environ.items()):
            monkeypatch.setenv(name, value)

    return configure


def counts(done):
    return [each["ingest"] and (each["ingest"]["added"], each["ingest"]["total"]) for each in done.documents]


def everything_in(home):
    files = [path for path in home.root.rglob("*") if path.is_file()]
    tables = [repr(pl.read_parquet(path).rows()) for path in files if path.suffix == ".parquet"]
    return "".join([*tables, *(path.read_bytes().decode("latin-1") for path in files)])


@pytest.mark.slow
def test_three_stores_fill_one_audience_and_leave_no_secret_or_name(hindcast, home, store, configure):
    apples = invented_reviews(30)
    renumbered = [review | {"id": str(9000 + n)} for n, review in enumerate(apples)]
    with AppStoreConnect(apples) as connect, AppleFeed(renumbered) as feed, GooglePlay(invented_reviews(20)) as play:
        configure(connect, feed, play)
        done = hindcast("pull", "--json", "--verbose")
        assert (done.status, counts(done)) == (0, [(30, 30), (0, 30), (20, 50)])
        assert counts(hindcast("pull", "--json")) == [(0, 50)] * 3
        tokens = [request.token for server in (connect, play) for request in server.requests]
        secrets = [pem(key).splitlines()[1] for key in (connect.key, play.tokens.key)]
    platforms = current_corpus(store.for_audience("my-app")).versions["platform"].value_counts().sort("platform").rows()
    assert platforms == [("android", 20), ("ios", 30)]
    seen = everything_in(home) + done.out + done.err
    assert "Nap 3 ok" in seen
    assert [secret for secret in (*tokens, *secrets, NICKNAME) if secret in seen] == []


@pytest.mark.slow
def test_a_pull_asks_only_for_what_is_new_and_finds_late_reviews(hindcast, configure):
    with AppStoreConnect(invented_reviews(60, step=24 * HOUR)) as connect:
        connect.page_size = 10
        configure(connect)
        assert "60 added" in hindcast("pull").out
        connect.reviews += invented_reviews(1, connect.reviews[3]["time"] - HOUR, prefix="late")
        connect.reviews += invented_reviews(1, connect.reviews[40]["time"] - HOUR, prefix="very-late")
        asked = len(connect.requests)
        assert counts(hindcast("pull", "--json")) == [(1, 61)]
        assert len(connect.requests) == asked + 1
        assert counts(hindcast("pull", "--json", "--full")) == [(1, 62)]
        hindcast("undo", "1")
        assert counts(hindcast("pull", "--json"))[0][1] == 62


@pytest.mark.slow
def test_an_empty_short_or_failed_reply_removes_nothing_and_stops_no_other_source(hindcast, store, configure):
    with AppStoreConnect(invented_reviews(25)) as connect, GooglePlay() as play:
        connect.page_size = 10
        configure(connect, play)
        connect.fail(HTML, times=99, after=1)
        play.reviews = invented_reviews(5)
        done = hindcast("pull", "--json")
        assert (done.status, counts(done)) == (1, [None, (5, 5)])
        assert done.last_words == done.documents[0]["error"]
        assert done.last_words.startswith("app-store-connect 123456789: ")

        configure(play)
        before = json.loads(store.for_audience("my-app").catalogue.read_bytes())
        for left in (2, 0):
            play.reviews = play.reviews[:left]
            assert hindcast("pull").status == 0
            assert json.loads(store.for_audience("my-app").catalogue.read_bytes()) == before | {
                "last_action": "empty ingest"
            }


def test_a_first_pull_that_finds_nothing_makes_no_audience(hindcast, store, configure):
    with GooglePlay() as play:
        configure(play)
        done = hindcast("pull")
    assert (done.status, store.audiences()) == (0, [])
    assert "my-app: no reviews" in done.out


@pytest.mark.slow
def test_a_key_file_lies_beside_the_settings_and_a_pasted_key_is_never_repeated(hindcast, home):
    with AppStoreConnect(invented_reviews(3)) as connect:
        ids = {"key_id": connect.key_id, "issuer_id": connect.issuer_id}
        save(connect.key_text, "settings/keys/apple.p8")
        config = save(connect.toml(key_file="keys/apple.p8", **ids), "settings/hindcast.toml")
        assert counts(hindcast("pull", "--json", "--config", config)) == [(3, 3)]
        for mistake in ({"key_file": connect.key_text}, {"key_file": connect.key_text, "country": "us"}):
            done = hindcast("pull", "--verbose", "--config", save(connect.toml(**mistake, **ids), config))
            assert done.status == 2
            assert connect.key_text.splitlines()[1][:24] not in done.out + done.err + everything_in(home)


def test_a_pulled_batch_is_validated_before_it_is_stored(hindcast, store, configure, monkeypatch):
    spoil_batches(monkeypatch, with_first("rating", 6))
    with AppleFeed(invented_reviews(30)) as feed:
        configure(feed)
        done = hindcast("pull")
    assert (done.status, store.audiences()) == (1, [])
    assert "The rating 6 is not on the audience's scale" in done.err
