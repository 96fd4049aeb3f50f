"""Bringing runs made in the UI to the site."""

import dagster as dg

from pipelines import jobs
from pipelines.assets.partitions import AUDIENCES, audiences
from pipelines.publishing.site import is_current
from pipelines.resources.home import HomeResource


@dg.sensor(job=jobs.publish, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def publish_new_runs(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SensorResult:
    """Publish when the store has runs that the site does not show, and give every stored audience its partition."""
    missing = [name for name in home.store.audiences() if not context.instance.has_dynamic_partition(AUDIENCES, name)]
    current = is_current(home.folder)
    return dg.SensorResult(
        run_requests=[] if current else [dg.RunRequest()],
        skip_reason="The site shows every stored run." if current else None,
        dynamic_partitions_requests=[audiences.build_add_request(missing)] if missing else [],
    )
