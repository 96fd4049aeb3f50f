"""Finding runs whose process was killed, which Dagster would show as started for ever.

A run holds the lock on a file while it executes. The system releases it when the process dies.
"""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

import dagster as dg

from pipelines.audits.registry import AUDITS
from pipelines.config.home import Home
from pipelines.store.locks import holding, is_abandoned

DIED = "Its process was killed or lost. Nothing stored was harmed; run it again to finish."

_JOBS = ("ingest", "evaluate", "refresh", "publish", "experiment", *(each.job for each in AUDITS))
_GRACE_SECONDS = 120
"""How long a run may be silent without a lock, which it lacks for a moment at its start and end."""


@contextlib.contextmanager
def alive(home: Home, run_id: str) -> Iterator[None]:
    """Hold the run's lock."""
    lock_file = _lock_file(home, run_id)
    draft = lock_file.with_suffix(".draft")
    with holding(draft):
        draft.replace(lock_file)  # It is locked first, so that it is never seen unlocked.
        try:
            yield
        finally:
            lock_file.unlink(missing_ok=True)


def end_dead_runs(home: Home, instance: dg.DagsterInstance) -> list[str]:
    """Mark each run whose process is gone as failed or cancelled, and return their ids."""
    unfinished = dg.RunsFilter(
        statuses=[dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
    )
    ended = []
    for run in instance.get_runs(unfinished):
        if not _is_dead(home, instance, run):
            continue
        latest = instance.get_run_by_id(run.run_id)  # It may have finished since it was listed.
        if latest and not latest.is_finished:
            if latest.status == dg.DagsterRunStatus.CANCELING:
                instance.report_run_canceled(latest)
            else:
                instance.report_run_failed(latest, DIED)
            ended.append(run.run_id)
        _lock_file(home, run.run_id).unlink(missing_ok=True)
    return ended


def _lock_file(home: Home, run_id: str) -> Path:
    return home.dagster / "running" / run_id


def _is_dead(home: Home, instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    lock_file = _lock_file(home, run.run_id)
    if is_abandoned(lock_file):
        return True
    return not lock_file.exists() and _is_hindcast_run(run) and _is_silent(run, instance)


def _is_hindcast_run(run: dg.DagsterRun) -> bool:
    """The instance may serve other code too, whose runs hold no lock."""
    origin = run.job_code_origin
    if origin is None:
        return run.job_name in _JOBS
    return "pipelines.definitions" in origin.repository_origin.code_pointer.describe()


def _is_silent(run: dg.DagsterRun, instance: dg.DagsterInstance) -> bool:
    newest = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
    return bool(newest) and time.time() - newest[0].timestamp > _GRACE_SECONDS
