"""Looking up Dagster's runs and requesting new ones, for the sensors."""

import datetime as dt

import dagster as dg

PARTITION_TAG = "dagster/partition"

_UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
]


def unfinished_runs(instance: dg.DagsterInstance) -> list[dg.DagsterRun]:
    return list(instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED)))


def ingest_request(
    audience: str, run_key: str, tags: dict[str, str] | None = None, *, pull: bool = False
) -> dg.RunRequest:
    """A request to load an audience's inbox and, with `pull`, to pull its sources too."""
    run_config = {"ops": {"raw_reviews": {"config": {"inbox": True, "pull": pull}}}}
    return dg.RunRequest(run_key=run_key, partition_key=audience, run_config=run_config, tags=tags)


def hourly_key(now: dt.datetime) -> str:
    """Part of a run key. Dagster launches each key once, so failed work is retried hourly."""
    return f"{now:%F %H}"
