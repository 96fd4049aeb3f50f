"""The Dagster entry point. `workspace.yaml`, the CLI and the tests all build the graph here."""

import datetime as dt
import os
from pathlib import Path

import dagster as dg

from pipelines import jobs
from pipelines.assets.accuracy_report import accuracy_report
from pipelines.assets.audits import audit_assets
from pipelines.assets.evaluation import evaluation_assets
from pipelines.assets.experiment import ExperimentResource
from pipelines.assets.failures import IN_MEMORY, as_dagster_failure
from pipelines.assets.lineage import version_assets
from pipelines.assets.partitions import evaluations
from pipelines.assets.raw_reviews import check_stored_reviews, raw_reviews
from pipelines.audits.registry import AUDITS
from pipelines.clock import Clock, utc_now
from pipelines.config.home import Home
from pipelines.evaluation.runner import Progress
from pipelines.resources.home import HomeResource
from pipelines.resources.language_model import LanguageModel
from pipelines.resources.report import PublishedReport
from pipelines.resources.sources import AppleFeed, AppStoreConnect, ExportFiles, GooglePlay
from pipelines.sensors.alerts import alert_on_failure, alert_on_staleness
from pipelines.sensors.inbox import evaluate_the_inbox, ingest_the_inbox
from pipelines.sensors.nightly import evaluate_the_night, nightly_schedule
from pipelines.sensors.publishing import publish_new_runs
from pipelines.sensors.ratings import audit_new_ratings
from pipelines.sensors.stale_dates import mark_stale_dates
from pipelines.sensors.trials import trials_sensor
from pipelines.sensors.upkeep import load_time_state, upkeep_sensor


def build_definitions(
    home: Home,
    settings: Path | None = None,
    progress: Progress = lambda _: None,
    files: ExportFiles | None = None,
    first_date: dt.date | None = None,
    clock: Clock = utc_now,
) -> dg.Definitions:
    """The assets, jobs, sensors and resources of one home.

    A command gives `first_date`, since it can score dates that are too old for the UI's calendar.
    """
    resource = HomeResource(
        path=str(home.root), settings_path=str(settings.absolute()) if settings else None
    )
    loaded = load_time_state(resource)
    partitions = evaluations(first_date or resource.calendar_start())
    trials = jobs.trials(progress, clock)
    return dg.Definitions(
        assets=[
            raw_reviews,
            *version_assets(partitions),
            evaluation_assets(partitions, progress),
            accuracy_report,
            *(audit_assets(audit, progress) for audit in AUDITS),
        ],
        asset_checks=[check_stored_reviews],
        jobs=[
            jobs.ingest,
            jobs.evaluate,
            jobs.refresh(progress),
            jobs.publish,
            trials,
            *jobs.audits.values(),
            jobs.experiment(progress),
        ],
        schedules=[nightly_schedule(resource.nightly_settings())],
        sensors=[
            ingest_the_inbox,
            evaluate_the_inbox,
            evaluate_the_night,
            trials_sensor(trials, clock),
            audit_new_ratings,
            publish_new_runs,
            mark_stale_dates,
            alert_on_failure,
            alert_on_staleness,
            upkeep_sensor(loaded),
        ],
        resources={
            "home": resource,
            "published_report": PublishedReport(path=str(home.report)),
            IN_MEMORY: dg.mem_io_manager,
            "experiment": ExperimentResource.configure_at_launch(),
            "language_model": LanguageModel(),
            "files": files or ExportFiles(),
            "app_store_connect": AppStoreConnect(),
            "google_play": GooglePlay(),
            "apple_feed": AppleFeed(),
        },
        # Each job is one op, so a process for it would only import the stack again.
        executor=dg.in_process_executor,
    )


@dg.definitions
def defs() -> dg.Definitions:
    """The definitions that Dagster loads, for the home and settings in the environment."""
    settings = os.environ.get("HINDCAST_CONFIG")
    with as_dagster_failure():
        return build_definitions(Home.find(), Path(settings) if settings else None)
