"""Telling a run that is at work from one whose process was killed, which Dagster would show as started for ever."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

import dagster as dg

from pipelines.config.home import Home
from pipelines.store.locks import holding, is_abandoned

_AUDITS = ("retrieval", "labels", "interventions", "simulator")
_JOBS = ("ingest", "evaluate", "publish", "experiment", *(f"audit_{name}" for name in _AUDITS))
_GRACE_SECONDS = 120
"""For the moments at either end of a run in which it holds no lock."""
DIED = "Its process was killed or lost. Nothing stored was harmed; run it again to finish."


@contextlib.contextmanager
def alive(home: Home, run_id: str) -> Iterator[None]:
    sign = _sign(home, run_id)
    with holding(draft := sign.with_suffix(".draft")):
        draft.replace(sign)  # It is never seen unlocked while the run lives.
        try:
            yield
        finally:
            sign.unlink(missing_ok=True)


def end_dead_runs(home: Home, instance: dg.DagsterInstance) -> list[str]:
    """Mark them as failed, and return their ids."""
    ended = []
    for run in instance.get_runs(
        dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING])
    ):
        sign = _sign(home, run.run_id)
        if not (
            is_abandoned(sign)
            or (not sign.exists() and _is_ours(run) and _is_silent(run, instance))
        ):
            continue
        if (latest := instance.get_run_by_id(run.run_id)) and not latest.is_finished:
            if latest.status == dg.DagsterRunStatus.CANCELING:
                instance.report_run_canceled(latest)
            else:
                instance.report_run_failed(latest, DIED)
            ended.append(run.run_id)
        sign.unlink(missing_ok=True)
    return ended


def _sign(home: Home, run_id: str) -> Path:
    return home.dagster / "running" / run_id


def _is_ours(run: dg.DagsterRun) -> bool:
    """The instance may serve other code too, whose runs hold no lock."""
    origin = run.job_code_origin
    ours = (
        origin is None
        or "pipelines.definitions" in origin.repository_origin.code_pointer.describe()
    )
    return ours and (origin is not None or run.job_name in _JOBS)


def _is_silent(run: dg.DagsterRun, instance: dg.DagsterInstance) -> bool:
    last = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
    return bool(last) and time.time() - last[0].timestamp > _GRACE_SECONDS
