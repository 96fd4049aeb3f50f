"""The sensors that call the webhook: one for failed runs, and one for old data."""

import datetime as dt
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import dagster as dg

from pipelines.assets.failures import REFUSED
from pipelines.config.automation import AlertSettings
from pipelines.config.loading import alert_settings
from pipelines.operations.alerts import Alert, send_alert
from pipelines.operations.staleness import old_data_warnings
from pipelines.resources.home import HomeResource
from pipelines.sensors.runs import PARTITION_TAG

_PARTITION_KEY_TAGS = (
    PARTITION_TAG,
    "dagster/asset_partition_range_start",
    "dagster/asset_partition_range_end",
)


@dataclass
class _FailureDetails:
    reason: str
    metadata: dict[str, str] = field(default_factory=dict)
    """The metadata of the `dg.Failure` that a step raised, if one did."""


@dg.run_failure_sensor(minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
def alert_on_failure(context: dg.RunFailureSensorContext, home: HomeResource) -> None:
    """Call the webhook, if one is set, when a run fails or a check refuses it."""
    run = context.dagster_run
    details = _failure_details(context)
    audiences, dates = _audiences_and_dates(run.tags)
    alert = Alert(
        event="refusal" if REFUSED in details.metadata else "failure",
        # Dagster calls the job of a backfill from the lineage view __ASSET_JOB.
        job="backfill" if run.job_name.startswith("__") else run.job_name,
        audience=details.metadata.get("audience") or audiences,
        as_of=details.metadata.get("as_of") or dates,
        reason=details.reason,
        dagster_run_id=run.run_id,
    )
    send_alert(alert, _alert_settings(home))


@dg.sensor(minimum_interval_seconds=600, default_status=dg.DefaultSensorStatus.RUNNING)
def alert_on_staleness(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SkipReason:
    """Call the webhook, if one is set, when an audience's newest run or review becomes old."""
    settings = _alert_settings(home)
    if settings.address is None:
        return dg.SkipReason("No webhook is set.")
    warnings = old_data_warnings(home.folder, home.settings(), dt.datetime.now(dt.UTC))
    # The cursor holds the last tick's warnings, so that each is sent only once.
    already_sent = (context.cursor or "").split("\n")
    new_warnings = [warning for warning in warnings if warning not in already_sent]
    if new_warnings:
        send_alert(Alert(event="stale", reason=" ".join(new_warnings)), settings)
    sentences = warnings or ["Nothing is old."]
    context.update_cursor("\n".join(sentences))
    return dg.SkipReason(" ".join(sentences))


def _failure_details(context: dg.RunFailureSensorContext) -> _FailureDetails:
    details = _FailureDetails(context.failure_event.message or "The run failed.")
    for event in context.get_step_failure_events():
        failure = event.step_failure_data
        expected = failure.user_failure_data
        if expected:
            details.reason = expected.description or details.reason
            details.metadata = {name: str(entry.value) for name, entry in expected.metadata.items()}
        elif failure.error:
            # The error's own message could quote a review, so it stays in Dagster's log.
            error = failure.error.cause or failure.error
            details.reason = f"An unexpected {error.cls_name}; see the run's log in Dagster."
    return details


def _audiences_and_dates(tags: Mapping[str, str]) -> tuple[str | None, str | None]:
    """The audience and the date of a run's partition, or their ranges in a backfill.

    A partition key is `DATE|AUDIENCE` for an evaluation, and `AUDIENCE` for an ingest.
    """
    keys = [tags[tag] for tag in _PARTITION_KEY_TAGS if tags.get(tag)]
    audiences = [key.split("|")[-1] for key in keys]
    dates = [key.split("|")[0] for key in keys if "|" in key]
    return _as_range(audiences), _as_range(dates)


def _as_range(values: Iterable[str]) -> str | None:
    return " to ".join(dict.fromkeys(values)) or None


def _alert_settings(home: HomeResource) -> AlertSettings:
    return alert_settings(home.folder, home.settings_file)
