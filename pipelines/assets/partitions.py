"""Audience × as-of date."""

import datetime as dt
from collections.abc import Mapping, Sequence

import dagster as dg

from pipelines.errors import InputError
from pipelines.store.store import Store

AUDIENCES = "audience"
audiences = dg.DynamicPartitionsDefinition(name=AUDIENCES)

NIGHTLY = "hindcast/nightly"
"""The tag of a night's runs. Its value is the night's own as-of date, also on the runs that make up earlier ones."""
NIGHT_BEGAN = "hindcast/night-began"
"""The tag that tells one of the daemon's nights from another. Its value is the scheduled time."""
MODEL_STOPPED = "hindcast/model-stopped"
"""The tag of a run that a language model or its budget stopped, as it would stop the next."""


def evaluations(store: Store) -> dg.MultiPartitionsDefinition:
    """Every audience on every day from the home's calendar start to today."""
    start = store.manifest.calendar_start or dt.datetime.now(dt.UTC).date() - dt.timedelta(730)
    days = dg.DailyPartitionsDefinition(start_date=start.isoformat(), end_offset=1)
    return dg.MultiPartitionsDefinition({"as_of": days, "audience": audiences})


def partition_key(audience: str, as_of: dt.date) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"as_of": as_of.isoformat(), "audience": audience})


def partitions_of(
    tags: Mapping[str, str], known_audiences: Sequence[str]
) -> list[tuple[str, dt.date]]:
    """The audiences and dates that a run is for.

    A job's backfill gives each of its runs a range, but also the tags of its very first partition, and Dagster's own
    `partition_keys` believes those.
    """
    one = tags.get("dagster/partition")
    ends = [tags.get(f"dagster/asset_partition_range_{end}", one) for end in ("start", "end")]
    if not all(ends):
        raise InputError("This run has no partition; choose an audience and an as-of date.")
    (first, start), (last, end) = (
        (dt.date.fromisoformat(day), name) for day, name in (str(key).split("|", 1) for key in ends)
    )
    names = (
        [start]
        if start == end
        else known_audiences[known_audiences.index(start) : known_audiences.index(end) + 1]
    )
    return [
        (name, first + dt.timedelta(days))
        for name in names
        for days in range((last - first).days + 1)
    ]
