"""What stands around a time's clock: its day, in any usual spelling, and its zone."""

import contextlib
import datetime as dt
import functools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from babel.dates import get_month_names

from pipelines.config.reading import DateOrder
from pipelines.errors import InputError

_LANGUAGES = "en de fr es it pt nl sv da nb fi pl cs ro hu tr ru uk el id ms"
_ZONES = {
    **dict.fromkeys(("z", "utc", "gmt", "ut", "wet"), 0),
    "west": 1,
    "cet": 1,
    "mez": 1,
    "cest": 2,
    "mesz": 2,
    "eet": 2,
    "eest": 3,
    "msk": 3,
    "wib": 7,
    "sgt": 8,
    "hkt": 8,
    "jst": 9,
    "kst": 9,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
    "edt": -4,
    "est": -5,
    "cdt": -5,
    "mdt": -6,
    "mst": -7,
    "pdt": -7,
    "pst": -8,
}
"""Hours from UTC. CST, IST and BST each name several zones, so they need --timezone."""
_NO_ZONE = {"uhr", "h", "hrs", "on", "am", "mon", "tue", "wed", "thu", "fri", "sat", "sun"}
ORDERS = {"dmy": "day-first", "mdy": "month-first", "ymd": "year-first"}

Numbers = tuple[str, str, str]


@dataclass(frozen=True)
class Surroundings:
    day: dt.date | Numbers | None
    """Three numbers, where their order is for the whole file to settle."""
    afternoon: bool | None = None
    offset: int | None = None
    """In minutes."""
    unknown_zone: bool = False


def read_surroundings(before: str, after: str) -> Surroundings:
    """From the lower-case text on either side of the clock."""
    # After an offset, brackets only repeat it in words. Otherwise they hold the zone itself.
    after = re.sub(r"[\[(].*" if re.match(r"[^\[(]*[+-]\d", after) else r"[\[\]()]", " ", after)
    afternoon = None
    if half := re.match(r"\s*([ap])\.? ?m\b\.?", after):
        afternoon, after = half[1] == "p", after[half.end() :]
    elif half := re.search(r"(오후|下午|午後|\bp\.?m\.? *$)|오전|上午|午前|\ba\.?m\.? *$", before):
        afternoon = bool(half[1])
    offset = None
    if shift := re.match(r"\s*(?:utc|gmt)? ?([+-])(\d\d?)(?::?([0-5]\d))?\b", after):
        offset, after = int(f"{shift[1]}1") * (60 * int(shift[2]) + int(shift[3] or 0)), after[shift.end() :]
        if abs(offset) > 14 * 60:
            return Surroundings(None)
    words = [word for word in re.findall(r"[^\W\d]+", after) if word not in _NO_ZONE and word not in _months()]
    if offset is None and words and words[0] in _ZONES:
        offset = 60 * _ZONES[words[0]]
    return Surroundings(_day(f"{before} {after}"), afternoon, offset, unknown_zone=offset is None and bool(words))


def _day(text: str) -> dt.date | Numbers | None:
    numbers = re.findall(r"[0-9]+", text)
    if len(numbers) == 3:
        first, second, third = numbers
        if len(first) == 4:
            return _date(first, second, third)
        return (first, second, third) if len(first) <= 2 and len(second) <= 2 and len(third) in (2, 4) else None
    months = [_months()[word] for word in re.findall(r"[^\W\d]+", text) if word in _months()]
    if len(numbers) != 2 or not months:
        return None
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return _date(year, str(months[-1]), day)  # The last, since "mar" is also a Tuesday.


def _date(year: str, month: str, day: str) -> dt.date | None:
    century = 0 if len(year) == 4 else 1900 if year >= "69" else 2000
    with contextlib.suppress(ValueError, OverflowError):
        return dt.date(century + int(year), int(month), int(day)) if len(year) in (2, 4) else None
    return None


@functools.cache
def _months() -> dict[str, int]:
    meanings: dict[str, set[int]] = defaultdict(set, sept={9}, mrz={3})
    for language in _LANGUAGES.split():
        for names in (
            get_month_names(width, context, language)
            for width in ("wide", "abbreviated")
            for context in ("format", "stand-alone")
        ):
            for month, name in names.items():
                for spelling in (name, re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))):
                    meanings[spelling.lower().rstrip(".")].add(month)
    return {name: months.pop() for name, months in meanings.items() if len(months) == 1}


def in_order(numbers: Numbers, order: DateOrder) -> dt.date | None:
    return _date(*(numbers[order.index(part)] for part in "ymd"))


def settle_order(rows: Mapping[Numbers, int], told: DateOrder | None, source: str) -> DateOrder:
    """The one order in which a file's dates make sense. `rows` counts the rows of each."""
    only: Counter[DateOrder] = Counter()
    examples: dict[DateOrder | None, str] = {}
    for numbers, count in rows.items():
        day_first, month_first = in_order(numbers, "dmy"), in_order(numbers, "mdy")
        if day_first != month_first:
            shows: DateOrder | None = "mdy" if not day_first else "dmy" if not month_first else None
            examples.setdefault(shows, "/".join(numbers))
            only.update({shows: count} if shows else {})
    order: DateOrder = "dmy" if only["dmy"] >= only["mdy"] else "mdy"
    if told:  # A few dates against the flag are typing mistakes, and many are a file that it was not meant for.
        return order if told != "ymd" and only[order] > max(20 * only[told], sum(rows.values()) / 5) else told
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
    days = [day for numbers in rows if (day := in_order(numbers, order))]
    return max(days) - min(days) if len(days) >= 0.95 * len(rows) else dt.timedelta.max
