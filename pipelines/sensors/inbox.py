"""The sensor that ingests the files dropped in the inbox."""

import datetime as dt

import dagster as dg

from pipelines import jobs
from pipelines.assets.partitions import AUDIENCES
from pipelines.errors import InputError
from pipelines.operations.inbox import Inbox, inbox_folders
from pipelines.resources.home import HomeResource
from pipelines.sensors.runs import PARTITION_TAG, hourly_key, ingest_request, unfinished_runs
from pipelines.store.files import digest


@dg.sensor(
    # Given the job itself, Dagster copies the sensor and warns of a beta argument of its own.
    job_name=jobs.ingest.name,
    minimum_interval_seconds=10,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def ingest_the_inbox(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SensorResult:
    """Ingest the files in inbox/AUDIENCE/ once they stop growing. A new folder adds an audience."""
    settings = home.settings()
    now = dt.datetime.now(dt.UTC)
    being_ingested = {
        run.tags.get(PARTITION_TAG)
        for run in unfinished_runs(context.instance)
        if run.job_name == jobs.ingest.name
    }
    requests = {}
    for audience in inbox_folders(home.folder).keys() - being_ingested:
        work = _describe_waiting_work(Inbox(home.folder, settings, audience), now)
        if work:
            run_key = digest(work, settings.model_dump_json(), hourly_key(now))
            requests[audience] = ingest_request(audience, run_key)
    if not requests:
        return dg.SensorResult(run_requests=[], skip_reason="No new file has settled.")
    context.instance.add_dynamic_partitions(AUDIENCES, list(requests))
    return dg.SensorResult(run_requests=list(requests.values()))


def _describe_waiting_work(inbox: Inbox, now: dt.datetime) -> str | None:
    """Text that changes whenever the waiting files do, or None if no run is needed."""
    try:
        files = inbox.waiting_files(now)
    except (InputError, OSError) as error:
        # Request a run anyway. It fails with this error, which shows in the UI and sends an alert.
        return ascii(str(error))
    return ascii(files) if files else None
