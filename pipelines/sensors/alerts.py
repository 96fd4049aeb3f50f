"""Calling the webhook."""

import dagster as dg

from pipelines.assets.wiring import REFUSED
from pipelines.checks.freshness import report_is_fresh
from pipelines.config.automation import AlertSettings
from pipelines.config.loading import alert_settings
from pipelines.operations.alerts import Alert, send
from pipelines.publishing.site import published_report
from pipelines.resources.home import HomeResource


@dg.run_failure_sensor(minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
def alert_on_failure(context: dg.RunFailureSensorContext, home: HomeResource) -> None:
    """Call the webhook, if one is set, when a run fails or a check refuses it."""
    run, reason, refused = context.dagster_run, context.failure_event.message or "The run failed.", False
    for event in context.get_step_failure_events():
        failure = event.step_failure_data
        if explanation := failure.user_failure_data:
            reason, refused = explanation.description or reason, REFUSED in explanation.metadata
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
        audience=next((key.split("|")[-1] for key in keys if key), None),
        as_of=" to ".join(days) or None,
        reason=reason,
        dagster_run_id=run.run_id,
    )
    send(alert, _settings(home))


@dg.sensor(minimum_interval_seconds=600, default_status=dg.DefaultSensorStatus.RUNNING)
def alert_on_staleness(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SkipReason:
    """Call the webhook, if one is set, when an audience's newest run becomes old."""
    report, settings = published_report(home.folder), _settings(home)
    stale = {each.audience for each in report.audiences if each.stale} if report and settings.address else set()
    if report and stale - set((context.cursor or "").split()):
        send(Alert(event="stale", reason=report_is_fresh(report).message), settings)
    context.update_cursor(" ".join(sorted(stale)))
    return dg.SkipReason(f"Stale, and already reported: {', '.join(sorted(stale))}." if stale else "Nothing to report.")


def _settings(home: HomeResource) -> AlertSettings:
    return alert_settings(home.folder, home.stand_in)
