"""The night: a schedule brings each audience's reviews, and a sensor then scores it. Each has runs of its own."""

import datetime as dt

import dagster as dg

from pipelines import jobs
from pipelines.assets.partitions import AUDIENCES, NIGHTLY, partition_key
from pipelines.config.automation import NightlySettings
from pipelines.operations.nightly import intakes
from pipelines.resources.home import HomeResource
from pipelines.reviews.audiences import sharing
from pipelines.sensors.runs import ingest_request


def nightly_schedule(timing: NightlySettings) -> dg.ScheduleDefinition:
    @dg.schedule(
        job=jobs.ingest,
        cron_schedule=timing.cron,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def nightly(context: dg.ScheduleEvaluationContext, home: HomeResource) -> list[dg.RunRequest] | dg.SkipReason:
        """Pull and ingest each audience. Its evaluation as of the last settled day follows, and then the report."""
        settings = home.settings()
        day, pulls = str(settings.nightly.settled_day(context.scheduled_execution_time)), intakes(home.folder, settings)
        context.instance.add_dynamic_partitions(AUDIENCES, list(pulls))
        requests = [ingest_request(name, name, {NIGHTLY: day}, pull=pull, inbox=True) for name, pull in pulls.items()]
        return requests or dg.SkipReason("There is no audience yet.")

    return nightly


@dg.sensor(job=jobs.evaluate, minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
def evaluate_the_night(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SensorResult:
    """Score each audience once its nightly ingest has ended. If a store failed, it is scored on what there is."""
    since = dt.datetime.fromisoformat(context.cursor) if context.cursor else None
    ended = dg.RunsFilter(
        job_name="ingest",
        statuses=[dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE],
        # The overlap is for clocks that differ. A run key is launched once, however often it is asked for.
        updated_after=since - dt.timedelta(minutes=10) if since else dt.datetime.now(dt.UTC) - dt.timedelta(days=1),
    )
    now, settings, stored, requests = dt.datetime.now(dt.UTC), home.settings(), home.store.audiences(), []
    for run in context.instance.get_runs(ended):
        if (day := run.tags.get(NIGHTLY)) and (app := run.tags["dagster/partition"]) in stored:
            context.instance.add_dynamic_partitions(AUDIENCES, sharing(app, settings))
            requests += [
                dg.RunRequest(
                    run_key=f"{run.run_id} {name}",
                    partition_key=partition_key(name, dt.date.fromisoformat(day)),
                    tags={NIGHTLY: day},
                )
                for name in sharing(app, settings)
            ]
    return dg.SensorResult(requests, None if requests else "No nightly ingest has ended lately.", now.isoformat())
