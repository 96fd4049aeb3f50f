"""Parsing a column of times, in any usual spelling, to UTC.

ISO 8601 takes a fast path. Any other value is either a number (an epoch time or an Excel serial),
or is split into a *clock* such as 15:02:35 and the text before and after it. Clocks and numbers are
parsed as whole columns. The surrounding text, which holds the day and the zone, has few distinct
values, so each of those is parsed once in Python.
"""

import datetime as dt
import re
from dataclasses import dataclass

import polars as pl

from pipelines.config.input import DateOrder
from pipelines.errors import InputError
from pipelines.reviews.readers import date_order
from pipelines.reviews.readers.date_words import extract_words, read_phrases
from pipelines.reviews.readers.zones import split_zone

ROUNDED_NUMBER = r"^\d[.,]\d{1,7}[eE]\+?\d+$"
"""A number such as 1.75E+12, of which a spreadsheet has dropped most digits."""
_MAX_LENGTH = 100
_NUMBER = r"^[0-9]+([.,][0-9]+)?([eE]\+?[0-9]+)?$"
_VERSION = r"^(\d\.\d\d?|\d\d\.\d)\.1?\d$"
"""A version such as 6.4.10. As a date it would have no leading zeros, and be from before 2020."""
_AROUND_CLOCK = (
    r"^(?<before>.*?)"
    r"(?:(?<hour>\d\d?):(?<minute>\d\d?)(?::(?<second>\d\d?(?:[.,]\d+)?))?(?<after>.*))?$"
)
_TO_ASCII = {"−": "-"} | {
    chr(ord(zero) + digit): str(digit) for zero in "٠۰०০" for digit in range(10)
}
"""The minus sign, and the Arabic, Persian, Devanagari and Bengali digits."""
# Patterns that rewrite other spellings to the form 2025-07-14 15:02:35. They apply in this order.
_REWRITES = {
    # 20250714T150235Z
    r"^((?:19|20)\d\d)(\d\d)(\d\d)[t _]?(\d\d)(\d\d)(\d\d)(z|[+-]\d{4})?$": "$1-$2-$3 $4:$5:$6$7",
    # 202507141502
    r"^((?:19|20)\d\d)(\d\d)(\d\d)(\d\d)(\d\d)$": "$1-$2-$3 $4:$5",
    # 20250714
    r"^((?:19|20)\d\d)(\d\d)(\d\d)(\.0)?$": "$1-$2-$3",
    # 14.7.2025 15.02.35
    r"(\d\D+\d.*[ t]\d\d?)\.(\d\d)\.(\d\d)\b": "$1:$2:$3",
    # 14.7.2025 15.02
    r"(\d\D+\d.*[ t]\d\d?)\.(\d\d)([^\d.]|$)": "$1:$2$3",
    # 02分35秒
    r"(?:[分분]|min) ?(\d\d?) ?[秒초s]": "min:$1",
    # 15時02分, 15h02
    r"(^|[^\d:/.-])(\d\d?) ?[時时点點시h] ?(\d\d?)(?: ?(?:[分분]|min)|\b)": "$1$2:$3",
    # 15時, 3 PM
    r"^([^:]*[^\d:/.-]\d\d?) ?(?:[時时点點시]|h\b|uhr|([ap]\.? ?m\b))([^:]*)$": "$1:00 $2$3",
    # 3:02p
    r"(:\d\d ?[ap])\.?$": "${1}m",
}
_DAY_WITH_CAPTION = (
    r"^\D*?((?:\d\d?\D{0,6} \p{L}{3,}\.?(?: de)?|\p{L}{3,}\.? \d\d?\p{L}{0,2}),? \d{4}"
    r"|\d{4}年\d\d?月\d\d?日)\D*$"
)
"""A day with no clock, among words such as Amazon's "Reviewed in Canada on"."""
_IGNORED = re.compile(r"(?i)\bam (?=\d+\.)|(?<=\d) ?(z|utc|gmt)$")
"""The German "am" (on), which is not AM, and a zone after a day that has no clock."""
_EPOCH_UNITS = {10**8: 10**6, 10**11: 10**3, 10**14: 1, 10**17: 10**-3}
"""For seconds, milliseconds, microseconds and nanoseconds: the smallest plausible epoch time in
that unit, and the microseconds in one unit."""
_EXCEL_ZERO = dt.datetime(1899, 12, 30)  # noqa: DTZ001


@dataclass(frozen=True)
class ParsedTimes:
    frame: pl.DataFrame
    """For each value: `time` in UTC or null, `zoneless` if it named no zone, and `unknown_zone` if
    it named one whose offset is unclear."""
    order: DateOrder | None
    """The order that was used for dates such as 02/05/2025, or None if there were none."""


def parse_times(
    written: pl.Series, timezone: str | None, order: DateOrder | None, source: str
) -> ParsedTimes:
    """Parse times. A value gives null unless it is a whole date, with at most a clock and a zone.

    `timezone` and `order` are the user's settings, for values that do not show their own.
    """
    iso = written.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="us", strict=False)
    frame = pl.DataFrame({"time": iso.dt.replace_time_zone(None)})
    frame = frame.with_columns(zoneless=False, unknown_zone=False)
    is_other_form = iso.is_null() & (written.str.len_chars() <= _MAX_LENGTH)
    others = is_other_form.fill_null(False).arg_true()
    if others.is_empty():
        return ParsedTimes(frame, None)

    local_times, order = _parse_local_times(written.gather(others), order, source)
    local, offset = pl.col("local"), pl.col("offset")
    # A time that daylight saving skipped, such as midnight in some zones, becomes the hour after.
    in_assumed_zone = pl.coalesce(
        time.dt.replace_time_zone(timezone or "UTC", ambiguous="earliest", non_existent="null")
        for time in (local, local + dt.timedelta(hours=1))
    )
    utc = pl.coalesce(
        local - pl.duration(minutes=offset),
        in_assumed_zone.dt.convert_time_zone("UTC").dt.replace_time_zone(None),
    )
    zone_is_unknown = pl.col("unknown_zone") & (timezone is None)
    parsed = local_times.select(
        time=pl.when(~zone_is_unknown).then(utc),
        zoneless=offset.is_null(),
        unknown_zone=zone_is_unknown,
    )
    columns = [column.scatter(others, parsed[column.name]) for column in frame]
    return ParsedTimes(pl.DataFrame(columns), order)


def look_like_times(written: pl.Series) -> bool:
    """Whether most values are times in some order of day and month."""
    values = written.drop_nulls().head(200)
    if not _most_match(values, r"\d{4}|\d\D+\d\d"):
        return False
    for order in date_order.ORDERS:
        try:
            times = parse_times(values, "UTC", order, "").frame["time"]
        except InputError:  # They are dates, with a fault that will be reported when they are read.
            return True
        if times.dt.year().is_between(1995, 2100).sum() > len(values) / 2:
            return True
    return False


def possible_days(written: str) -> set[dt.date]:
    """The days that one date may mean in its own zone: two if day and month could be swapped."""
    days = set()
    for order in ("dmy", "mdy"):
        local_times, _ = _parse_local_times(pl.Series([written[:_MAX_LENGTH]]), order, "")
        time = local_times["local"].item()
        if time:
            days.add(time.date())
    return days


def _parse_local_times(
    written: pl.Series, user_order: DateOrder | None, source: str
) -> tuple[pl.DataFrame, DateOrder | None]:
    """Each value's `local` time, its `offset` from UTC in minutes if known, and `unknown_zone`."""
    parts = _split_around_clock(written)
    distinct = parts.group_by("before", "after", maintain_order=True).len()
    surroundings, order = _parse_surroundings(distinct, user_order, source)
    parts = parts.join(surroundings, on=("before", "after"), how="left", maintain_order="left")

    hour, minute, second, number = map(pl.col, ("hour", "minute", "second", "number"))
    hour_of_day = (
        pl.when(hour.is_null()).then(0).otherwise(pl.col("hours").list.get(hour, null_on_oob=True))
    )
    # The small addition keeps a float just under a whole microsecond from being truncated.
    microseconds = (second * 10**6 + 1e-4).cast(pl.Int64)
    since_midnight = pl.duration(hours=hour_of_day, minutes=minute, microseconds=microseconds)
    from_text = pl.when(minute < 60, second < 60).then(
        pl.col("day").cast(pl.Datetime("us")) + since_midnight
    )
    excel_days = pl.when(number.is_between(10**4, 10**5)).then(number)
    from_excel = pl.lit(_EXCEL_ZERO) + pl.duration(seconds=(excel_days * 86400).round())
    epoch_microseconds = pl.coalesce(
        pl.when(number.is_between(smallest, 100 * smallest)).then(number * unit)
        for smallest, unit in _EPOCH_UNITS.items()
    )
    from_epoch = epoch_microseconds.round().cast(pl.Int64).cast(pl.Datetime("us"))
    local_times = parts.select(
        "unknown_zone",
        local=pl.coalesce(from_text, from_excel, from_epoch),
        offset=pl.when(epoch_microseconds.is_not_null()).then(0).otherwise("offset"),
    )
    return local_times, order


def _split_around_clock(written: pl.Series) -> pl.DataFrame:
    """Each value as a `number`, or as `hour`, `minute`, `second`, `before` and `after`."""
    text = written.str.normalize("NFKC").str.replace_many(_TO_ASCII).str.strip_chars("' ")
    for pattern, replacement in _REWRITES.items():
        text = text.str.replace(f"(?i){pattern}", replacement)
    # One value may match any of these three patterns by chance, so each needs a majority.
    if _most_match(text, ROUNDED_NUMBER):
        text = text.set(text.str.contains(ROUNDED_NUMBER), None)
    if _most_match(text, _VERSION):
        text = text.set(text.str.contains(r"^[\d.]+$"), None)
    if _most_match(text.head(200), _DAY_WITH_CAPTION):
        text = text.str.replace(_DAY_WITH_CAPTION, "$1")
    is_number = text.str.contains(_NUMBER).fill_null(False)
    numbers = text.set(~is_number, None).str.replace(",", ".").cast(pl.Float64, strict=False)
    parts = text.set(is_number, None).str.extract_groups(_AROUND_CLOCK).struct.unnest()
    return parts.with_columns(
        numbers.alias("number"),
        pl.col("before", "after").fill_null(""),
        pl.col("hour").cast(pl.Int64, strict=False),
        pl.col("minute").fill_null("0").cast(pl.Int64, strict=False),
        pl.col("second").fill_null("0").str.replace(",", ".").cast(pl.Float64, strict=False),
    )


def _parse_surroundings(
    distinct: pl.DataFrame, user_order: DateOrder | None, source: str
) -> tuple[pl.DataFrame, DateOrder | None]:
    """Parse the text `before` and `after` each clock.

    Gives the `day`, the `offset`, `unknown_zone`, and `hours`, which lists the hour of the day that
    each written hour from 0 to 23 stands for, given words such as PM.
    """
    zones = []
    texts = []
    for before, after in distinct.select("before", "after").iter_rows():
        zone, rest = split_zone(after)
        zones.append(zone)
        texts.append(f"{_IGNORED.sub('', before)} {rest}")
    # A whole date has three numbers, or two and the name of a month.
    phrases = {
        text: extract_words(text) for text in texts if len(re.findall(r"\d+", text)) in (2, 3)
    }
    meaning_by_phrase = read_phrases(phrases.values())
    hours_by_meaning = {
        meaning: [meaning.hour_of_day(hour) for hour in range(24)]
        for meaning in meaning_by_phrase.values()
    }
    days = []
    hours = []
    for text in texts:
        meaning = meaning_by_phrase.get(phrases[text]) if text in phrases else None
        days.append(date_order.parse_day(text, meaning.month) if meaning else None)
        hours.append(hours_by_meaning[meaning] if meaning else None)
    dates, order = date_order.resolve_days(days, distinct["len"].to_list(), user_order, source)
    surroundings = distinct.select("before", "after").with_columns(
        day=pl.Series(dates, dtype=pl.Date),
        hours=pl.Series(hours, dtype=pl.List(pl.Int8)),
        offset=pl.Series([zone.offset for zone in zones], dtype=pl.Int64),
        unknown_zone=pl.Series([zone.unknown for zone in zones]),
    )
    return surroundings, order


def _most_match(values: pl.Series, pattern: str) -> bool:
    return values.str.contains(pattern).sum() > len(values) / 2
