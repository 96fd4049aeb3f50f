"""The sensor that keeps Dagster's runs, partitions and definitions in step with the home."""

import os

import dagster as dg
import requests

from pipelines.assets.partitions import AUDIENCES
from pipelines.errors import HindcastError
from pipelines.resources.home import HomeResource
from pipelines.resources.liveness import end_dead_runs
from pipelines.reviews.audiences import all_audiences
from pipelines.reviews.connectors.transport import RequestError, send

_RELOAD_MUTATION = (
    "mutation($name: String!) "
    "{ reloadRepositoryLocation(repositoryLocationName: $name) { __typename } }"
)
_RELOAD_TIMEOUT_SECONDS = 50


def load_time_state(home: HomeResource) -> str:
    """The calendar's start and the night's time, which the definitions read only when loaded."""
    return f"{home.store.manifest.calendar_start} {home.nightly_settings().cron}"


def upkeep_sensor(state_when_loaded: str) -> dg.SensorDefinition:
    @dg.sensor(minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
    def keep_in_step(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SkipReason:
        """Mark killed runs as failed, and give each audience its partition.

        It also reloads the definitions when the calendar or the night's time changes.
        """
        ended = end_dead_runs(home.folder, context.instance)
        audiences = all_audiences(home.store, home.settings())
        context.instance.add_dynamic_partitions(AUDIENCES, audiences)
        if load_time_state(home) != state_when_loaded:
            return _reload_definitions(context)
        if ended:
            return dg.SkipReason(f"Ended killed runs: {', '.join(ended)}.")
        return dg.SkipReason("All is in step.")

    return keep_in_step


def _reload_definitions(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    """Ask Dagster's web server to reload the code location, if its address is known."""
    address = os.environ.get("HINDCAST_UI_URL")
    origin = context.code_location_origin
    if not address or not origin:
        return dg.SkipReason("The calendar or the schedule has changed; reload the definitions.")
    body = {"query": _RELOAD_MUTATION, "variables": {"name": origin.location_name}}
    try:
        send(requests.Request("POST", f"{address}/graphql", json=body), _RELOAD_TIMEOUT_SECONDS)
    except RequestError as error:
        raise HindcastError(
            f"Dagster's web server {error.cause}; reload the definitions there, or check "
            "HINDCAST_UI_URL."
        ) from None
    return dg.SkipReason("Reloaded the definitions.")
