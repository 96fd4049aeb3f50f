"""Keeping Dagster's own state bounded, by deleting what it recorded long ago."""

import datetime as dt
from pathlib import Path

import dagster as dg
import sqlalchemy

from pipelines.config.home import Home

_RUNS_AT_ONCE = 2_000
"""A first tidying of years of runs is spread over several publications."""
_FINISHED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
_NO_RUN = ""
"""The run id of the events that a sensor reports."""

# Dagster has no call that deletes a check's results, or an event that belongs to no run.
_DELETE_CHECKS = "DELETE FROM asset_check_executions WHERE run_id = :run_id"
_OLD_EVENTS = "FROM event_logs WHERE run_id = :run_id AND timestamp < :before"
_DELETE_EVENTS = (
    f"DELETE FROM asset_event_tags WHERE event_id IN (SELECT id {_OLD_EVENTS})",
    f"DELETE {_OLD_EVENTS}",
)


def forget_history(home: Home, instance: dg.DagsterInstance, before: dt.datetime) -> int:
    """Delete the runs, events and ticks from before a time, and return the number of runs.

    An instance that is not the home's own may hold other people's runs, and is left alone.
    """
    if Path(instance.root_directory).resolve() != home.dagster.resolve():
        return 0
    old_runs = instance.get_run_ids(
        dg.RunsFilter(statuses=_FINISHED, updated_before=before), limit=_RUNS_AT_ONCE
    )
    storage = instance.event_log_storage
    connect = storage.index_connection  # type: ignore[attr-defined]
    for run_id in old_runs:
        # The run's own row goes last, so that a kill leaves nothing that is not found again.
        storage.delete_events(run_id)
        with connect() as connection:
            connection.execute(sqlalchemy.text(_DELETE_CHECKS), {"run_id": run_id})
        _delete_files(home, run_id)
        instance.run_storage.delete_run(run_id)
    with connect() as connection:
        _delete_events_without_a_run(connection, before)
    for state in instance.all_instigator_state():
        instance.purge_ticks(state.instigator_origin_id, state.selector_id, before.timestamp())
    return len(old_runs)


def _delete_events_without_a_run(connection: sqlalchemy.Connection, before: dt.datetime) -> None:
    time = sqlalchemy.bindparam("before", before.replace(tzinfo=None), sqlalchemy.DateTime())
    for statement in _DELETE_EVENTS:
        connection.execute(sqlalchemy.text(statement).bindparams(time, run_id=_NO_RUN))


def _delete_files(home: Home, run_id: str) -> None:
    """With SQLite each run has a database of its own, which Dagster empties and leaves behind."""
    for path in (home.dagster / "history" / "runs").glob(f"{run_id}.db*"):
        path.unlink(missing_ok=True)
