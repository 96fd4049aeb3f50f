"""What each publication tidies away, and what it must leave."""

import datetime as dt

import dagster as dg
import psutil
import pytest

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import run_steps
from pipelines.evaluation.steps import SCORING, STEPS, external_scores
from pipelines.operations.newest_reviews import was_turned_down
from pipelines.operations.staleness import stale_dates
from pipelines.operations.tidying import tidy_store
from pipelines.resources.instance import open_instance
from pipelines.resources.retention import forget_history
from pipelines.resources.sqlite import databases_kept_open
from pipelines.scoring.archive import run_content
from tests.builders import NOW, as_format_1, current_runs, day, load, reviews, save
from tests.faults.trial import contents
from tests.publishing.reading import small_run, store_run

TOMORROW = dt.datetime.now(dt.UTC) + dt.timedelta(1)


def test_the_runs_of_format_1_are_compressed_byte_for_byte(store):
    run, app = small_run(store), store.for_audience("app")
    as_format_1(store)
    plain = (app.runs / f"{run.run_id}.json").read_bytes()
    assert (store.manifest.format, current_runs(app)) == (1, [run])

    tidy_store(store, NOW)
    (compressed,) = app.runs.iterdir()
    assert (store.manifest.format, run_content(app, run.run_id), current_runs(app)) == (2, plain, [run])
    assert compressed.stat().st_size < len(plain) / 2


def test_a_damaged_run_stays_as_it_is_and_the_others_are_compressed(store):
    load(store, reviews((40, 1, 1, "a"), (40, 2, 5, "a"), (40, 200, 5, "a")))
    damaged, sound, app = store_run(store, age=1), store_run(store), store.for_audience("app")
    as_format_1(store)
    save("torn", app.run_file(damaged.run_id))
    tidy_store(store, NOW)
    assert {path.name for path in app.runs.iterdir()} == {f"{damaged.run_id}.json", f"{sound.run_id}.json.gz"}
    assert app.run_file(damaged.run_id).read_text() == "torn"


@pytest.mark.parametrize("activity", ["evaluate", "reviews"])
def test_a_busy_audience_is_left_for_next_time(store, activity):
    small_run(store)
    unnamed_so_far = save("{}", store.for_audience("app").work / "result.json")
    with store.lock(f"{activity}-app"):
        tidy_store(store, NOW)
    assert unnamed_so_far.exists()
    tidy_store(store, NOW)
    assert not unnamed_so_far.exists()


@pytest.mark.slow
def test_only_the_last_dates_keep_working_files_and_the_others_can_be_scored_again(hindcast, store):
    load(store, reviews(*((2, age, age % 5 + 1, "a") for age in range(250))))
    app = store.for_audience("app")
    runs = hindcast("backtest", "--every", 7, "--count", 5, "--json").documents
    kept = {path.name for path in app.steps.iterdir()}
    assert (len(kept), {path.name for path in app.validations.iterdir()}) == (3, kept)
    assert max(run["as_of"] for run in runs) in kept
    assert len(current_runs(app)) == 5
    assert hindcast("refresh", "--dry-run", "--json").documents == []

    tidied, other = (run for run in runs if run["as_of"] not in kept)
    evaluation = Evaluation.of(store, "app", dt.date.fromisoformat(other["as_of"]), Settings())
    started = []
    results = list(run_steps(evaluation, STEPS, [], started.append))
    computed = [step.name for step in STEPS if step.progress in started]
    assert computed == ["training_reviews", "themes", "production_personas", "external_scores"]
    assert len(results) == len(STEPS)

    app.run_file(tidied["run_id"]).unlink()
    (again,) = hindcast("run", "--as-of", tidied["as_of"], "--json").documents
    assert again | {"measured_at": None} == tidied | {"measured_at": None}


@dg.asset(check_specs=[dg.AssetCheckSpec("holds", asset="counted")])
def counted():
    return dg.MaterializeResult(check_results=[dg.AssetCheckResult(passed=True)])


def rows_by_table(instance):
    with instance.event_log_storage.index_connection() as connection:
        tables = ("event_logs", "asset_event_tags", "asset_check_executions")
        return {table: connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar() for table in tables}


def test_dagsters_old_runs_go_with_all_their_rows_and_files(home):
    instance = open_instance(home)
    dg.materialize([counted], instance=instance)
    instance.report_runless_asset_event(dg.AssetMaterialization("other", tags={"dagster/data_version": "1"}))
    assert all(rows_by_table(instance).values())
    cutoff = dt.datetime.now(dt.UTC)
    recent = dg.materialize([counted], instance=instance)
    running = instance.add_run(dg.DagsterRun("job", status=dg.DagsterRunStatus.STARTED))

    assert forget_history(home, instance, cutoff) == 1
    assert set(instance.get_run_ids()) == {recent.run_id, running.run_id}
    assert len(instance.fetch_materializations(counted.key, limit=9).records) == 1
    assert forget_history(home, instance, TOMORROW) == 1
    assert instance.get_run_ids() == [running.run_id]
    assert not any(rows_by_table(instance).values())
    assert not instance.get_run_tags(["dagster/code_location", ".dagster/repository"])
    assert [path.name for path in home.dagster.glob("history/runs/*-*.db")] == []


def test_forgetting_many_runs_holds_few_files_open(home):
    instance = open_instance(home)
    for _ in range(30):
        run = instance.add_run(dg.DagsterRun("job", status=dg.DagsterRunStatus.SUCCESS))
        instance.report_engine_event("Done", run)
    before = psutil.Process().num_fds()
    with databases_kept_open(home.dagster):
        assert forget_history(home, instance, TOMORROW) == 30
        assert psutil.Process().num_fds() - before < 30


def test_an_instance_that_is_not_the_homes_is_left_alone(home, tmp_path):
    shared = open_instance(Home(tmp_path / "other"))
    dg.materialize([counted], instance=shared)
    assert (forget_history(home, shared, TOMORROW), shared.get_runs_count()) == (0, 1)


@pytest.mark.slow
def test_forgetting_dagsters_history_changes_no_score_and_makes_no_date_due(hindcast, home, store):
    load(store, reviews(*((2, age, age % 5 + 1, "a") for age in range(250))))
    hindcast("run", "--as-of", day(0))
    before = contents(store.root, "audiences/*/r*/*")
    instance = open_instance(home)
    assert forget_history(home, instance, TOMORROW) == 2
    assert hindcast("refresh", "--dry-run", "--json").documents == []
    assert (hindcast("verify").status, contents(store.root, "audiences/*/r*/*")) == (0, before)
    assert hindcast("run", "--as-of", day(1)).status == 0


def test_a_date_with_too_few_reviews_keeps_only_the_record_that_says_so(store):
    load(store, reviews((40, 200, 5, "a"), (40, 201, 1, "a"), (3, 1, 5, "a")))
    app, evaluation = store.for_audience("app"), Evaluation.of(store, "app", dt.date.fromisoformat(day(0)), Settings())
    list(run_steps(evaluation, SCORING, [], lambda _: None))
    tidy_store(store, dt.datetime.now(dt.UTC))
    assert (evaluation.step_records.folder / "personas.json").exists()

    tidy_store(store, TOMORROW + dt.timedelta(1))
    assert [path.name for path in evaluation.step_records.folder.glob("*.json")] == ["scores.json"]
    assert (len(list(app.work.iterdir())), evaluation.validations.exists()) == (1, False)
    assert (stale_dates(store, "app", Settings()), was_turned_down(evaluation)) == ([], True)
    (*_, again) = run_steps(evaluation, [external_scores], [], lambda _: None)
    assert again.value.status == "insufficient"
