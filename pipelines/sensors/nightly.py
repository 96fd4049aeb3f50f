"""The night: a schedule brings each audience's reviews, and a sensor then scores it. Each has runs of its own."""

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
from pipelines.config.settings import Settings
from pipelines.operations.nightly import (
    Partition,
    begin_night,
    end_ingest,
    intakes,
    night_partitions,
)
from pipelines.resources.home import HomeResource
from pipelines.reviews.audiences import sharing
from pipelines.sensors.runs import ingest_request
from pipelines.store.store import Store

_LONGEST_NIGHT = dt.timedelta(days=1)
"""What a night has not begun by then is left for the next to make up."""
_ENDED = (dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE)
_PARTITION = "dagster/partition"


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
        """Pull and ingest each audience. Its evaluation as of the last settled day follows, and then the report."""
        settings = home.settings()
        began, pulls = context.scheduled_execution_time, intakes(home.folder, settings)
        begin_night(home.folder, settings, began)
        context.instance.add_dynamic_partitions(AUDIENCES, list(pulls))
        tags = {NIGHTLY: str(settings.nightly.settled_day(began)), NIGHT_BEGAN: began.isoformat()}
        requests = [
            ingest_request(name, name, tags, pull=pull, inbox=True) for name, pull in pulls.items()
        ]
        return requests or dg.SkipReason("There is no audience yet.")

    return nightly


@dg.sensor(
    job=jobs.evaluate, minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING
)
def evaluate_the_night(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SensorResult:
    """Score each audience once its nightly ingest has ended, and then make up the dates that were missed.

    If a store failed, its audience is scored on what there is.
    """
    runs = _latest_night(context.instance)
    if (
        not runs or context.cursor == runs[0].tags[NIGHT_BEGAN]
    ):  # The cursor names the last night that was finished.
        return dg.SensorResult(skip_reason="No night is under way.", cursor=context.cursor)
    settings, tags = home.settings(), {name: runs[0].tags[name] for name in (NIGHTLY, NIGHT_BEGAN)}
    # Dates that share a budget go one at a time, so that each knows how much of it is left.
    one_at_a_time = settings.personas.engine == "llm"
    if one_at_a_time and any(
        run.job_name == jobs.evaluate.name and not run.is_finished for run in runs
    ):
        return dg.SensorResult(skip_reason="Waiting for a date to be scored.")
    for run in runs:
        if run.job_name == jobs.ingest.name and run.is_success:
            end_ingest(home.store, settings, run.tags[_PARTITION])
    waiting = _waiting(runs, home.store, settings)
    if not waiting and all(run.is_finished for run in runs):
        return dg.SensorResult(skip_reason="The night is finished.", cursor=tags[NIGHT_BEGAN])
    starting = waiting[:1] if one_at_a_time else waiting
    context.instance.add_dynamic_partitions(AUDIENCES, sorted({each.audience for each in starting}))
    requests = [_evaluate_request(each, tags) for each in starting]
    return dg.SensorResult(requests, None if requests else "Waiting for the night's runs.")


def _waiting(runs: list[dg.DagsterRun], store: Store, settings: Settings) -> list[Partition]:
    """The night's dates that have no run yet and can be started, in order."""
    tonight = dt.date.fromisoformat(runs[0].tags[NIGHTLY])
    ingests = [run for run in runs if run.job_name == jobs.ingest.name]
    ingested = {
        name
        for run in ingests
        if run.status in _ENDED
        for name in sharing(run.tags[_PARTITION], settings)
    }
    launched = {run.tags.get(_PARTITION) for run in runs}
    waiting = [
        each
        for each in night_partitions(store, settings, tonight)
        if each.audience in ingested and partition_key(*each) not in launched
    ]
    may_make_up = all(run.is_finished for run in ingests) and not any(
        MODEL_STOPPED in run.tags for run in runs
    )
    return [each for each in waiting if may_make_up or each.as_of == tonight]


def _latest_night(instance: dg.DagsterInstance) -> list[dg.DagsterRun]:
    """All the runs of the newest night, unless that began too long ago."""
    lately = dg.RunsFilter(
        job_name=jobs.ingest.name, created_after=dt.datetime.now(dt.UTC) - _LONGEST_NIGHT
    )
    nights = [run.tags[NIGHT_BEGAN] for run in instance.get_runs(lately) if NIGHT_BEGAN in run.tags]
    return list(instance.get_runs(dg.RunsFilter(tags={NIGHT_BEGAN: max(nights)}))) if nights else []


def _evaluate_request(partition: Partition, tags: dict[str, str]) -> dg.RunRequest:
    key = partition_key(*partition)
    return dg.RunRequest(run_key=f"{tags[NIGHT_BEGAN]} {key}", partition_key=key, tags=tags)
