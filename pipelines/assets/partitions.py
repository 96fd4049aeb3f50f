"""Audience × as-of date."""

import datetime as dt

import dagster as dg

from pipelines.store.store import Store

AUDIENCES = "audience"
audiences = dg.DynamicPartitionsDefinition(name=AUDIENCES)


def evaluations(store: Store) -> dg.MultiPartitionsDefinition:
    """Every audience on every day from the home's calendar start to today."""
    start = store.manifest.calendar_start or dt.datetime.now(dt.UTC).date() - dt.timedelta(730)
    days = dg.DailyPartitionsDefinition(start_date=start.isoformat(), end_offset=1)
    return dg.MultiPartitionsDefinition({"as_of": days, "audience": audiences})


def partition_key(audience: str, as_of: dt.date) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"as_of": as_of.isoformat(), "audience": audience})
