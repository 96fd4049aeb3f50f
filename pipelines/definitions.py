"""The one Dagster entry point. `workspace.yaml`, the CLI and the tests all build the graph here."""

import os
from pathlib import Path

import dagster as dg

from pipelines import jobs
from pipelines.assets.accuracy_report import accuracy_report
from pipelines.assets.evaluation import evaluation_assets
from pipelines.assets.experiment import ExperimentResource
from pipelines.assets.interventions import intervention_assets
from pipelines.assets.label_audit import label_assets
from pipelines.assets.partitions import evaluations
from pipelines.assets.raw_reviews import raw_reviews
from pipelines.assets.retrieval_audit import retrieval_assets
from pipelines.assets.simulator_audit import simulator_assets
from pipelines.config.home import Home
from pipelines.evaluation.runner import Progress
from pipelines.resources.home import HomeResource
from pipelines.resources.language_model import LanguageModel
from pipelines.resources.report import PublishedReport
from pipelines.resources.sources import AppleFeed, AppStoreConnect, ExportFiles, GooglePlay
from pipelines.sensors.alerts import alert_on_failure, alert_on_staleness
from pipelines.sensors.inbox import ingest_the_inbox
from pipelines.sensors.nightly import evaluate_the_night, nightly_schedule
from pipelines.sensors.publishing import publish_new_runs
from pipelines.sensors.ratings import audit_new_ratings
from pipelines.sensors.upkeep import fixed_at_load, upkeep_sensor


def build_definitions(
    home: Home,
    settings: Path | None = None,
    progress: Progress = lambda _: None,
    files: ExportFiles | None = None,
) -> dg.Definitions:
    resource = HomeResource(
        path=str(home.root), settings_path=str(settings.absolute()) if settings else None
    )
    loaded, partitions = fixed_at_load(resource), evaluations(resource.store)
    return dg.Definitions(
        assets=[
            raw_reviews,
            evaluation_assets(partitions, progress),
            accuracy_report,
            retrieval_assets(progress),
            label_assets(progress),
            intervention_assets(progress),
            simulator_assets(progress),
        ],
        jobs=[
            jobs.ingest,
            jobs.evaluate,
            jobs.publish,
            jobs.audit_retrieval,
            jobs.audit_labels,
            jobs.audit_interventions,
            jobs.audit_simulator,
            jobs.experiment(progress),
        ],
        schedules=[nightly_schedule(resource.timing())],
        sensors=[
            ingest_the_inbox,
            evaluate_the_night,
            audit_new_ratings,
            publish_new_runs,
            alert_on_failure,
            alert_on_staleness,
            upkeep_sensor(loaded),
        ],
        resources={
            "home": resource,
            "published_report": PublishedReport(path=str(home.report)),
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
    settings = os.environ.get("HINDCAST_CONFIG")
    return build_definitions(Home.find(), Path(settings) if settings else None)
