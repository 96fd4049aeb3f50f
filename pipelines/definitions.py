"""The one Dagster entry point. `workspace.yaml`, the CLI and the tests all build the graph here."""

import os
from pathlib import Path

import dagster as dg

from pipelines import jobs
from pipelines.assets.accuracy_report import accuracy_report
from pipelines.assets.evaluation import STEPS
from pipelines.assets.partitions import evaluations
from pipelines.assets.raw_reviews import raw_reviews
from pipelines.assets.wiring import ExperimentResource, Progress, as_asset
from pipelines.config.home import Home
from pipelines.resources.home import HomeResource
from pipelines.resources.sources import AppleFeed, AppStoreConnect, ExportFiles, GooglePlay
from pipelines.sensors.publishing import publish_new_runs


def build_definitions(
    home: Home, settings: Path | None = None, progress: Progress = lambda _: None, files: ExportFiles | None = None
) -> dg.Definitions:
    resource = HomeResource(path=str(home.root), settings_path=str(settings.absolute()) if settings else None)
    partitions = evaluations(resource.store)
    return dg.Definitions(
        assets=[raw_reviews, *(as_asset(step, partitions, progress) for step in STEPS), accuracy_report],
        jobs=[jobs.ingest, jobs.evaluate, jobs.publish, jobs.experiment(progress)],
        sensors=[publish_new_runs],
        resources={
            "home": resource,
            "experiment": ExperimentResource.configure_at_launch(),
            "files": files or ExportFiles(),
            "app_store_connect": AppStoreConnect(),
            "google_play": GooglePlay(),
            "apple_feed": AppleFeed(),
        },
        # A process for each step would import the whole stack ten times over.
        executor=dg.in_process_executor,
    )


@dg.definitions
def defs() -> dg.Definitions:
    settings = os.environ.get("HINDCAST_CONFIG")
    return build_definitions(Home.find(), Path(settings) if settings else None)
