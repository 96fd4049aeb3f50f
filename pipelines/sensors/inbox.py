"""The sensors that ingest the files dropped in the inbox, and then score their audiences."""

import contextlib
import datetime as dt
import json

import dagster as dg

from pipelines import jobs
from pipelines.assets.partitions import AUDIENCES, partition_key
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.operations.inbox import Inbox, inbox_folders, misplaced_file_warnings
from pipelines.operations.nightly import Partition, partitions_after_delivery
from pipelines.resources.home import HomeResource
from pipelines.sensors.calendar import check_calendar
from pipelines.sensors.runs import PARTITION_TAG, hourly_key, ingest_request, unfinished_runs
from pipelines.store.files import digest

_MAX_PROBLEMS_SHOWN = 5


@dg.sensor(
    # Given the job itself, Dagster copies the sensor and warns of a beta argument of its own.
    job_name=jobs.ingest.name,
    minimum_interval_seconds=10,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def ingest_the_inbox(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SensorResult:
    """Ingest the files in inbox/AUDIENCE/ once they stop growing. A new folder adds an audience.

    The cursor names the files that are misplaced or were refused.
    """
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
    # The UI lists each tick's cursor. It shows a skip reason only on request, and a tick that
    # requests a run cannot have one.
    problems = _describe_problems(home.folder, settings)
    cursor = problems or "No file is misplaced or refused."
    if not requests:
        return dg.SensorResult(skip_reason=problems or "No new file has settled.", cursor=cursor)
    context.instance.add_dynamic_partitions(AUDIENCES, list(requests))
    return dg.SensorResult(run_requests=list(requests.values()), cursor=cursor)


@dg.sensor(
    job=jobs.evaluate, minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING
)
def evaluate_the_inbox(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SensorResult:
    """Score an audience as of its newest review, once after each ingest from its inbox.

    The cursor holds the id of each audience's last ingest that has been dealt with.
    """
    settings = home.settings()
    now = dt.datetime.now(dt.UTC)
    dealt_with = _read_cursor(context.cursor)
    requests, notes = [], []
    for audience, ingest_id in _deliveries(home.folder, settings).items():
        if dealt_with.get(audience) == ingest_id:
            continue
        wanted = partitions_after_delivery(home.store, audience, settings, now)
        if wanted and settings.personas.engine == "llm":
            notes.append(
                f"{audience} is left for the night, since a language model is called only within "
                "the night's budget."
            )
            continue
        partitions, delays = check_calendar(context, home, wanted)
        requests += [_evaluate_request(partition, ingest_id) for partition in partitions]
        notes += delays
        if not delays:
            dealt_with[audience] = ingest_id
    skip_reason = None if requests else " ".join(notes) or "No new reviews need scoring."
    return dg.SensorResult(requests, skip_reason, cursor=json.dumps(dealt_with))


def _describe_waiting_work(inbox: Inbox, now: dt.datetime) -> str | None:
    """Text that changes whenever the waiting files do, or None if no run is needed."""
    try:
        files = inbox.waiting_files(now)
    except (InputError, OSError) as error:
        # Request a run anyway. It fails with this error, which shows in the UI and sends an alert.
        return ascii(str(error))
    return ascii(files) if files else None


def _describe_problems(home: Home, settings: Settings) -> str:
    """A sentence for each file that will not be read as things stand. Empty if there is none."""
    problems = misplaced_file_warnings(home)
    for audience in inbox_folders(home):
        try:
            refusals = Inbox(home, settings, audience).refusals()
        except (InputError, OSError) as error:
            problems.append(str(error))
            continue
        for path, reason in refusals.items():
            about_the_file = reason if str(path) in reason else f"{path}: {reason}"
            problems.append("Refused: " + about_the_file.replace(str(home.inbox), home.inbox.name))
    shown = problems[:_MAX_PROBLEMS_SHOWN]
    if len(problems) > len(shown):
        shown.append(f"`hindcast status` lists {len(problems) - len(shown):,} more.")
    # A file's name need not be valid Unicode, but what the UI is sent must be.
    return " ".join(shown).encode(errors="backslashreplace").decode()


def _deliveries(home: Home, settings: Settings) -> dict[str, int]:
    """The id of each audience's newest ingest, if that came from the inbox."""
    ids = {}
    for audience in inbox_folders(home):
        # An audience with a damaged file is reported when its ingest or its night fails.
        with contextlib.suppress(InputError, OSError):
            ingest_id = Inbox(home, settings, audience).last_delivery()
            if ingest_id:
                ids[audience] = ingest_id
    return ids


def _read_cursor(cursor: str | None) -> dict[str, int]:
    """The cursor's ids by audience. Empty if someone has edited it into something else."""
    try:
        return dict(json.loads(cursor or "{}"))
    except (TypeError, ValueError):
        return {}


def _evaluate_request(partition: Partition, ingest_id: int) -> dg.RunRequest:
    key = partition_key(*partition)
    return dg.RunRequest(run_key=f"ingest {ingest_id} {key}", partition_key=key)
