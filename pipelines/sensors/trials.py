"""The sensor that launches the night's work on trials."""

import dagster as dg

from pipelines import jobs
from pipelines.assets.partitions import NIGHT_BEGAN
from pipelines.clock import Clock
from pipelines.operations.trials import TrialWork
from pipelines.resources.home import HomeResource
from pipelines.sensors.nightly import runs_of_latest_night


def trials_sensor(job: dg.JobDefinition, clock: Clock) -> dg.SensorDefinition:
    # Given the job itself, Dagster copies the sensor and prints a warning about its own copy.
    @dg.sensor(
        job_name=job.name,
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def follow_the_trials(
        context: dg.SensorEvaluationContext, home: HomeResource
    ) -> dg.SensorResult:
        """Once the night's ingests have ended, seal any forecast that is due and score trials."""
        runs = runs_of_latest_night(context.instance)
        ingests = [run for run in runs if run.job_name == jobs.ingest.name]
        if not ingests or ingests[0].tags[NIGHT_BEGAN] == context.cursor:
            return dg.SensorResult(skip_reason="No night is under way.", cursor=context.cursor)
        if not all(run.is_finished for run in ingests):
            return dg.SensorResult(skip_reason="Waiting for the night's ingests.")
        night = ingests[0].tags[NIGHT_BEGAN]
        if not TrialWork(home.folder, home.settings(), clock).tonight():
            return dg.SensorResult(skip_reason="No trial needs anything tonight.", cursor=night)
        return dg.SensorResult([dg.RunRequest(run_key=night)], cursor=night)

    return follow_the_trials
