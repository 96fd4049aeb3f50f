"""Calling the webhook."""

import datetime as dt

import dagster as dg

from pipelines.assets.evaluation import REFUSED
from pipelines.config.automation import AlertSettings
from pipelines.config.loading import alert_settings
from pipelines.operations.alerts import Alert, send
from pipelines.operations.staleness import grown_old
from pipelines.resources.home import HomeResource


@dg.run_failure_sensor(minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
def alert_on_failure(context: dg.RunFailureSensorContext, home: HomeResource) -> None:
    """Call the webhook, if one is set, when a run fails or a check refuses it."""
    run, reason, refused = (
        context.dagster_run,
        context.failure_event.message or "The run failed.",
        False,
    )
    where: dict[str, str] = {}
    for event in context.get_step_failure_events():
        failure = event.step_failure_data
        if explanation := failure.user_failure_data:
            reason, refused = explanation.description or reason, REFUSED in explanation.metadata
            where = {name: str(entry.value) for name, entry in explanation.metadata.items()}
        elif failure.error:  # Its message could quote a review, so it stays in Dagster's log.
            reason = f"An unexpected {(failure.error.cause or failure.error).cls_name}; see the run's log in Dagster."
    keys = [
        run.tags.get(f"dagster/{tag}", "")
        for tag in ("partition", "asset_partition_range_start", "asset_partition_range_end")
    ]
    days = dict.fromkeys(key.split("|")[0] for key in keys if "|" in key)
    alert = Alert(
        event="refusal" if refused else "failure",
        job=run.job_name if not run.job_name.startswith("__") else "backfill",
        audience=where.get("audience")
        or " to ".join(dict.fromkeys(key.split("|")[-1] for key in keys if key))
        or None,
        as_of=where.get("as_of") or " to ".join(days) or None,
        reason=reason,
        dagster_run_id=run.run_id,
    )
    send(alert, _settings(home))


@dg.sensor(minimum_interval_seconds=600, default_status=dg.DefaultSensorStatus.RUNNING)
def alert_on_staleness(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SkipReason:
    """Call the webhook, if one is set, when an audience's newest run or newest review becomes old."""
    if (alerts := _settings(home)).address is None:
        return dg.SkipReason("No webhook is set.")
    old, told = (
        grown_old(home.folder, home.settings(), dt.datetime.now(dt.UTC)),
        (context.cursor or "").split("\n"),
    )
    if news := [sentence for sentence in old if sentence not in told]:
        send(Alert(event="stale", reason=" ".join(news)), alerts)
    context.update_cursor("\n".join(old))
    return dg.SkipReason(" ".join(old) or "Nothing is old.")


def _settings(home: HomeResource) -> AlertSettings:
    return alert_settings(home.folder, home.stand_in)
