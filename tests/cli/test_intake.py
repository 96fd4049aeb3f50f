"""Getting reviews in, and out again, through the commands."""

import json

import dagster as dg
import polars as pl
import pytest

from pipelines.resources.instance import open_instance
from tests.builders import app_reviews, day, load, reviews, save
from tests.reviews.readers.samples import LINK, TIME, console


def report(home):
    return json.loads((home.site / "accuracy/report.json").read_text(encoding="utf-8"))


def two_apps():
    for app in ("fern", "moss"):
        path = save(console((LINK.format(app), TIME, TIME, 5, "", "Fine"), app=f"com.{app}"), f"exports/{app}.csv")
    return path.parent


def test_each_app_gets_an_audience_and_a_line_of_json(hindcast, home):
    done = hindcast("ingest", two_apps(), "--json")
    assert [(each["audience"], each["total"]) for each in done.documents] == [("com-fern", 1), ("com-moss", 1)]
    with open_instance(home) as instance:
        assert instance.get_dynamic_partitions("audience") == ["com-fern", "com-moss"]
    assert hindcast("ingest", two_apps(), "--audience", "both", "--json").documents[0]["total"] == 2


def test_one_refused_audience_stops_them_all(hindcast, store):
    load(store, "created_at,rating\n2025-01-01,9", "com-moss", scale="0-10")
    assert "is on 0-10" in hindcast("ingest", two_apps()).last_words
    assert store.audiences() == ["com-moss"]


def test_an_audience_that_takes_anothers_reviews_stops_them_all(hindcast, home, store):
    save('[audiences.com-moss]\napp = "com-fern"', home.settings)
    assert (hindcast("ingest", two_apps()).status, store.audiences()) == (2, [])


def test_a_refusal_that_only_the_first_audience_brings_about_takes_that_one_out_again(hindcast, store):
    for app in ("fern", "moss"):
        save(app_reviews(60).with_columns(app=pl.lit(app)).write_csv(), f"exports/{app}.csv")
    done = hindcast("ingest", "exports")
    assert (done.status, store.audiences(), "reviews of fern were taken out again" in done.err) == (2, [], True)


@pytest.mark.parametrize("source", ["app.csv", "--sample"])
def test_a_dry_run_of_run_stores_no_review(hindcast, home, app_file, source):
    done = hindcast("run", source, "--dry-run")
    assert (done.status, "dry run, nothing stored" in done.err) == (0, True)
    assert not home.root.exists()


def test_a_models_dry_run_counts_the_files_reviews_and_leaves_the_store_as_it_was(hindcast, home, store, app_file):
    load(store, app_reviews().head(20))
    before = {path: path.read_bytes() for path in home.root.rglob("*") if path.is_file()}
    (plan,) = hindcast("run", app_file, "--dry-run", "--engine", "llm", "--model", "m", "--json").documents
    assert (plan["as_of"], plan["calls"] > 100) == ([day(0)], True)
    assert {path: path.read_bytes() for path in home.root.rglob("*") if path.is_file()} == before


def test_two_apps_files_of_one_name_are_refused_together_or_in_turn_and_both_cures_work(hindcast, store):
    for folder, size in (("fern", 300), ("moss", 200)):
        save(app_reviews(size).write_csv(), f"apps/{folder}/reviews.csv")
    together = hindcast("run", "apps")
    assert (together.status, store.audiences()) == (2, [])
    assert all(cure in together.last_words for cure in ("--per-file", "--audience NAME"))
    assert hindcast("ingest", "apps/fern/reviews.csv").status == 0
    assert "--audience reviews to pool them" in hindcast("ingest", "apps/moss/reviews.csv").last_words
    apart = hindcast("ingest", "apps", "--per-file", "--dry-run", "--json", "--home", "new").documents
    assert [(each["audience"], each["total"]) for each in apart] == [("fern", 300), ("moss", 200)]
    assert hindcast("ingest", "apps", "--audience", "both", "--dry-run").status == 0


def test_a_dry_run_shows_each_file_and_makes_no_home(hindcast, home):
    save("Wann;Sterne;[b]Was\n02/05/2025;4;gut\n03/05/2025;5;\nbald;5;\n", "de.csv")
    flags = ("--map", "created_at=Wann", "--map", "text=[b]Was", "--date-order", "dmy", "--timezone", "Europe/Berlin")
    shown = " ".join(hindcast("ingest", "de.csv", "--dry-run", *flags).out.split())
    for fact in (
        "CSV with semicolons",
        "text from [b]Was",
        "2025-05-01 22:00 to",
        "50.0%",
        "(first on line 4)",
        "2 added",
    ):
        assert fact in shown
    assert not home.root.exists()


def test_settings_say_how_to_read_and_a_name_falls_back_to_the_only_audience(hindcast, home, store):
    load(store, "created_at,rating\n2025-01-01,9", scale="0-10")
    home.settings.write_text("[input]\nscale = '0-10'\nmap = { rating = 'NPS-Wert' }")
    (receipt,) = hindcast("ingest", save("date,NPS-Wert\n2025-01-02,0", "_.csv"), "--json").documents
    assert (receipt["audience"], receipt["ratings"]) == ("app", {"0": 1, "9": 1})
    (receipt,) = hindcast("ingest", save("date,NPS-Wert\n2025-01-03,7", "라프텔.csv"), "--json").documents
    assert receipt["audience"] == "lapeutel"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("ingest app.csv --map text", "FIELD=COLUMN"),
        ("ingest app.csv --map body=text", "--map cannot be 'body'"),
        ("ingest app.csv --scale 5", "such as 0-1, 1-5 or 0-10"),
        ("ingest app.csv --encoding base64", "not an encoding"),
        ("pull", "[[sources]]"),
        ("undo", "no reviews yet"),
        ("undo 1 --list", "either"),
        ("erase", "--find"),
    ],
)
def test_a_wrong_flag_is_explained(hindcast, app_file, arguments, cause):
    done = hindcast(*arguments.split())
    assert (done.status, done.out) == (2, "")
    assert cause in done.last_words


@pytest.mark.slow
def test_warnings_reach_the_report_and_undo_and_erase_keep_it_true(hindcast, home):
    gap = pl.col("created_at").cast(pl.String).str.head(10).is_between(pl.lit(day(50)), pl.lit(day(30)))
    save(app_reviews().filter(~gap).write_csv(), "app.csv")
    (run,) = hindcast("run", "app.csv", "--json").documents
    assert "have a gap of" in report(home)["audiences"][0]["run"]["warnings"][0]
    assert "have a gap of" in home.front_page.read_text(encoding="utf-8")

    save(reviews((40, -1, 1, "wrong app")).write_csv(), "wrong.csv")
    hindcast("run", "wrong.csv", "--audience", "app")
    assert report(home)["headline"]["members"][0]["as_of"] == day(-1)
    assert [each["sources"] for each in hindcast("undo", "--list", "--json").documents] == [["app.csv"], ["wrong.csv"]]
    assert "removing 40 reviews" in hindcast("undo").out
    assert report(home)["headline"]["members"][0]["run_id"] == run["run_id"]

    typical = hindcast("personas", "--json").documents[0]["personas"][0]["typical_reviews"][0]
    assert typical["review_id"] in hindcast("erase", "--find", typical["text"][-30:], "--json").out
    assert hindcast("erase", typical["review_id"], "--json").documents[0]["versions"] == 1
    assert typical["version"] not in hindcast("personas", "--json").out

    assert "which is for good, so nothing was taken back" in hindcast("undo").out
    done = hindcast("undo", "1", "--json")
    assert (done.documents[0]["total"], "hindcast redo 1 --audience app" in done.last_words) == (0, True)
    assert (report(home)["status"], report(home)["audiences"]) == ("pending", [])
    assert hindcast("undo", "--list").out.count("undone; kept") == 2
    assert (
        hindcast("redo", "1", "--json").documents[0]["total"]
        == run["holdout"]["train_reviews"] + run["holdout"]["test_reviews"] - 1
    )
    assert report(home)["headline"]["members"][0]["run_id"] == run["run_id"]


def test_per_file_keeps_apart_the_apps_that_a_file_names_and_files_in_like_folders(hindcast):
    rows = app_reviews(40)
    save(rows.with_columns(app=pl.Series(["fern", "moss"] * 20)).write_csv(), "apps/both.csv")
    for folder, size in (("x", 30), ("y", 20)):
        save(app_reviews(size).write_csv(), f"apps/{folder}/export/reviews.csv")
    loaded = hindcast("ingest", "apps", "--per-file", "--dry-run", "--json").documents
    assert {each["audience"]: each["total"] for each in loaded} == {
        "fern": 20,
        "moss": 20,
        "x-export": 30,
        "y-export": 20,
    }


@pytest.mark.slow
def test_a_note_names_a_flag_in_the_terminal_and_a_field_in_the_ui(hindcast, home):
    (receipt,) = hindcast("ingest", save("created_at,rating\n2025-01-02 10:00,4", "app.csv"), "--json").documents
    assert receipt["notes"][0].endswith("--timezone changes that.")
    with open_instance(home) as instance:
        shown = instance.get_latest_materialization_event(dg.AssetKey("raw_reviews")).asset_materialization
    assert shown.metadata["notes"].value[0].endswith("`timezone` is in the Launchpad, under ops.raw_reviews.config.")
