"""init, nightly, status, refresh and gc."""

import datetime as dt
import json
import re

import polars as pl
import pytest

from pipelines.config.loading import load_settings
from pipelines.config.settings import Settings
from pipelines.operations.staleness import grown_old
from pipelines.publishing.site import publish
from pipelines.reviews.corpus import open_corpus
from pipelines.scoring.archive import current_run_ids
from tests.builders import AS_OF, app_reviews, day, load, reviews, save
from tests.connectors.webhook import Webhook


def report(home):
    return json.loads((home.site / "accuracy/report.json").read_text(encoding="utf-8"))


def stale(hindcast):
    (status,) = hindcast("status", "--json").documents
    return {(each["audience"], it["as_of"], it["changed"]) for each in status["audiences"] for it in each["stale"]}


def test_init_writes_the_defaults_with_examples_that_load_and_never_overwrites(hindcast, home):
    assert hindcast("init").status == 0
    assert (load_settings(home), home.inbox.is_dir()) == (Settings(), True)
    save(re.sub(r"(?m)^# (?=\[|\w+ = )", "", home.settings.read_text()), home.settings)
    assert load_settings(home).method(audience="my-app-ios").scope.platform == ("ios",)
    assert "already there" in hindcast("init").last_words


@pytest.mark.slow
def test_a_night_from_cron_goes_on_past_each_failure_and_reports_it(hindcast, home, store):
    settled = dt.datetime.now(dt.UTC).date() - dt.timedelta(3)
    recent = app_reviews(800).with_columns(pl.col("created_at").str.head(10).str.to_date() + (settled - AS_OF))
    save(recent.write_csv(), home.inbox / "good/a.csv")
    save("created_at\n2025-01-01", home.inbox / "good/bad.csv")
    load(store, reviews((1, 1, 5, "a")), "broken"), load(store, reviews((1, 1, 5, "b")), "small")
    save("torn", next(store.shelf("broken").batches.iterdir()))
    with Webhook() as webhook:
        save(f"[inbox]\nsettle_seconds = 0\n[alerts]\nwebhook = '{webhook.url}'", home.settings)
        done = hindcast("nightly", "--json")
    assert [(run["audience"], run["as_of"], run["status"]) for run in done.documents] == [
        ("good", str(settled), "scored"),
        ("small", str(settled), "insufficient"),
    ]
    assert [(each["job"], each["audience"]) for each in webhook.alerts] == [
        ("ingest", "broken"),
        ("ingest", "good"),
        ("evaluate", "broken"),
    ]
    assert (done.status, report(home)["headline"]["stale"]) == (2, False)
    assert done.documents[0]["occasion"] == "night"


@pytest.mark.slow
def test_status_finds_the_stale_dates_refresh_redoes_just_those_and_gc_keeps_every_run(hindcast, home, store):
    narrowed = "[audiences.app-ios]\napp = 'app'\nplatform = 'ios'\ntest_days = 200\n"
    save(narrowed, home.settings)
    load(store, app_reviews(800))
    hindcast("backtest", "--audience", "app", "--as-of", AS_OF, "--every", 100, "--count", 2)
    (ios,) = hindcast("run", "--audience", "app-ios", "--as-of", AS_OF, "--json").documents
    assert ios["occasion"] == "backtest"
    assert (
        ios["holdout"]["train_reviews"] + ios["holdout"]["test_reviews"]
        == app_reviews(800).filter(platform="ios").height
    )
    assert "reviewers of app with platform ios" in (home.site / "accuracy/audiences/app-ios/index.html").read_text()
    assert "from another (app-ios)" in home.front_page.read_text()
    assert "Nothing is stale, and the site is up to date" in hindcast("status").out

    load(store, f"created_at,rating,platform\n{day(50)},1,android\n")
    assert stale(hindcast) == {("app", day(0), "reviews")}
    save(f"{narrowed}themes.patterns.refunds = 'refund'", home.settings)
    assert stale(hindcast) == {("app", day(0), "reviews"), ("app-ios", day(0), "settings")}
    assert f"{day(0)}, after changed settings" in hindcast("status").out
    redone = hindcast("refresh", "--json").documents
    assert ([(run["audience"], run["as_of"]) for run in redone], stale(hindcast)) == (
        [("app", day(0)), ("app-ios", day(0))],
        set(),
    )
    assert [member["run_id"] for member in report(home)["headline"]["members"]] == [run["run_id"] for run in redone]

    def kept():
        return {
            path: path.read_bytes() for folder in ("runs", "reviews") for path in store.root.glob(f"*/*/{folder}/*")
        }

    before = kept()
    assert hindcast("gc", "--json").documents[0]["bytes"] > 0
    assert (len(before), kept(), hindcast("gc", "--json").documents[0]["files"]) == (7, before, 0)
    for name, date in (("app", day(100)), ("app-ios", day(0))):  # Each step's current result is still there.
        for pointer in (store.shelf(name).steps / date).glob("*.json"):
            assert (store.shelf(name).work / json.loads(pointer.read_text())["result"]).exists()

    hindcast("undo", "1", "--audience", "app")
    assert (current_run_ids(store.shelf("app-ios")), report(home)["status"]) == ({}, "pending")


@pytest.mark.parametrize(
    ("pattern", "spoil"),
    [
        ("audiences/app/reviews/*.parquet", lambda path: save(path.read_bytes().replace(b"PAR1", b"PAR2", 1), path)),
        ("audiences/app/reviews.json", lambda path: path.unlink()),
        ("audiences/app/runs/*.json", lambda path: save(path.read_bytes()[:-9], path)),
        (
            "audiences/app/runs/*.json",
            lambda path: save(path.read_text().replace('"ceiling":1', '"ceiling":0', 1), path),
        ),
        ("audiences/app/scored/*.json", lambda path: save("", path)),
        ("store.json", lambda path: path.unlink()),
    ],
)
@pytest.mark.slow
def test_a_damaged_file_is_named_and_the_site_stands(hindcast, home, store, pattern, spoil):
    hindcast("run", save(reviews((40, 100, 5, "a"), (40, 1, 5, "a")).write_csv(), "app.csv"))
    before, (path,) = report(home)["headline"], store.root.glob(pattern)
    spoil(path)
    open_corpus.cache_clear()  # As in a new process.
    for command in ("status", "refresh"):
        done = hindcast(command)
        assert (done.status, f"{path} is missing or damaged" in done.last_words) == (2, True)
    assert report(home)["headline"] == before


@pytest.mark.slow
def test_a_deleted_run_is_made_again_and_a_run_with_no_checksum_opens(hindcast, store):
    (run,) = hindcast(
        "run", save(reviews((40, 100, 5, "a"), (40, 1, 5, "a")).write_csv(), "app.csv"), "--json"
    ).documents
    (path,) = store.shelf("app").runs.iterdir()
    path.unlink()
    assert "hindcast refresh" in hindcast("status").last_words
    assert hindcast("refresh", "--json").documents[0]["run_id"] == run["run_id"]
    save(run, path)
    assert hindcast("status").status == 0


def test_reviews_whose_catalogue_is_lost_are_never_replaced_or_collected(hindcast, store):
    load(store, reviews((1, 1, 5, "a")))
    store.shelf("app").catalogue.unlink()
    for command in (["status"], ["gc"], ["ingest", save("created_at,rating\n2025-01-01,5", "app.csv")]):
        assert "reviews.json is missing or damaged" in hindcast(*command).last_words
    assert len(list(store.shelf("app").batches.iterdir())) == 1


def test_a_feed_that_has_died_shows_in_the_status_and_is_old_before_its_run_is(hindcast, home, store):
    load(store, reviews(*((1, age, age % 5 + 1, "a") for age in range(30, 200))))
    hindcast("run", "--as-of", AS_OF)
    assert f"stop on {day(30)}" in hindcast("status", "--json").documents[0]["audiences"][0]["warnings"][0]
    then = dt.datetime.combine(AS_OF + dt.timedelta(3), dt.time(), dt.UTC)
    publish(home, Settings(), then)
    assert grown_old(home, Settings(), then) == [f"The newest review of app is from {day(30)}."]


@pytest.mark.parametrize(
    "command", ["status", "gc", "refresh", "nightly", "run", "personas", "undo", "serve", "ui", "publish"]
)
def test_a_newer_store_is_refused_untouched(hindcast, home, store, command):
    save('{"format": 2, "simulated": "changed"}', store.root / "store.json")
    done = hindcast(command)
    assert (done.status, "upgrade Hindcast" in done.last_words) == (2, True)
    assert [path.name for path in home.root.rglob("*")] == ["store", "store.json"]
