"""What the sensors need to know about Dagster's runs."""

import dagster as dg

_UNFINISHED = [getattr(dg.DagsterRunStatus, name) for name in ("QUEUED", "STARTING", "STARTED")]


def unfinished(instance: dg.DagsterInstance) -> list[dg.DagsterRun]:
    return list(instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED)))


def ingest_request(
    audience: str, run_key: str, tags: dict[str, str] | None = None, **config: bool
) -> dg.RunRequest:
    run_config = {"ops": {"raw_reviews": {"config": config}}}
    return dg.RunRequest(run_key=run_key, partition_key=audience, run_config=run_config, tags=tags)
