"""The partitions, one for each audience and as-of date, and the tags that Hindcast puts on runs."""

import datetime as dt
from collections.abc import Mapping, Sequence

import dagster as dg

from pipelines.errors import InputError

AUDIENCES = "audience"
audiences = dg.DynamicPartitionsDefinition(name=AUDIENCES)

NIGHTLY = "hindcast/nightly"
"""Tags a night's runs, those for missed dates too. Its value is the night's own as-of date."""
NIGHT_BEGAN = "hindcast/night-began"
"""Tells one of the daemon's nights from another. Its value is the scheduled time."""
MODEL_STOPPED = "hindcast/model-stopped"
"""Tags a run that a language model or its budget stopped, since the next would stop too."""
ASK_UNSEEN = "hindcast/unseen"
"""Tags a run whose dates are all asked the new questions, due or not."""
DATES = "hindcast/dates"
"""Lists the as-of dates of a run that scores several, which need not be consecutive."""


def evaluations(start: dt.date) -> dg.MultiPartitionsDefinition:
    """Every audience on every day from the calendar's start to today."""
    days = dg.DailyPartitionsDefinition(start_date=start.isoformat(), end_offset=1)
    return dg.MultiPartitionsDefinition({"as_of": days, "audience": audiences})


def partition_key(audience: str, as_of: dt.date) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"as_of": as_of.isoformat(), "audience": audience})


def dates_tag(days: Sequence[dt.date]) -> dict[str, str]:
    """The tag that extends a run for the first of these dates to all of them."""
    return {DATES: " ".join(str(day) for day in days)}


def has_partition(tags: Mapping[str, str]) -> bool:
    """Whether a run with these tags is for a partition, or a range of them."""
    return "dagster/partition" in tags or "dagster/asset_partition_range_start" in tags


def partitions_of(
    tags: Mapping[str, str], known_audiences: Sequence[str]
) -> list[tuple[str, dt.date]]:
    """The audiences and dates that a run with these tags is for.

    A job's backfill gives each of its runs a range, but also the tags of the backfill's very first
    partition. Dagster's own `partition_keys` believes those, so the tags are read here.
    """
    single_key = tags.get("dagster/partition")
    start_key = tags.get("dagster/asset_partition_range_start", single_key)
    end_key = tags.get("dagster/asset_partition_range_end", single_key)
    if not (start_key and end_key):
        raise InputError("This run has no partition; choose an audience and an as-of date.")
    first_day, first_audience = _parse_key(start_key)
    last_day, last_audience = _parse_key(end_key)

    names: Sequence[str] = [first_audience]
    if last_audience != first_audience:
        first, last = known_audiences.index(first_audience), known_audiences.index(last_audience)
        names = known_audiences[first : last + 1]

    listed = tags.get(DATES, "").split()
    # A run that is launched again on another partition keeps its tags, which then do not apply.
    if start_key == end_key and listed[:1] == [str(first_day)]:
        days = [dt.date.fromisoformat(day) for day in listed]
    else:
        days = [first_day + dt.timedelta(n) for n in range((last_day - first_day).days + 1)]
    return [(name, day) for name in names for day in days]


def _parse_key(key: str) -> tuple[dt.date, str]:
    day, audience = key.split("|", 1)
    return dt.date.fromisoformat(day), audience
