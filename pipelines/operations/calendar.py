"""The range of as-of dates that Dagster offers."""

import datetime as dt

MAX_PARTITION_KEYS = 100_000
"""The most partitions of one asset that Dagster is built to show."""

_YEARS_BEFORE_ANY_REVIEWS = 10


def calendar_start(wanted: dt.date | None, audience_count: int, today: dt.date) -> dt.date:
    """The calendar's first date: the wanted one, unless the partitions would then be too many.

    A home with no reviews wants no date yet. Its calendar is long, so that a first file of old
    reviews can be scored at once.
    """
    start = wanted or dt.date(today.year - _YEARS_BEFORE_ANY_REVIEWS, 1, 1)
    most_days = MAX_PARTITION_KEYS // max(audience_count, 1)
    earliest = today - dt.timedelta(days=most_days - 1)
    if start >= earliest:
        return start
    # Moving a month at a time spares Dagster a reload of the definitions every day.
    next_month = (earliest.replace(day=1) + dt.timedelta(days=31)).replace(day=1)
    return min(next_month, today)
