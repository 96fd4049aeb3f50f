"""The commands that look after a home: init, nightly, status, refresh and gc."""

import datetime as dt
import json
import re

import polars as pl
import pytest

from pipelines.comparisons.frames import freezing
from pipelines.config.loading import load_settings
from pipelines.config.settings import Settings
from pipelines.evaluation.context import Evaluation
from pipelines.operations.nightly import begin_night
from pipelines.operations.staleness import old_data_warnings
from pipelines.publishing.site import publish
from pipelines.reviews.corpus import open_corpus
from pipelines.scoring.archive import current_run_ids
from tests.builders import AS_OF, NOW, alter_run, app_reviews, day, load, reviews, save
from tests.publishing.reading import mentions, store_run
from tests.reviews.connectors.webhook import Webhook


def report(home):
    return json.loads((home.site / "accuracy/report.json").read_text(encoding="utf-8"))


def stale_dates(hindcast):
    (status,) = hindcast("status", "--json").documents
    return {(each["audience"], it["as_of"], it["changed"]) for each in status["audiences"] for it in each["stale"]}


def settled_reviews(now):
    """Reviews that end on the date that tonight scores."""
    shift = now.date() - dt.timedelta(3) - AS_OF
    return app_reviews(800).with_columns(pl.col("created_at").str.head(10).str.to_date() + shift)


def test_init_writes_the_defaults_with_examples_that_load_and_never_overwrites(hindcast, home):
    assert hindcast("init").status == 0
    assert (load_settings(home), home.inbox.is_dir()) == (Settings(), True)
    save(re.sub(r"(?m)^# (?=\[|\w+ = )", "", home.settings.read_text()), home.settings)
    assert load_settings(home).method(audience="my-app-ios").scope.platform == ("ios",)
    assert "already there" in hindcast("init").last_words


@pytest.mark.slow
def test_a_night_from_cron_goes_on_past_each_failure_and_reports_it(hindcast, home, store):
    now = dt.datetime.now(dt.UTC)
    settled = now.date() - dt.timedelta(3)
    save(settled_reviews(now).write_csv(), home.inbox / "good/a.csv")
    save("created_at\n2025-01-01", home.inbox / "good/bad.csv")
    load(store, reviews((1, 1, 5, "a")), "broken")
    load(store, reviews((1, 1, 5, "b")), "small")
    save("torn", next(store.for_audience("broken").batches.iterdir()))
    with Webhook() as webhook:
        save(f"[inbox]\nsettle_seconds = 0\n[alerts]\nwebhook = '{webhook.url}'", home.settings)
        done = hindcast("nightly", "--json")
    assert [(run["audience"], run["as_of"], run["status"]) for run in done.documents] == [
        ("good", str(settled), "scored"),
        ("small", day(1), "insufficient"),
    ]
    assert [(each["job"], each["audience"]) for each in webhook.alerts] == [
        ("ingest", "broken"),
        ("ingest", "good"),
        ("evaluate", "broken"),
    ]
    assert (done.status, report(home)["headline"]["stale"]) == (2, False)
    assert done.documents[0]["occasion"] == "night"


@pytest.mark.slow
def test_a_night_from_cron_scores_old_reviews_once_as_of_the_newest_and_then_only_warns(hindcast, home):
    save("[inbox]\nsettle_seconds = 3", home.settings)
    save("misplaced", home.inbox / "loose.csv")
    save(app_reviews().write_csv(), home.inbox / "app/just-copied.csv")
    first, second = hindcast("nightly", "--json"), hindcast("nightly", "--json")
    assert [(run["as_of"], run["occasion"]) for run in first.documents] == [(day(0), "backtest")]
    assert (first.status, second.status, second.documents) == (0, 0, [])
    assert "The reviews of app have ended" in second.err
    assert "inbox/loose.csv is not read" in second.err
    assert (report(home)["headline"]["stale"], report(home)["audiences"][0]["reason"]) == (True, None)
    assert hindcast("status", "--json").documents[0]["audiences"][0]["missed"] == []


def test_status_says_how_reviews_that_were_only_ingested_get_scored(hindcast, store):
    load(store, reviews((1, 1, 5, "a")))
    (status,) = hindcast("status", "--json").documents
    assert "next night scores it, or `hindcast run --audience app`" in status["audiences"][0]["reason"]


@pytest.mark.slow
def test_status_lists_missed_nights_the_next_makes_up_the_newest_and_refresh_the_rest(hindcast, home):
    now = dt.datetime.now(dt.UTC)
    dates = [str(now.date() - dt.timedelta(3 + age)) for age in range(4)]
    hindcast("ingest", save(settled_reviews(now).write_csv(), "app.csv"))
    save("[nightly]\ncatch_up_days = 2", home.settings)
    begin_night(home, load_settings(home), now - dt.timedelta(3))  # It is killed, and no other begins.
    shown = hindcast("status").out
    assert ("Missed" in shown, dates[3] in shown, "Nothing is stale" in shown) == (True, True, False)

    done = hindcast("nightly", "--json")
    assert (done.status, [run["as_of"] for run in done.documents]) == (0, dates[:3])
    assert [run["occasion"] for run in done.documents] == ["night", "backtest", "backtest"]
    (status,) = hindcast("status", "--json").documents
    assert status["audiences"][0]["missed"] == [{"as_of": dates[3], "next_night": False}]
    assert "`hindcast refresh` scores the 1 missed date" in hindcast("status").out
    assert [run["as_of"] for run in hindcast("refresh", "--json").documents] == dates[3:]
    assert "Nothing is stale, and the site is up to date" in hindcast("status").out


@pytest.mark.slow
def test_a_night_stops_making_up_dates_when_the_model_fails(hindcast, home, model):
    now = dt.datetime.now(dt.UTC)
    hindcast("ingest", save(settled_reviews(now).write_csv(), "app.csv"))
    llm = "[llm]\nmodel = 'm'\nbudget = 0\nmodels.m = { input_price = 1, output_price = 10 }"
    save(f"[personas]\nengine = 'llm'\n{llm}", home.settings)
    begin_night(home, load_settings(home), now - dt.timedelta(3))
    done = hindcast("nightly")
    assert (done.status, done.err.count("The budget of 0 is reached"), model.requests) == (1, 1, [])
    assert len(hindcast("status", "--json").documents[0]["audiences"][0]["missed"]) == 4


@pytest.mark.slow
def test_an_earlier_releases_run_on_empty_days_is_withdrawn_but_its_frame_still_runs(
    hindcast, home, store, monkeypatch
):
    load(store, reviews(*((2, age, 1 + age % 5, "a") for age in range(43, 300))))
    sound, uncovered = store_run(store, age=43), store_run(store)
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("pipelines.reviews.insufficient.find_gap", lambda *_: None)
        live = {"app": Evaluation.of(store, "app", AS_OF, Settings())}
        freezing.freeze(store, "old", freezing.from_live(live, set()), NOW)
    assert stale_dates(hindcast) == {("app", day(0), "coverage")}
    done = hindcast("run", "--as-of", AS_OF, "--json")
    assert (done.status, done.documents[0]["status"]) == (1, "insufficient")
    assert [member["run_id"] for member in report(home)["headline"]["members"]] == [sound.run_id]
    assert (mentions(home, uncovered.run_id), stale_dates(hindcast)) == ([], set())
    (frozen,) = hindcast("run", "--frame", "old", "--json").documents
    assert frozen["summary"] == json.loads(uncovered.summary.model_dump_json())
    assert "next to no reviews on 43" in hindcast("frame", "freeze", "new", "--as-of", AS_OF).last_words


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
    assert stale_dates(hindcast) == {("app", day(0), "reviews")}
    save(f"{narrowed}themes.patterns.refunds = 'refund'", home.settings)
    assert stale_dates(hindcast) == {("app", day(0), "reviews"), ("app-ios", day(0), "settings")}
    assert f"{day(0)}, after changed settings" in hindcast("status").out
    redone = hindcast("refresh", "--json").documents
    assert ([(run["audience"], run["as_of"]) for run in redone], stale_dates(hindcast)) == (
        [("app", day(0)), ("app-ios", day(0))],
        set(),
    )
    assert [member["run_id"] for member in report(home)["headline"]["members"]] == [run["run_id"] for run in redone]

    def runs_and_reviews():
        return {
            path: path.read_bytes() for folder in ("runs", "reviews") for path in store.root.glob(f"*/*/{folder}/*")
        }

    before = runs_and_reviews()
    left_by_a_kill = save("half", store.for_audience("app").runs / ".run.draft")
    assert (hindcast("gc", "--json").documents[0]["bytes"] > 0, left_by_a_kill.exists()) == (True, False)
    assert (len(before), runs_and_reviews(), hindcast("gc", "--json").documents[0]["files"]) == (7, before, 0)
    for name, date in (("app", day(100)), ("app-ios", day(0))):  # Each step's current result is still there.
        for pointer in (store.for_audience(name).steps / date).glob("*.json"):
            assert (store.for_audience(name).work / json.loads(pointer.read_text())["result"]).exists()

    hindcast("undo", "1", "--audience", "app")
    assert (current_run_ids(store.for_audience("app-ios")), report(home)["status"]) == ({}, "pending")


@pytest.mark.parametrize(
    ("pattern", "spoil"),
    [
        ("audiences/app/reviews/*.parquet", lambda path: save(path.read_bytes().replace(b"PAR1", b"PAR2", 1), path)),
        ("audiences/app/reviews.json", lambda path: path.unlink()),
        ("audiences/app/runs/*.json.gz", lambda path: save(path.read_bytes()[:-9], path)),
        ("audiences/app/runs/*.json.gz", lambda path: alter_run(path, b'"ceiling":1', b'"ceiling":0')),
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
    (path,) = store.for_audience("app").runs.iterdir()
    path.unlink()
    assert "hindcast refresh" in hindcast("status").last_words
    assert hindcast("refresh", "--json").documents[0]["run_id"] == run["run_id"]
    save(run, path.with_suffix(""))
    assert hindcast("status").status == 0


def test_reviews_whose_catalogue_is_lost_are_never_replaced_or_collected(hindcast, store):
    load(store, reviews((1, 1, 5, "a")))
    store.for_audience("app").catalogue.unlink()
    for command in (["status"], ["gc"], ["ingest", save("created_at,rating\n2025-01-01,5", "app.csv")]):
        assert "reviews.json is missing or damaged" in hindcast(*command).last_words
    assert len(list(store.for_audience("app").batches.iterdir())) == 1


def test_reviews_that_stop_coming_are_reported_while_the_newest_run_is_still_fresh(hindcast, home, store):
    load(store, reviews(*((1, age, age % 5 + 1, "a") for age in range(20, 200))))
    hindcast("run", "--as-of", AS_OF)
    assert f"stop on {day(20)}" in hindcast("status", "--json").documents[0]["audiences"][0]["warnings"][0]
    then = dt.datetime.combine(AS_OF + dt.timedelta(3), dt.time(), dt.UTC)
    publish(home, Settings(), then)
    assert old_data_warnings(home, Settings(), then) == [f"The newest review of app is from {day(20)}."]


@pytest.mark.parametrize(
    "command", ["status", "gc", "refresh", "nightly", "run", "personas", "undo", "serve", "ui", "publish"]
)
def test_a_newer_store_is_refused_untouched(hindcast, home, store, command):
    save('{"format": 3, "simulated": "changed"}', store.root / "store.json")
    done = hindcast(command)
    assert (done.status, "upgrade Hindcast" in done.last_words) == (2, True)
    assert [path.name for path in home.root.rglob("*")] == ["store", "store.json"]
