"""Work on another core gives the same results, and losing that process loses nothing."""

import os
import queue
import signal
import subprocess
import sys
import time
from pathlib import Path

import dagster as dg
import polars as pl
import psutil
import pytest

from pipelines.assistant import Assistant, AssistantLostError
from pipelines.evaluation.checks import validation
from pipelines.evaluation.checks.suite import expect
from pipelines.resources.instance import open_instance
from pipelines.workflows import scoring as crew
from tests.builders import app_reviews, evaluate, load

BACKTEST = ("backtest", "--every", 7, "--count", 8, "--json")


def test_an_assistant_serves_until_it_fails_and_then_says_so():
    Path("halves.py").write_text("def halver():\n    return lambda number: number / 2")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path.cwd()), prepend=os.pathsep)
        assistant = Assistant("halves:halver")
    assert (assistant(), assistant(3)) == (None, 1.5)
    for wrong_or_late in ("three", 3):
        with pytest.raises(AssistantLostError):
            assistant(wrong_or_late)
    assistant.kill()


def test_the_ui_sees_a_commands_events_while_its_log_is_open(home):
    ours, seen = open_instance(home), queue.SimpleQueue()
    run = ours.create_run_for_job(dg.GraphDefinition("empty").to_job())
    ours.report_engine_event("first", run)
    with dg.DagsterInstance.from_config(str(home.dagster)) as ui:
        ui.watch_event_logs(run.run_id, None, lambda event, _: seen.put(event.message))
        ours.report_engine_event("second", run)
        assert [seen.get(timeout=30) for _ in range(2)] == ["first", "second"]


@pytest.mark.slow
def test_checks_find_the_same_in_another_process_and_go_on_without_it(monkeypatch):
    frames = [pl.DataFrame({"subject": ["a", "b"], "x": values}) for values in ([0, 1], [0, 2], [None, 1])]

    def findings():
        return [expect(frame, {"x": (0, 1)}, "{subject} fails").message for frame in frames]

    assistant = Assistant("pipelines.evaluation.checks.validation:validator")
    monkeypatch.setattr(validation, "_assistants", [assistant])
    with monkeypatch.context() as elsewhere:
        elsewhere.delattr(validation, "validator")
        assert findings() == ["3 expectations hold on 2 rows.", "b fails", "a fails"]
    assistant.kill()
    assert findings() == ["3 expectations hold on 2 rows.", "b fails", "a fails"]


@pytest.mark.slow
@pytest.mark.parametrize("dies", [False, True])
def test_a_backtest_on_two_cores_gives_each_date_once_and_in_order(hindcast, store, monkeypatch, dies):
    taken = []

    class Watched(Assistant):
        def __init__(self, factory):
            super().__init__(factory)
            super().__call__()  # Loaded before the first date, so that it takes a part on any machine.

        def __call__(self, *arguments):
            taken.extend(arguments[-1:])
            if dies and arguments:
                self.kill()
            return super().__call__(*arguments)

    monkeypatch.setattr(crew, "Assistant", Watched)
    monkeypatch.setattr(crew, "spare_cores", lambda: 1)
    load(store, app_reviews(800))
    done = hindcast(*BACKTEST)
    dates = [run["as_of"] for run in done.documents]
    assert (done.status, len(set(dates)), dates) == (0, 8, sorted(dates, reverse=True))
    theirs = done.documents[dates.index(str(taken[0].as_of))]
    assert theirs["summary"] == evaluate(store, as_of=taken[0].as_of).summary.model_dump(mode="json")


@pytest.mark.slow
@pytest.mark.skipif(not crew.spare_cores(), reason="there is only one core")
def test_an_interrupt_leaves_no_process_and_no_run_at_work(home, store):
    load(store, app_reviews(800))
    command = [Path(sys.executable).with_name("hindcast"), "backtest", "--every", "2", "--count", "100", "--json"]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, preexec_fn=restore) as process:
        while len(list((home.dagster / "running").glob("*-????????????"))) < 2 and process.poll() is None:
            time.sleep(0.05)
        others = psutil.Process(process.pid).children()
        os.kill(process.pid, signal.SIGINT)
        assert b"Interrupted" in process.stderr.read()
    assert (process.returncode, bool(others), any(each.is_running() for each in others)) == (130, True, False)
    assert not open_instance(home).get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED]))
