"""The day that a date's numbers stand for, and the order of day and month that a whole file uses."""

import contextlib
import datetime as dt
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from pipelines.config.input import DateOrder
from pipelines.errors import InputError

ORDERS: dict[DateOrder, str] = {"dmy": "day-first", "mdy": "month-first", "ymd": "year-first"}

Numbers = tuple[str, str, str]


def read_day(text: str, month: int | None) -> dt.date | Numbers | None:
    """The day in a text that may have named its month, or three numbers whose order the whole file must settle."""
    year_first = re.match(r"\D*(\d{4}|\d\d ?[年년])", text)
    match re.findall(r"\d+", text):
        case [first, second] if month:
            return (
                _date(first, str(month), second) if year_first else _date(second, str(month), first)
            )
        case [first, second, third] if not month and year_first:
            return _date(first, second, third)
        case [first, second, third] if (
            not month and len(first) <= 2 and len(second) <= 2 and len(third) in (2, 4)
        ):
            return first, second, third
    return None


def settle_days(
    days: Sequence[dt.date | Numbers | None],
    counts: Sequence[int],
    told: DateOrder | None,
    source: str,
) -> tuple[list[dt.date | None], DateOrder | None]:
    """A file's days from `read_day` as dates, and the order that any of them needed. `counts` has each one's rows."""
    rows: Counter[Numbers] = Counter()
    for day, count in zip(days, counts, strict=True):
        if isinstance(day, tuple):
            rows[day] += count
    order = _settle_order(rows, told, source)
    _refuse_half_converted({day for day in days if isinstance(day, dt.date)}, list(rows), source)
    return [
        _in_order(day, order) if isinstance(day, tuple) else day for day in days
    ], order if rows else None


def _date(year: str, month: str, day: str) -> dt.date | None:
    century = 0 if len(year) == 4 else 1900 if year >= "69" else 2000
    with contextlib.suppress(ValueError, OverflowError):
        return dt.date(century + int(year), int(month), int(day)) if len(year) in (2, 4) else None
    return None


def _in_order(numbers: Numbers, order: DateOrder) -> dt.date | None:
    return _date(*(numbers[order.index(part)] for part in "ymd"))


def _settle_order(rows: Mapping[Numbers, int], told: DateOrder | None, source: str) -> DateOrder:
    """The one order in which a file's dates make sense. `rows` counts the rows of each."""
    only: Counter[DateOrder] = Counter()
    examples: dict[DateOrder | None, str] = {}
    for numbers, count in rows.items():
        day_first, month_first = _in_order(numbers, "dmy"), _in_order(numbers, "mdy")
        if day_first != month_first:
            shows: DateOrder | None = "mdy" if not day_first else "dmy" if not month_first else None
            examples.setdefault(shows, "/".join(numbers))
            only.update({shows: count} if shows else {})
    order: DateOrder = "dmy" if only["dmy"] >= only["mdy"] else "mdy"
    if told:  # A few dates against the flag are typing mistakes, and many are a file that it was not meant for.
        return (
            order
            if told != "ymd" and only[order] > max(20 * only[told], sum(rows.values()) / 5)
            else told
        )
    if _span(rows, "ymd") < min(_span(rows, "dmy"), _span(rows, "mdy")):
        raise InputError(
            f"{source}: dates such as {'/'.join(next(iter(rows)))} could start with the year, the day or the month; "
            "pass --date-order ymd, dmy or mdy."
        )
    if 20 * min(only["dmy"], only["mdy"]) > only[order]:
        raise InputError(
            f"{source} mixes day-first dates such as {examples['dmy']} with month-first ones such as "
            f"{examples['mdy']}; split it, or export it again with one kind."
        )
    if not only[order] and None in examples:
        raise InputError(
            f"{source}: dates such as {examples[None]} could be day-first or month-first; pass --date-order dmy or mdy."
        )
    return order


def _span(rows: Mapping[Numbers, int], order: DateOrder) -> dt.timedelta:
    """How long the dates last under an order, if nearly all are valid in it. Days taken for years last decades."""
    days = [day for numbers in rows if (day := _in_order(numbers, order))]
    return max(days) - min(days) if days and len(days) >= 0.95 * len(rows) else dt.timedelta.max


def _refuse_half_converted(dates: set[dt.date], texts: list[Numbers], source: str) -> None:
    """A spreadsheet in the wrong locale turns 02/05 into the wrong date, and leaves 25/05 as text."""
    left_as_text = all(max(int(first), int(second)) > 12 for first, second, _ in texts)
    if (
        len(dates) >= 5
        and len(texts) >= 5
        and left_as_text
        and all(date.day <= 12 for date in dates)
    ):
        raise InputError(
            f"{source} has real dates for days 1 to 12 and text such as {'/'.join(texts[0])} for the rest, so a "
            "spreadsheet has probably swapped their days and months; load the file as it was before it was opened."
        )
