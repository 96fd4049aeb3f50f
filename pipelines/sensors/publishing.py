"""Bringing new runs to the site."""

import contextlib
import datetime as dt

import dagster as dg
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus

from pipelines import jobs
from pipelines.errors import InputError
from pipelines.publishing.site import contents, is_current, settings_to_publish_by, take_down
from pipelines.resources.home import HomeResource
from pipelines.sensors.runs import unfinished
from pipelines.store.files import digest

_LONGEST_WAIT = dt.timedelta(minutes=10)
_REQUESTED = BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED])


@dg.sensor(
    job=jobs.publish, minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING
)
def publish_new_runs(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SensorResult:
    """Publish once the evaluations have finished, or every ten minutes of a long backfill, and at least daily."""
    now = dt.datetime.now(dt.UTC)
    try:
        settings = home.settings()
        if is_current(home.folder, settings, now):
            return dg.SensorResult(skip_reason="The site shows every stored run.", cursor="")
        state = contents(home.store, settings, now)
    except InputError as error:  # The run will fail with this, where it is seen and sends an alert.
        state = str(error)
    with contextlib.suppress(InputError):  # Here and now, since a run would wait for others.
        take_down(home.folder, settings_to_publish_by(home.folder, home.stand_in))
    behind_since = dt.datetime.fromisoformat(context.cursor) if context.cursor else now
    running = {run.job_name for run in unfinished(context.instance)}
    backfilling = context.instance.get_backfills_count(_REQUESTED)
    if "publish" in running or ((running or backfilling) and now - behind_since < _LONGEST_WAIT):
        return dg.SensorResult(
            skip_reason="Waiting for runs to finish.", cursor=behind_since.isoformat()
        )
    # One attempt an hour for each state of the store and site, so that a failure is not repeated at every tick.
    key = digest(state, home.folder.site.resolve().name, f"{now:%F %H}")
    return dg.SensorResult([dg.RunRequest(run_key=key)], cursor="")
