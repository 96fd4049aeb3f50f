"""The daemon's night. A schedule ingests each audience, and a sensor then scores it.

`operations/nightly.py` decides what is done. This module reads the night's progress from Dagster's
runs, and requests one run for each ingest and each partition.
"""

import datetime as dt

import dagster as dg

from pipelines import jobs
from pipelines.assets.partitions import (
    AUDIENCES,
    MODEL_STOPPED,
    NIGHT_BEGAN,
    NIGHTLY,
    partition_key,
)
from pipelines.config.automation import NightlySettings
from pipelines.operations.nightly import (
    Night,
    NightProgress,
    Partition,
    begin_night,
    nightly_ingests,
)
from pipelines.resources.home import HomeResource
from pipelines.sensors.calendar import check_calendar
from pipelines.sensors.runs import PARTITION_TAG, ingest_request

_LONGEST_NIGHT = dt.timedelta(days=1)
"""The dates that a night has not started by then are left for the next night."""
_SUCCEEDED_OR_FAILED = (dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE)


def nightly_schedule(timing: NightlySettings) -> dg.ScheduleDefinition:
    @dg.schedule(
        job=jobs.ingest,
        cron_schedule=timing.cron,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def nightly(
        context: dg.ScheduleEvaluationContext, home: HomeResource
    ) -> list[dg.RunRequest] | dg.SkipReason:
        """Pull and ingest each audience. Sensors then score it and publish the report."""
        settings = home.settings()
        began_at = context.scheduled_execution_time
        ingests = nightly_ingests(home.folder, settings)
        if not ingests:
            return dg.SkipReason("There is no audience yet.")
        night = begin_night(home.folder, settings, began_at)
        context.instance.add_dynamic_partitions(AUDIENCES, [each.audience for each in ingests])
        tags = {NIGHTLY: str(night.as_of), NIGHT_BEGAN: began_at.isoformat()}
        return [
            ingest_request(ingest.audience, run_key=ingest.audience, tags=tags, pull=ingest.pull)
            for ingest in ingests
        ]

    return nightly


@dg.sensor(
    job=jobs.evaluate, minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING
)
def evaluate_the_night(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SensorResult:
    """Score each audience once its nightly ingest has ended, and then the dates that were missed.

    An audience whose ingest failed is scored on the reviews that it already has. One whose
    reviews have ended is scored once, as of its newest review.
    """
    runs = runs_of_latest_night(context.instance)
    last_finished_night = context.cursor
    if not runs or runs[0].tags[NIGHT_BEGAN] == last_finished_night:
        return dg.SensorResult(skip_reason="No night is under way.", cursor=last_finished_night)
    tags = {name: runs[0].tags[name] for name in (NIGHTLY, NIGHT_BEGAN)}
    night = Night(home.store, home.settings(), dt.date.fromisoformat(tags[NIGHTLY]))

    # Dates that share a budget run one at a time, so that each knows how much of it is left.
    one_at_a_time = night.settings.personas.engine == "llm"
    if one_at_a_time and not all(run.is_finished for run in _of_job(runs, jobs.evaluate.name)):
        return dg.SensorResult(skip_reason="Waiting for a date to be scored.")

    for run in _of_job(runs, jobs.ingest.name):
        if run.status in _SUCCEEDED_OR_FAILED:
            night.record_ingest_end(run.tags[PARTITION_TAG], succeeded=run.is_success)
    partitions, delays = check_calendar(context, home, _partitions_to_launch(night, runs))
    if not partitions and not delays and all(run.is_finished for run in runs):
        summary = " ".join(["The night is finished.", *night.notes()])
        return dg.SensorResult(skip_reason=summary, cursor=tags[NIGHT_BEGAN])
    if not partitions:
        return dg.SensorResult(skip_reason=" ".join(delays) or "Waiting for the night's runs.")
    if one_at_a_time:
        partitions = partitions[:1]
    return dg.SensorResult([_evaluate_request(partition, tags) for partition in partitions])


def _partitions_to_launch(night: Night, runs: list[dg.DagsterRun]) -> list[Partition]:
    """The night's partitions that have no run yet and may start now, in order."""
    progress = _progress_of(runs)
    launched = {run.tags.get(PARTITION_TAG) for run in runs}
    return [
        partition
        for partition in night.partitions()
        if partition_key(*partition) not in launched and night.may_start(partition, progress)
    ]


def _progress_of(runs: list[dg.DagsterRun]) -> NightProgress:
    ingests = _of_job(runs, jobs.ingest.name)
    # An ingest that someone cancelled is left out, so its audience is not scored.
    ended = [run for run in ingests if run.status in _SUCCEEDED_OR_FAILED]
    return NightProgress(
        ingested=frozenset(run.tags[PARTITION_TAG] for run in ended),
        is_ingesting=not all(run.is_finished for run in ingests),
        model_stopped=any(MODEL_STOPPED in run.tags for run in runs),
    )


def _of_job(runs: list[dg.DagsterRun], job_name: str) -> list[dg.DagsterRun]:
    return [run for run in runs if run.job_name == job_name]


def runs_of_latest_night(instance: dg.DagsterInstance) -> list[dg.DagsterRun]:
    """Every run of the newest night, or none if that night began too long ago."""
    earliest_start = dt.datetime.now(dt.UTC) - _LONGEST_NIGHT
    recent_ingests = instance.get_runs(
        dg.RunsFilter(job_name=jobs.ingest.name, created_after=earliest_start)
    )
    start_times = [run.tags[NIGHT_BEGAN] for run in recent_ingests if NIGHT_BEGAN in run.tags]
    if not start_times:
        return []
    return list(instance.get_runs(dg.RunsFilter(tags={NIGHT_BEGAN: max(start_times)})))


def _evaluate_request(partition: Partition, tags: dict[str, str]) -> dg.RunRequest:
    key = partition_key(*partition)
    return dg.RunRequest(run_key=f"{tags[NIGHT_BEGAN]} {key}", partition_key=key, tags=tags)
