"""Loading what is dropped in the inbox."""

import datetime as dt

import dagster as dg

from pipelines import jobs
from pipelines.assets.partitions import AUDIENCES
from pipelines.errors import InputError
from pipelines.operations.inbox import Inbox, folders
from pipelines.resources.home import HomeResource
from pipelines.sensors.runs import ingest_request, unfinished
from pipelines.store.files import digest


@dg.sensor(
    job=jobs.ingest, minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING
)
def ingest_the_inbox(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SensorResult:
    """Ingest the files in inbox/AUDIENCE/ once they stop growing. A new folder is a new audience."""
    settings, now, requests = home.settings(), dt.datetime.now(dt.UTC), {}
    busy = {
        run.tags.get("dagster/partition")
        for run in unfinished(context.instance)
        if run.job_name == "ingest"
    }
    for audience in folders(home.folder).keys() - busy:
        try:
            waiting: object = Inbox(home.folder, settings, audience).waiting(now)
        except (
            InputError,
            OSError,
        ) as error:  # The run will fail with this, where it is seen and sends an alert.
            waiting = str(error)
        if waiting:
            # A run that dies leaves its files waiting, and they are tried once more each hour.
            key = digest(ascii(waiting), settings.model_dump_json(), f"{now:%F %H}")
            requests[audience] = ingest_request(audience, key, inbox=True)
    context.instance.add_dynamic_partitions(AUDIENCES, list(requests))
    return dg.SensorResult(
        list(requests.values()), None if requests else "No new file has settled."
    )
