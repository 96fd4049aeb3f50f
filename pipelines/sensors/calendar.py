"""Holding back a sensor's partitions until the loaded definitions have them."""

import datetime as dt
from collections.abc import Sequence
from typing import NamedTuple

import dagster as dg

from pipelines import jobs
from pipelines.assets.partitions import AUDIENCES
from pipelines.operations.nightly import Partition
from pipelines.resources.home import HomeResource


class CalendarCheck(NamedTuple):
    ready: list[Partition]
    """The partitions for which a run can be requested now."""
    delays: list[str]
    """Why each of the others cannot."""


def check_calendar(
    context: dg.SensorEvaluationContext, home: HomeResource, partitions: Sequence[Partition]
) -> CalendarCheck:
    """Add the partitions' audiences and dates, and say which of them Dagster already offers.

    An audience is there at once. An earlier date is there only once the definitions have reloaded,
    and a request for it would fail the whole tick until then.
    """
    check = CalendarCheck(ready=[], delays=[])
    if not partitions:
        return check
    audiences = sorted({partition.audience for partition in partitions})
    context.instance.add_dynamic_partitions(AUDIENCES, audiences)
    home.store.extend_calendar(min(partition.as_of for partition in partitions))

    start_after_reload, loaded_start = home.calendar_start(), _loaded_start(context)
    for partition in partitions:
        audience, as_of = partition
        if as_of < start_after_reload:
            check.delays.append(
                f"{audience} as of {as_of} is before the calendar, which with this many audiences "
                f"reaches back only to {start_after_reload}; score it with "
                f"`hindcast run --audience {audience} --as-of {as_of}`."
            )
        elif as_of < loaded_start:
            check.delays.append(
                f"{audience} as of {as_of} waits for the calendar, which grows when the "
                "definitions reload."
            )
        else:
            check.ready.append(partition)
    return check


def _loaded_start(context: dg.SensorEvaluationContext) -> dt.date:
    """The first as-of date of the definitions that the sensor belongs to."""
    assert context.repository_def
    partitions = context.repository_def.get_job(jobs.evaluate.name).partitions_def
    assert isinstance(partitions, dg.MultiPartitionsDefinition)
    days = partitions.get_partitions_def_for_dimension("as_of")
    assert isinstance(days, dg.TimeWindowPartitionsDefinition)
    return days.start.date()
