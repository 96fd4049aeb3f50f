"""The sensor that publishes the site when it falls behind the stored runs."""

import contextlib
import datetime as dt

import dagster as dg

from pipelines import jobs
from pipelines.errors import InputError
from pipelines.publishing.site import content_digest, is_current, settings_to_publish_by, take_down
from pipelines.resources.home import HomeResource
from pipelines.sensors.runs import hourly_key, unfinished_runs
from pipelines.store.files import digest

_LONGEST_WAIT = dt.timedelta(minutes=10)
_BEHIND_SINCE = "Behind since "
"""Starts the cursor while publishing waits, followed by the time at which the site fell behind.

At other times the cursor holds other words, because Dagster ignores an empty one in a result.
"""
_RECENT_BACKFILLS = 20
"""How many backfills to look at. If only an older one is running, the site is published sooner."""


@dg.sensor(
    job=jobs.publish, minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING
)
def publish_new_runs(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SensorResult:
    """Publish once runs have finished, every ten minutes of a long backfill, and at least daily."""
    now = dt.datetime.now(dt.UTC)
    try:
        settings = home.settings()
        if is_current(home.folder, settings, now):
            return dg.SensorResult(
                skip_reason="The site shows every stored run.", cursor="Up to date"
            )
        store_state = content_digest(home.store, settings, now)
    except InputError as error:
        # Request a run anyway. It fails with this error, which shows in the UI and sends an alert.
        store_state = str(error)

    # What may no longer be public comes down at once, since a publish run may have to wait.
    with contextlib.suppress(InputError):
        take_down(home.folder, settings_to_publish_by(home.folder, home.settings_file))

    behind_since = _behind_since(context.cursor or "") or now
    if _should_wait(context.instance, now - behind_since):
        cursor = _BEHIND_SINCE + behind_since.isoformat(timespec="seconds")
        return dg.SensorResult(skip_reason="Waiting for runs to finish.", cursor=cursor)
    current_build = home.folder.site.resolve().name
    run_key = digest(store_state, current_build, hourly_key(now))
    return dg.SensorResult([dg.RunRequest(run_key=run_key)], cursor="Publishing")


def _behind_since(cursor: str) -> dt.datetime | None:
    """The time in a waiting cursor. None for any other, such as an earlier release's bare time."""
    if not cursor.startswith(_BEHIND_SINCE):
        return None
    try:
        return dt.datetime.fromisoformat(cursor.removeprefix(_BEHIND_SINCE)).astimezone(dt.UTC)
    except ValueError:
        return None  # Anyone can edit a cursor in the UI.


def _should_wait(instance: dg.DagsterInstance, waited: dt.timedelta) -> bool:
    running_jobs = {run.job_name for run in unfinished_runs(instance)}
    if jobs.publish.name in running_jobs:
        return True
    if waited >= _LONGEST_WAIT:
        return False
    return bool(running_jobs) or _is_backfilling(instance)


def _is_backfilling(instance: dg.DagsterInstance) -> bool:
    # Dagster does not export the enum of a backfill's statuses, so the name is compared.
    backfills = instance.get_backfills(limit=_RECENT_BACKFILLS)
    return any(backfill.status.name == "REQUESTED" for backfill in backfills)
