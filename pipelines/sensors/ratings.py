"""The sensor that audits the labels again when filled sheets arrive."""

import datetime as dt

import dagster as dg

from pipelines import jobs
from pipelines.operations.ratings import unaudited_ratings
from pipelines.resources.home import HomeResource
from pipelines.sensors.runs import unfinished_runs
from pipelines.store.files import digest


@dg.sensor(
    job=jobs.audit_labels,
    minimum_interval_seconds=30,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def audit_new_ratings(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SensorResult:
    """Audit the labels when a sheet in ratings/AUDIENCE/ is new or changed.

    An audit that fails is tried again each day.
    """
    if any(run.job_name == jobs.audit_labels.name for run in unfinished_runs(context.instance)):
        return dg.SensorResult(skip_reason="An audit is running.")
    now = dt.datetime.now(dt.UTC)
    requests = [
        dg.RunRequest(
            run_key=digest(audience, signature, str(now.date())),
            run_config={"ops": {"label_audit": {"config": {"audience": audience}}}},
        )
        for audience, signature in unaudited_ratings(home.folder, home.settings(), now).items()
    ]
    return dg.SensorResult(requests, None if requests else "No new ratings have arrived.")
