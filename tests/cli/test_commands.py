import json
import re
import subprocess
import sys

import dagster as dg
import pytest

from pipelines.cli import main
from pipelines.resources.instance import open_instance
from pipelines.scoring.archive import current_run_ids, stored_run_ids
from tests.builders import AS_OF, app_reviews, day, load, reviews


def report(home):
    return json.loads((home.site / "accuracy/report.json").read_text(encoding="utf-8"))


def test_help_imports_nothing_heavy():
    program = "import sys; from pipelines.cli.main import main; main(['run', '--help']); print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert "--as-of" in output
    assert not {"dagster", "great_expectations", "polars", "numpy", "duckdb", "pydantic"} & set(output.split())


def test_help_lists_five_commands_first_and_every_command_once(hindcast):
    sections = [part.splitlines() for part in hindcast("--help").out.split("\n\n")]
    listed = {lines[0]: re.findall(r"(?m)^  (\w+)  ", "\n".join(lines)) for lines in sections}
    listed = {heading: names for heading, names in listed.items() if names}
    assert next(iter(listed.items())) == ("Start here:", ["run", "ingest", "backtest", "ask", "serve"])
    assert sorted(name for names in listed.values() for name in names) == sorted(main.hindcast.commands)


def test_a_run_is_printed_published_repeatable_and_seen_by_dagster(hindcast, home, store, app_file):
    first = hindcast("run", app_file, "--json")
    (run,) = first.documents
    assert (first.status, run["audience"], run["as_of"], run["frame"]) == (0, "app", str(AS_OF), "live")
    assert (run["leakage_safe"], run["simulated"], run["experiment"]) == (True, False, False)
    assert report(home)["headline"]["ndam"] == pytest.approx(run["summary"]["ndam"])
    assert "dagster" not in first.err.lower()

    again = hindcast("run", "--test-days", 90)
    assert f"{run['summary']['ndam']['audience']:.3f}" in again.out
    assert again.out.startswith(report(home)["headline"]["verdict"])
    assert again.out.endswith(f"Report: {home.front_page}\n")
    assert report(home)["headline"]["measured_at"] == run["measured_at"]
    with open_instance(home) as instance:
        assert instance.get_materialized_partitions(dg.AssetKey("scores")) == {f"{AS_OF}|app"}
        assert not instance.telemetry_enabled

    load(store, f"created_at,rating\n{day(3)},1\n")
    (late,) = hindcast("run", "--json").documents
    assert current_run_ids(store.for_audience("app")) == {AS_OF: late["run_id"]}
    assert stored_run_ids(store.for_audience("app")) == {run["run_id"], late["run_id"]}

    shown = hindcast("personas", "--json").documents[0]["personas"][0]
    assert shown["typical_reviews"][0]["text"] in app_reviews()["text"]
    assert shown["name"] in hindcast("personas").out


@pytest.mark.slow
def test_experiments_and_refusals_leave_the_partition_and_the_headline_alone(hindcast, home, store, app_file):
    (run,) = hindcast("run", app_file, "--json").documents
    headline = report(home)["headline"]

    (production,) = hindcast("run", "--personas", "production", "--json").documents
    assert (production["leakage_safe"], production["experiment"]) == (False, True)
    assert sum(persona["profile"]["reviews"] for persona in production["personas"]) == 2000
    (page,) = home.experiments.iterdir()
    assert "not leakage-safe" in page.read_text(encoding="utf-8")

    overlap = hindcast("run", "--train-end", day(89), "--json")
    assert (overlap.status, overlap.out) == (1, "")
    assert "overlap" in overlap.last_words
    with open_instance(home) as instance:
        assert len(instance.fetch_materializations(dg.AssetKey("scores"), limit=9).records) == 1

    home.settings.write_text("[holdout]\ntest_days = 1")
    short = hindcast("run", "--json")
    assert (short.status, short.documents[0]["status"]) == (1, "insufficient")
    assert "needs 30" in short.last_words
    assert report(home)["headline"] == headline
    assert current_run_ids(store.for_audience("app")) == {AS_OF: run["run_id"]}
    assert "from earlier settings" in report(home)["audiences"][0]["reason"]
    assert "so this is an earlier run" in home.front_page.read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_backtest_goes_on_past_a_date_with_no_training(hindcast, home, app_file, caplog):
    (receipt,) = hindcast("ingest", app_file, "--json").documents
    assert (receipt["added"], receipt["first"][-1], report(home)["status"]) == (2000, "Z", "pending")
    done = hindcast("backtest", "--every", 250, "--count", 4, "--json")
    assert [(run["as_of"], run["status"]) for run in done.documents] == [
        *((day(age), "scored") for age in (0, 250, 500)),
        (day(750), "insufficient"),
    ]
    assert (done.status, caplog.messages) == (1, [])
    assert "0 training reviews" in done.last_words
    assert report(home)["headline"]["members"][0]["as_of"] == str(AS_OF)
    assert len(report(home)["audiences"][0]["track_record"]["as_of_dates"]) == 3


@pytest.mark.slow
def test_the_sample_keeps_to_its_own_home_and_says_that_it_is_simulated(hindcast, home, store, app_file):
    load(store, reviews((1, 1, 5, "real")))
    done = hindcast("run", "--sample", "--home", home.root)
    assert (done.status, done.out.count("simulated reviews"), store.audiences()) == (0, 2, ["app"])
    sample = report(home.sample)
    assert sample["simulated"] is sample["headline"]["simulated"] is True
    assert len(sample["families"]) == 6
    assert all("Simulated." in page.read_text(encoding="utf-8") for page in home.sample.site.rglob("*.html"))
    seen_coming, surprised = (entry["run"]["summary"]["ndam"]["audience"] for entry in sample["audiences"])
    assert seen_coming > surprised + 0.05

    mixed = hindcast("ingest", app_file, "--home", home.sample.root)
    assert mixed.status == 2
    assert "holds the simulated sample" in mixed.last_words


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run", "no reviews yet"),
        ("run missing.csv", "does not exist"),
        ("run app.csv --audience ../app", "--audience app"),
        ("run app.csv --as-of 26/05/2025", "form 2025-05-26"),
        ("run app.csv --as-of 2999-01-01", "today"),
        ("run app.csv --as-of 2026-01-01 --train-start 2026-01-01", "earlier --train-start"),
        ("run app.csv --test-days 0", "--test-days"),
        ("run app.csv --timezone Mars", "Europe/London"),
        ("run app.csv --config missing.toml", "--config"),
        ("run app.csv --engine llm", "give --model"),
        ("run app.csv --home app.csv", "--home"),
        ("run app.csv --home old[1]", "another --home"),
        ("run app.csv --sample", "leave out"),
        ("run --sample --audience app", "fernwallet"),
        ("ingest", "FILE_OR_DIR"),
        ("backtest --audience app", "no reviews yet"),
    ],
)
def test_bad_input_is_one_sentence_and_status_2(hindcast, store, app_file, arguments, cause):
    done = hindcast(*arguments.split(), "--json")
    assert (done.status, done.out, store.audiences()) == (2, "", [])
    assert cause in done.last_words


def test_a_refused_file_leaves_no_audience_behind(hindcast, home, tmp_path):
    (tmp_path / "odd [red]\x1b[2J.csv").write_text("created_at\n2025-01-01")
    done = hindcast("ingest", tmp_path / "odd [red]\x1b[2J.csv")
    assert "odd [red] [2J.csv has no rating column" in done.last_words
    with open_instance(home) as instance:
        assert instance.get_dynamic_partitions("audience") == []


def test_several_audiences_need_a_name(hindcast, store):
    for name in ("one", "two"):
        load(store, reviews((1, 1, 5, "a")), name)
    assert "one, two" in hindcast("run").last_words
    assert "no audience three" in hindcast("backtest", "--audience", "three").last_words
