"""What Dagster is told about stale dates, and the job that scores them again."""

import datetime as dt
import json

import dagster as dg
import pytest

from pipelines.assets.data_versions import PartitionVersions
from pipelines.evaluation.context import Evaluation
from pipelines.scoring.archive import current_run_ids, store_outcome
from pipelines.sensors import stale_dates
from tests.builders import AS_OF, day, evaluate, load, reviews, save
from tests.sensors.daemon import Daemon

AGES = (2, 1, 0)


@pytest.fixture
def daemon(home, store):
    """Three scored dates, which Dagster has recorded as a run would have."""
    load(store, reviews(*((1, age, 1 + age % 5, "a") for age in range(200))))
    with dg.DagsterInstance.ephemeral() as instance:
        daemon = Daemon(home, instance)
        for age in AGES:
            evaluation = Evaluation.of(store, "app", AS_OF - dt.timedelta(age), daemon.home.settings())
            store_outcome(evaluation.audience_store, evaluate(store, as_of=evaluation.as_of), experiment=False)
            versions = PartitionVersions(instance, evaluation)
            for event in (
                *versions.new_observations(),
                dg.AssetMaterialization("scores", partition=versions.partition),
            ):
                instance.report_runless_asset_event(event)
        yield daemon


def tick(daemon):
    """The tick's message, and the first word of each note that it puts on `scores`, by date."""
    result = daemon.tick("mark_stale_dates")
    notes = {}
    for event in result.asset_events:
        daemon.instance.report_runless_asset_event(event)
        if event.asset_key == dg.AssetKey("scores"):
            notes[event.partition[:10]] = event.metadata["stale"].value
    return result.skip_message, notes


def add_late_review(store):
    load(store, f"created_at,rating,text\n{day(1)},1,late\n")


def test_just_the_dates_that_a_late_review_reaches_are_marked_once_and_listed(daemon, store):
    assert tick(daemon) == ("No date is stale.", {})
    add_late_review(store)
    message, notes = tick(daemon)
    assert message == f"app is stale as of {day(0)}, {day(1)}; launch the job refresh."
    assert list(notes) == [day(0), day(1)]
    assert tick(daemon) == (message, {})


def test_a_tick_that_runs_out_of_time_says_so_and_the_next_goes_on(daemon, store, monkeypatch):
    monkeypatch.setattr(stale_dates, "_SECONDS_PER_TICK", -1)
    add_late_review(store)
    ticks = [tick(daemon) for _ in range(4)]
    assert [list(notes) for _, notes in ticks] == [[day(0)], [day(1)], [], []]
    assert ticks[0][0] == "The dates of app are still being looked at."
    assert ticks[-1][0].startswith(f"app is stale as of {day(0)}, {day(1)};")


def test_a_run_that_has_left_the_report_is_marked_though_it_is_still_green(daemon, store):
    add_late_review(store)
    (store.for_audience("app").scored / f"{AS_OF}.json").unlink()
    assert "left the report" in tick(daemon)[1][day(0)]


@pytest.mark.parametrize("cursor", ["oops", json.dumps({"app": 1})])
def test_neither_an_edited_cursor_nor_a_damaged_audience_passes_for_no_stale_date(daemon, store, cursor):
    daemon.cursors["mark_stale_dates"] = cursor
    save("x", store.for_audience("app").catalogue)
    assert tick(daemon)[0].startswith("The dates of app cannot be looked at: ")


@pytest.mark.slow
def test_refresh_scores_the_others_though_one_audience_is_damaged(daemon, store):
    load(store, reviews((1, 1, 5, "b")), "another")
    save("x", store.for_audience("another").scored / f"{AS_OF}.json")
    before = current_run_ids(store.for_audience("app"))
    add_late_review(store)
    result = daemon.launch("refresh", dg.RunRequest())
    after = current_run_ids(store.for_audience("app"))
    assert [str(date) for date in after if after[date] != before[date]] == [day(1), day(0)]
    failure = result.get_step_failure_events()[0].step_failure_data.user_failure_data
    assert failure.description.startswith("another: ")


@pytest.mark.slow
def test_refresh_stops_when_the_model_does(daemon, home, store, model):
    prices = "models.m = { input_price = 1, output_price = 10 }"
    save(f"[personas]\nengine = 'llm'\n[llm]\nmodel = 'm'\nbudget = 0\n{prices}\n", home.settings)
    result = daemon.launch("refresh", dg.RunRequest())
    assert {event.partition for event in result.get_asset_materialization_events()} == {f"{AS_OF}|app"}
    failure = result.get_step_failure_events()[0].step_failure_data.user_failure_data
    assert "No further partition was tried." in failure.description


def test_a_date_that_has_no_version_in_dagster_gets_the_note_once_it_is_stale(daemon, store):
    """That is how an earlier release recorded every date."""
    daemon.instance.wipe_assets([dg.AssetKey("expected_run"), dg.AssetKey("reviews_as_of")])
    assert tick(daemon)[1] == {}
    add_late_review(store)
    assert list(tick(daemon)[1]) == [day(0), day(1)]
