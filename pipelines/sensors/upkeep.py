"""The sensor that keeps Dagster's runs, partitions and definitions in step with the home."""

import dagster as dg

from pipelines.assets.partitions import AUDIENCES
from pipelines.resources.home import HomeResource
from pipelines.resources.liveness import end_dead_runs
from pipelines.reviews.audiences import all_audiences

_RELOAD_TIMEOUT_SECONDS = 50
_RELOAD_BY_HAND = "The calendar or the night's time has changed; reload the definitions."


def load_time_state(home: HomeResource) -> str:
    """The calendar's start and the night's time, which the definitions read only when loaded."""
    return f"{home.calendar_start()} {home.nightly_settings().cron}"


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
    """Ask the code server that runs this sensor to reload. The web server and daemon follow it.

    `dagster dev` and `dagster code-server` can be asked. Any other way of loading code cannot.
    """
    create_client = getattr(context.code_location_origin, "create_client", None)
    if create_client is None:
        return dg.SkipReason(_RELOAD_BY_HAND)
    try:
        create_client().reload_code(timeout=_RELOAD_TIMEOUT_SECONDS)
    except dg.DagsterError:
        return dg.SkipReason(_RELOAD_BY_HAND)
    return dg.SkipReason("Reloaded the definitions.")
