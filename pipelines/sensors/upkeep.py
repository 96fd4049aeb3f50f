"""Keeping Dagster in step with the home."""

import os

import dagster as dg
import requests

from pipelines.assets.partitions import AUDIENCES
from pipelines.errors import HindcastError
from pipelines.resources.home import HomeResource
from pipelines.resources.liveness import end_dead_runs
from pipelines.reviews.audiences import all_audiences
from pipelines.reviews.connectors.transport import RequestError, send

_RELOAD = "mutation($name: String!) { reloadRepositoryLocation(repositoryLocationName: $name) { __typename } }"


def fixed_at_load(home: HomeResource) -> str:
    """What the definitions take from the home, and cannot change until they are loaded again."""
    return f"{home.store.manifest.calendar_start} {home.timing().cron}"


def upkeep_sensor(loaded: str) -> dg.SensorDefinition:
    @dg.sensor(minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
    def keep_in_step(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SkipReason:
        """End killed runs, give each audience its partition, and reload when the calendar or the night's time moves."""
        ended = end_dead_runs(home.folder, context.instance)
        context.instance.add_dynamic_partitions(
            AUDIENCES, all_audiences(home.store, home.settings())
        )
        if fixed_at_load(home) != loaded:
            if (
                not (address := os.environ.get("HINDCAST_UI_URL"))
                or not context.code_location_origin
            ):
                return dg.SkipReason(
                    "The calendar or the schedule has changed; reload the definitions."
                )
            _reload(address, context.code_location_origin.location_name)
            return dg.SkipReason("Reloaded the definitions.")
        return dg.SkipReason(
            f"Ended killed runs: {', '.join(ended)}." if ended else "All is in step."
        )

    return keep_in_step


def _reload(address: str, location: str) -> None:
    try:
        send(
            requests.Request(
                "POST",
                f"{address}/graphql",
                json={"query": _RELOAD, "variables": {"name": location}},
            ),
            50,
        )
    except RequestError as error:
        raise HindcastError(
            f"Dagster's web server {error.cause}; reload the definitions there, or check HINDCAST_UI_URL."
        ) from None
