"""Work on another core gives the same results, and losing a worker loses nothing."""

import contextlib
import datetime as dt
import itertools
import json
import operator
import os
import shutil
import signal
import subprocess
import sys
import time
import weakref
from pathlib import Path

import dagster as dg
import polars as pl
import psutil
import pytest

from pipelines.assets import partition_scorer
from pipelines.assets.partitions import DATES
from pipelines.config.settings import Overrides, Settings
from pipelines.errors import RefusalError
from pipelines.evaluation import in_workers, steps
from pipelines.evaluation.checks import validation
from pipelines.evaluation.checks.suite import Expectation, Suite, run_suite
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import steps_of
from pipelines.processes import COMMAND_WORKERS, WorkerLostError, map_on_every_core, spare_cores, started_workers
from pipelines.resources.instance import open_instance
from pipelines.resources.sqlite import databases_kept_open
from pipelines.reviews.corpus import open_corpus
from pipelines.scoring.archive import current_run_ids
from pipelines.threads import run_ahead
from pipelines.workflows import run as run_workflow
from tests.builders import app_reviews, day, evaluate, load, save
from tests.servers import HINDCAST

BACKTEST = ("backtest", "--every", 7, "--count", 8, "--json")
needs_two_cores = pytest.mark.skipif(not spare_cores(), reason="there is only one core")


def test_a_worker_imports_nothing_from_the_working_folder_and_ends_with_its_caller_even_if_busy():
    Path("signal.py").write_text("raise SystemExit(1)")
    with started_workers(1) as (worker,):
        process = psutil.Process(worker.long.call(os.getpid))
        worker.long.start(time.sleep, 600)
        assert worker.quick.call(os.getpid) == process.pid
    assert not process.is_running()


def test_a_worker_ends_when_its_command_is_killed():
    program = (
        "import os, time\n"
        "from pipelines.processes import started_workers\n"
        "with started_workers(1) as (worker,):\n"
        "    print(worker.quick.call(os.getpid), flush=True)\n"
        "    worker.long.call(time.sleep, 600)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as command:
        worker = psutil.Process(int(command.stdout.readline()))
        command.kill()
    deadline = time.monotonic() + 60
    with contextlib.suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_the_result_of_an_interrupted_call_is_never_given_to_the_next_one():
    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with started_workers(1) as (worker,):
        with pytest.raises(KeyboardInterrupt):
            worker.quick.call(os.system, f"kill -USR1 {os.getpid()}; sleep 0.5")
        signal.signal(signal.SIGUSR1, previous)
        with pytest.raises(WorkerLostError):
            worker.quick.call(abs, -1)


def test_mapping_on_every_core_keeps_the_order_and_raises_an_items_own_error(monkeypatch):
    monkeypatch.setattr("pipelines.processes.spare_cores", lambda: 1)
    assert os.getpid() not in map_on_every_core(operator.call, [os.getpid] * 4)
    results = map_on_every_core(int, ["1", "2", "3", "four", "5"])
    assert list(itertools.islice(results, 3)) == [1, 2, 3]
    with pytest.raises(ValueError, match="four"):
        next(results)


@pytest.mark.slow
def test_checks_find_the_same_in_a_worker_and_go_on_without_it(monkeypatch):
    at_most_one = Expectation("ExpectColumnValuesToBeBetween", column="x", max_value=1, failure="{name} fails")
    suites = [Suite(pl.DataFrame({"name": ["a", "b"], "x": x}), [at_most_one]) for x in ([0, 1], [0, 2])]
    expected = ["2 expectations hold on 2 rows.", "b fails"]
    monkeypatch.setattr(validation, "spare_cores", lambda: 1)
    with contextlib.ExitStack() as stack:
        with monkeypatch.context() as not_loaded_here:
            not_loaded_here.delitem(sys.modules, "great_expectations", raising=False)
            stack.enter_context(validation.validation_workers())
            assert [run_suite("x", suite).message for suite in suites] == expected
            assert "great_expectations" not in sys.modules
        (worker,) = COMMAND_WORKERS.get()
        psutil.Process(worker.quick.call(os.getpid)).kill()
        assert [run_suite("x", suite).message for suite in suites] == expected


@pytest.mark.slow
@needs_two_cores
@pytest.mark.parametrize("dates", [4, 20], ids=["shared with one worker", "all in workers"])
def test_a_backtest_with_workers_gives_what_this_process_gives(hindcast, store, home, dates):
    load(store, app_reviews(800))
    command = [HINDCAST, "backtest", "--every", "7", "--count", str(dates), "--json", "--home", home.root]
    shutil.copytree(home.root, "copy")
    there = subprocess.run(command, capture_output=True, text=True)
    here = hindcast(*command[1:-1], "copy")

    def figures(outcomes):
        return [{name: each.get(name) for name in ("status", "as_of", "run_id", "summary")} for each in outcomes]

    assert figures(map(json.loads, there.stdout.splitlines())) == figures(here.documents)
    assert (there.returncode, len(here.documents)) == (here.status, dates)


@pytest.mark.slow
def test_a_date_is_scored_or_refused_in_a_worker_and_goes_on_without_it(store):
    load(store, app_reviews(800))
    newest = dt.date.fromisoformat(day(0))
    evaluation = Evaluation.of(store, "app", newest, Settings())
    overlapping = Evaluation.of(store, "app", newest, Settings(), Overrides(train_end=newest))
    computed_here = []

    def run(each):
        return in_workers.run_steps_in(worker, each, steps_of(each), [], computed_here.append)

    with started_workers(1) as (worker,):
        results = {result.step.name: result for _, result in run(evaluation)}
        run_there = results["scores"].value
        assert len(results["training_reviews"].value.facts) == run_there.holdout.train_reviews
        assert results["scores"].checks["no_suspected_leak"].validation["success"]
        refused = run(overlapping)
        assert not next(refused)[1].checks["windows_do_not_overlap"].passed
        with pytest.raises(RefusalError, match="would overlap"):
            next(refused)
        assert computed_here == []

        psutil.Process(worker.quick.call(os.getpid)).kill()
        list(run(evaluation.at(newest - dt.timedelta(7))))
        assert steps.scores.progress in computed_here


@pytest.mark.slow
def test_a_backtest_in_threads_gives_each_date_once_in_order_and_as_it_is_scored_alone(hindcast, store, monkeypatch):
    monkeypatch.setattr(partition_scorer, "spare_cores", lambda: 1)
    load(store, app_reviews(800))
    done = hindcast(*BACKTEST)
    dates = [run["as_of"] for run in done.documents]
    assert (done.status, len(set(dates)), dates) == (0, 8, sorted(dates, reverse=True))
    for run in done.documents:
        alone = evaluate(store, as_of=dt.date.fromisoformat(run["as_of"]))
        assert run["summary"] == alone.summary.model_dump(mode="json")


def test_a_very_large_audience_has_its_dates_computed_one_at_a_time(store, monkeypatch):
    load(store, app_reviews(800))
    app, missing = (Evaluation.of(store, name, dt.date.fromisoformat(day(0)), Settings()) for name in ("app", "none"))
    assert (in_workers.threads_for([app]), in_workers.threads_for([missing])) == (2, 2)
    monkeypatch.setattr(in_workers, "_MOST_VERSIONS_IN_THREADS", 100)
    assert in_workers.threads_for([app]) == 0


@pytest.mark.parametrize("threads", [0, 2])
def test_generators_that_run_ahead_give_their_items_and_then_their_error_in_order(threads):
    def counting(number):
        yield from range(number)
        if number == 2:
            raise ValueError(number)

    seen = []
    for items in run_ahead(map(counting, (3, 2, 1)), threads):
        try:
            for item in items:
                seen.append(item)
        except ValueError:
            seen.append("error")
    assert seen == [0, 1, 2, 0, 1, "error", 0]


def test_only_a_few_generators_run_ahead_and_closing_stops_them():
    started, closed = [], []

    def counting(number):
        started.append(number)
        try:
            yield from itertools.count() if number else [0]
        finally:
            closed.append(number)

    with contextlib.closing(run_ahead(map(counting, range(100)), 2)) as generators:
        assert list(next(generators)) == [0]
    assert sorted(started) == sorted(closed)
    assert max(started) <= 2


def test_a_database_that_is_kept_open_has_every_event_and_its_file_shows_each_write(home):
    instance, touched = open_instance(home), []

    @dg.op
    def write(context):
        file = home.dagster / "history/runs" / f"{context.run.run_id}.db"
        for number in range(3):
            os.utime(file, (0, 0))
            context.log_event(dg.AssetMaterialization("a", partition=str(number)))
            touched.append(file.stat().st_mtime > 0 and file.with_suffix(".db-wal").exists())

    with databases_kept_open(home.dagster):
        dg.GraphDefinition("g", node_defs=[write]).execute_in_process(instance=instance)
    assert touched == [True] * 3
    assert open_instance(home).get_materialized_partitions(dg.AssetKey("a")) == {"0", "1", "2"}
    assert list(home.dagster.rglob("*-wal")) == []


@pytest.mark.slow
def test_dates_share_a_dagster_run_and_each_has_its_own_partition(hindcast, home, store):
    load(store, app_reviews(800))
    dates = [run["as_of"] for run in hindcast("backtest", "--every", 7, "--count", 3, "--json").documents]
    instance = open_instance(home)
    (run,) = instance.get_runs(dg.RunsFilter(job_name="evaluate"))
    assert run.tags[DATES].split() == dates
    assert instance.get_materialized_partitions(dg.AssetKey("scores")) == {f"{day}|app" for day in dates}


@pytest.mark.slow
def test_a_refused_date_costs_the_others_in_its_run_nothing(hindcast, store, monkeypatch):
    load(store, app_reviews(800))
    days = [dt.date(2026, 6, day) for day in (1, 8, 15)]
    ending = steps.Windows.ending

    def overlapping(as_of, method):
        return ending(as_of, method).model_copy(update={"train_end": as_of} if as_of == days[1] else {})

    monkeypatch.setattr(steps.Windows, "ending", overlapping)
    done = hindcast("backtest", "--as-of", days[2], "--every", 7, "--count", 3, "--json")
    assert (done.status, [run["as_of"] for run in done.documents]) == (1, [str(days[2]), str(days[0])])
    assert list(current_run_ids(store.for_audience("app"))) == [days[0], days[2]]
    assert "would overlap the test window" in done.err


@pytest.mark.slow
@needs_two_cores
@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["kill", "Ctrl-C"])
def test_an_interrupt_leaves_no_process_and_no_run_at_work(home, store, send):
    load(store, app_reviews(800))
    command = [Path(sys.executable).with_name("hindcast"), "backtest", "--every", "2", "--count", "100", "--json"]

    def as_in_a_terminal():
        os.setsid()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, preexec_fn=as_in_a_terminal, text=True
    ) as process:
        while len(current_run_ids(store.for_audience("app"))) < 2 and process.poll() is None:
            time.sleep(0.05)
        children = psutil.Process(process.pid).children()
        workers = [child for child in children if "pipelines.processes" in child.cmdline()]
        send(process.pid, signal.SIGINT)
        printed = process.stderr.read()
    assert printed.splitlines()[-1].startswith("Interrupted")
    assert (process.returncode, bool(workers), any(each.is_running() for each in workers)) == (130, True, False)
    assert not open_instance(home).get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED]))


def test_a_files_rows_are_freed_before_scoring_needs_the_memory(hindcast, monkeypatch):
    store_loads, tables, held = run_workflow.store_loads, [], []

    def storing(launcher, loads):
        tables.extend(weakref.ref(export.reviews) for load in loads for export in load.delivery.exports)
        return store_loads(launcher, loads)

    def scoring(plan, launcher):
        held.extend(table() is not None for table in tables)
        return []

    monkeypatch.setattr(run_workflow, "store_loads", storing)
    monkeypatch.setattr(run_workflow, "_score", scoring)
    hindcast("run", save(app_reviews(800).write_csv(), "app.csv"), "--earlier-windows", 8)
    assert held == [False]


def test_damage_that_is_met_while_dagster_starts_is_named_once(hindcast, store):
    load(store, app_reviews(800))
    (batch,) = store.for_audience("app").batches.iterdir()
    save("torn", batch)
    open_corpus.cache_clear()
    done = hindcast("run")
    assert (done.status, done.err.count(batch.name), "Traceback" in done.err) == (2, 1, False)
