"""Turning a date's numbers into a day, and deciding whether a file is day-first or month-first."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from pipelines.config.input import DateOrder
from pipelines.errors import InputError

ORDERS: dict[DateOrder, str] = {"dmy": "day-first", "mdy": "month-first", "ymd": "year-first"}

UnorderedDate = tuple[str, str, str]
"""The three numbers of a date such as 02/05/2025, whose order only the whole file can show."""


def parse_day(text: str, month: int | None) -> dt.date | UnorderedDate | None:
    """The date in a text, or None. `month` is the month that the text names in words, if any."""
    numbers = re.findall(r"\d+", text)
    starts_with_year = re.match(r"\D*(\d{4}|\d\d ?[年년])", text)
    if month and len(numbers) == 2:
        year, day = numbers if starts_with_year else reversed(numbers)
        return _date(year, str(month), day)
    if month or len(numbers) != 3:
        return None
    first, second, third = numbers
    if starts_with_year:
        return _date(first, second, third)
    if len(first) <= 2 and len(second) <= 2 and len(third) in (2, 4):
        return first, second, third
    return None


def resolve_days(
    days: Sequence[dt.date | UnorderedDate | None],
    row_counts: Sequence[int],
    user_order: DateOrder | None,
    source: str,
) -> tuple[list[dt.date | None], DateOrder | None]:
    """Turn a file's results from `parse_day` into dates.

    `row_counts` gives the number of rows with each result. Also returns the order that was chosen,
    or None if no date needed one.
    """
    unordered: Counter[UnorderedDate] = Counter()
    for day, count in zip(days, row_counts, strict=True):
        if isinstance(day, tuple):
            unordered[day] += count
    order = _choose_order(unordered, user_order, source)
    unambiguous = {day for day in days if isinstance(day, dt.date)}
    _refuse_half_converted(unambiguous, list(unordered), source)
    dates = [_read_in_order(day, order) if isinstance(day, tuple) else day for day in days]
    return dates, (order if unordered else None)


def _date(year: str, month: str, day: str) -> dt.date | None:
    if len(year) == 4:
        century = 0
    elif len(year) == 2:
        century = 1900 if year >= "69" else 2000
    else:
        return None
    try:
        return dt.date(century + int(year), int(month), int(day))
    except (ValueError, OverflowError):
        return None


def _read_in_order(numbers: UnorderedDate, order: DateOrder) -> dt.date | None:
    parts = dict(zip(order, numbers, strict=True))
    return _date(parts["y"], parts["m"], parts["d"])


def _choose_order(
    row_counts: Mapping[UnorderedDate, int], user_order: DateOrder | None, source: str
) -> DateOrder:
    """The order in which a file's dates make sense. Raises if that is unclear."""
    votes: Counter[DateOrder] = Counter()  # The rows that are valid in only one order.
    examples: dict[DateOrder, str] = {}
    ambiguous_example = None
    for numbers, count in row_counts.items():
        day_first, month_first = _read_in_order(numbers, "dmy"), _read_in_order(numbers, "mdy")
        if day_first == month_first:
            continue
        if day_first and month_first:
            ambiguous_example = ambiguous_example or "/".join(numbers)
        else:
            valid: DateOrder = "dmy" if day_first else "mdy"
            votes[valid] += count
            examples.setdefault(valid, "/".join(numbers))
    order: DateOrder = "dmy" if votes["dmy"] >= votes["mdy"] else "mdy"
    if user_order:
        # A few dates against the flag are typing mistakes. Many mean it was for another file.
        needed = max(20 * votes[user_order], sum(row_counts.values()) / 5)
        return order if user_order != "ymd" and votes[order] > needed else user_order
    if _span(row_counts, "ymd") < min(_span(row_counts, "dmy"), _span(row_counts, "mdy")):
        example = "/".join(next(iter(row_counts)))
        raise InputError(
            f"{source}: dates such as {example} could start with the year, the day or the month; "
            "pass --date-order ymd, dmy or mdy."
        )
    if 20 * min(votes["dmy"], votes["mdy"]) > votes[order]:
        raise InputError(
            f"{source} mixes day-first dates such as {examples['dmy']} with month-first ones such "
            f"as {examples['mdy']}; split it, or export it again with one kind."
        )
    if not votes[order] and ambiguous_example:
        raise InputError(
            f"{source}: dates such as {ambiguous_example} could be day-first or month-first; "
            "pass --date-order dmy or mdy."
        )
    return order


def _span(dates: Mapping[UnorderedDate, int], order: DateOrder) -> dt.timedelta:
    """The time from the first date to the last in one order, or the maximum if many are invalid.

    The right order tends to give the shortest span, since days that are read as years span decades.
    """
    parsed = [_read_in_order(numbers, order) for numbers in dates]
    valid = [day for day in parsed if day]
    if not valid or len(valid) < 0.95 * len(dates):
        return dt.timedelta.max
    return max(valid) - min(valid)


def _refuse_half_converted(dates: set[dt.date], texts: list[UnorderedDate], source: str) -> None:
    """Raise if a spreadsheet in the wrong locale has misread 02/05 and left 25/05 as text."""
    if len(dates) < 5 or len(texts) < 5:
        return
    texts_are_after_12th = all(max(int(first), int(second)) > 12 for first, second, _ in texts)
    if texts_are_after_12th and all(date.day <= 12 for date in dates):
        raise InputError(
            f"{source} has real dates for days 1 to 12 and text such as {'/'.join(texts[0])} for "
            "the rest, so a spreadsheet has probably swapped their days and months; load the file "
            "as it was before it was opened."
        )
