"""A column of times, in any usual spelling, as UTC.

Clocks and numbers are read as whole columns. What stands around the clock has few distinct values, so each of those is
read once.
"""

import datetime as dt
import re
from dataclasses import dataclass

import polars as pl

from pipelines.config.input import DateOrder
from pipelines.errors import InputError
from pipelines.reviews.readers import date_order
from pipelines.reviews.readers.date_words import read_words, words_of
from pipelines.reviews.readers.zones import split_zone

ROUNDED = r"^\d[.,]\d{1,7}[eE]\+?\d+$"
_LONGEST = 100
_NUMBER = r"^[0-9]+([.,][0-9]+)?([eE]\+?[0-9]+)?$"
_VERSION = r"^(\d\.\d\d?|\d\d\.\d)\.1?\d$"
"""Such as 6.4.10. As a date it would have no leading zeros, and be from before 2020."""
_CLOCK = r"^(?<before>.*?)(?:(?<hour>\d\d?):(?<minute>\d\d?)(?::(?<second>\d\d?(?:[.,]\d+)?))?(?<after>.*))?$"
_CHARACTERS = {"−": "-"} | {
    chr(ord(zero) + digit): str(digit) for zero in "٠۰०০" for digit in range(10)
}
_RESPELLINGS = {
    r"^((?:19|20)\d\d)(\d\d)(\d\d)[t _]?(\d\d)(\d\d)(\d\d)(z|[+-]\d{4})?$": "$1-$2-$3 $4:$5:$6$7",  # 20250714T150235Z
    r"^((?:19|20)\d\d)(\d\d)(\d\d)(\d\d)(\d\d)$": "$1-$2-$3 $4:$5",  # 202507141502
    r"^((?:19|20)\d\d)(\d\d)(\d\d)(\.0)?$": "$1-$2-$3",  # 20250714
    r"(\d\D+\d.*[ t]\d\d?)\.(\d\d)\.(\d\d)\b": "$1:$2:$3",  # 14.7.2025 15.02.35
    r"(\d\D+\d.*[ t]\d\d?)\.(\d\d)([^\d.]|$)": "$1:$2$3",  # 14.7.2025 15.02
    r"(?:[分분]|min) ?(\d\d?) ?[秒초s]": "min:$1",  # 02分35秒
    r"(^|[^\d:/.-])(\d\d?) ?[時时点點시h] ?(\d\d?)(?: ?(?:[分분]|min)|\b)": "$1$2:$3",  # 15時02分, 15h02
    r"^([^:]*[^\d:/.-]\d\d?) ?(?:[時时点點시]|h\b|uhr|([ap]\.? ?m\b))([^:]*)$": "$1:00 $2$3",  # 15時, 3 PM
    r"(:\d\d ?[ap])\.?$": "${1}m",  # 3:02p
}
_DAY_IN_WORDS = r"^\D*?((?:\d\d?\D{0,6} \p{L}{3,}\.?(?: de)?|\p{L}{3,}\.? \d\d?\p{L}{0,2}),? \d{4}|\d{4}年\d\d?月\d\d?日)\D*$"
"""A day with no clock, among words such as Amazon's "Reviewed in Canada on"."""
_IGNORED = re.compile(r"(?i)\bam (?=\d+\.)|(?<=\d) ?(z|utc|gmt)$")
"""The German for "on", which is not AM, and a zone after a day that has no clock."""
_EPOCH_UNITS = {10**8: 10**6, 10**11: 10**3, 10**14: 1, 10**17: 10**-3}
"""Microseconds in the unit of a number from each size up: seconds, then each thousandth."""
_EXCEL_ZERO = dt.datetime(1899, 12, 30)  # noqa: DTZ001


@dataclass(frozen=True)
class Times:
    frame: pl.DataFrame
    """`time` in UTC or null, `zoneless` where it named no zone, and `unknown_zone` where it named an unclear one."""
    order: DateOrder | None
    """Where there were dates such as 02/05/2025."""


def parse_times(
    written: pl.Series, timezone: str | None, order: DateOrder | None, source: str
) -> Times:
    """Each value as a time, or null unless it is a whole calendar date with nothing but a clock and a zone."""
    iso = written.str.to_datetime(
        "%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="us", strict=False
    ).dt.replace_time_zone(None)
    frame = pl.DataFrame({"time": iso}).with_columns(zoneless=False, unknown_zone=False)
    rest = (iso.is_null() & (written.str.len_chars() <= _LONGEST)).fill_null(False).arg_true()
    if rest.is_empty():
        return Times(frame, None)
    local, order = _local_times(written.gather(rest), order, source)
    clock, offset = pl.col("clock"), pl.col("offset")
    assumed = pl.coalesce(  # A time that the clocks skipped, such as midnight in some zones, is the hour after.
        each.dt.replace_time_zone(timezone or "UTC", ambiguous="earliest", non_existent="null")
        for each in (clock, clock + dt.timedelta(hours=1))
    )
    utc = pl.coalesce(
        clock - pl.duration(minutes=offset),
        assumed.dt.convert_time_zone("UTC").dt.replace_time_zone(None),
    )
    unknown = pl.col("unknown_zone") & (timezone is None)
    read = local.select(
        time=pl.when(~unknown).then(utc), zoneless=offset.is_null(), unknown_zone=unknown
    )
    return Times(pl.DataFrame([column.scatter(rest, read[column.name]) for column in frame]), order)


def look_like_times(written: pl.Series) -> bool:
    """Whether most values are times in some order of day and month."""
    values = written.drop_nulls().head(200)
    if 2 * values.str.contains(r"\d{4}|\d\D+\d\d").sum() <= len(values):
        return False
    for order in date_order.ORDERS:
        try:
            times = parse_times(values, "UTC", order, "").frame["time"]
        except InputError:  # They are dates, with a fault that reading them will name.
            return True
        if 2 * times.dt.year().is_between(1995, 2100).sum() > len(values):
            return True
    return False


def possible_days(written: str) -> set[dt.date]:
    """The days that one date may mean, in its own zone: none, one, or two where day and month could be either."""
    clocks = (
        _local_times(pl.Series([written[:_LONGEST]]), order, "")[0]["clock"][0]
        for order in ("dmy", "mdy")
    )
    return {clock.date() for clock in clocks if clock}


def _local_times(
    written: pl.Series, told: DateOrder | None, source: str
) -> tuple[pl.DataFrame, DateOrder | None]:
    """Each value's `clock`, its `offset` from UTC if it gives one, and `unknown_zone`."""
    parts = _split(written)
    distinct = parts.group_by("before", "after", maintain_order=True).len()
    surroundings, order = _read_surroundings(distinct, told, source)
    parts = parts.join(surroundings, on=("before", "after"), how="left", maintain_order="left")

    hour, minute, second, number = map(pl.col, ("hour", "minute", "second", "number"))
    hour_of_day = (
        pl.when(hour.is_null()).then(0).otherwise(pl.col("hours").list.get(hour, null_on_oob=True))
    )
    since_midnight = pl.duration(
        hours=hour_of_day, minutes=minute, microseconds=(second * 10**6 + 1e-4).cast(pl.Int64)
    )
    spelt = pl.when(minute < 60, second < 60).then(
        pl.col("day").cast(pl.Datetime("us")) + since_midnight
    )
    serial_days = pl.when(number.is_between(10**4, 10**5)).then(number)
    serial = pl.lit(_EXCEL_ZERO) + pl.duration(seconds=(serial_days * 86400).round())
    epoch = pl.coalesce(
        pl.when(number.is_between(size, 100 * size)).then(number * unit)
        for size, unit in _EPOCH_UNITS.items()
    )
    return parts.select(
        "unknown_zone",
        clock=pl.coalesce(spelt, serial, epoch.round().cast(pl.Int64).cast(pl.Datetime("us"))),
        offset=pl.when(epoch.is_not_null()).then(0).otherwise("offset"),
    ), order


def _split(written: pl.Series) -> pl.DataFrame:
    """Each value as a `number`, or as an `hour`, `minute` and `second` with the text `before` and `after` them."""
    text = written.str.normalize("NFKC").str.replace_many(_CHARACTERS).str.strip_chars("' ")
    for pattern, spelling in _RESPELLINGS.items():
        text = text.str.replace(f"(?i){pattern}", spelling)
    # One value may look rounded, or like a version, by chance. Where most do, they are.
    if 2 * text.str.contains(ROUNDED).sum() > len(text):
        text = text.set(text.str.contains(ROUNDED), None)
    if 2 * text.str.contains(_VERSION).sum() > len(text):
        text = text.set(text.str.contains(r"^[\d.]+$"), None)
    if 2 * text.head(200).str.contains(_DAY_IN_WORDS).sum() > len(
        text.head(200)
    ):  # Else such words may be prose.
        text = text.str.replace(_DAY_IN_WORDS, "$1")
    numeric = text.str.contains(_NUMBER).fill_null(False)
    parts = text.set(numeric, None).str.extract_groups(_CLOCK).struct.unnest()
    return parts.with_columns(
        text.set(~numeric, None)
        .str.replace(",", ".")
        .cast(pl.Float64, strict=False)
        .alias("number"),
        pl.col("before", "after").fill_null(""),
        pl.col("hour").cast(pl.Int64, strict=False),
        pl.col("minute").fill_null("0").cast(pl.Int64, strict=False),
        pl.col("second").fill_null("0").str.replace(",", ".").cast(pl.Float64, strict=False),
    )


def _read_surroundings(
    distinct: pl.DataFrame, told: DateOrder | None, source: str
) -> tuple[pl.DataFrame, DateOrder | None]:
    """From the text around each clock: `day`, `offset`, `unknown_zone`, and the `hours` that 0 to 23 stand for."""
    zones, rests = zip(*map(split_zone, distinct["after"]), strict=True)
    texts = [
        f"{_IGNORED.sub('', before)} {rest}"
        for before, rest in zip(distinct["before"], rests, strict=True)
    ]
    phrases = {text: words_of(text) for text in texts if len(re.findall(r"\d+", text)) in (2, 3)}
    by_phrase = read_words(phrases.values())
    meanings = {text: by_phrase[phrase] for text, phrase in phrases.items() if phrase in by_phrase}
    written_days = [
        date_order.read_day(text, meanings[text].month) if text in meanings else None
        for text in texts
    ]
    dates, order = date_order.settle_days(written_days, distinct["len"].to_list(), told, source)
    hours = {
        meaning: [meaning.hour_of_day(hour) for hour in range(24)] for meaning in by_phrase.values()
    }
    return distinct.select("before", "after").with_columns(
        day=pl.Series(dates, dtype=pl.Date),
        hours=pl.Series(
            [hours[meanings[text]] if text in meanings else None for text in texts],
            dtype=pl.List(pl.Int8),
        ),
        offset=pl.Series([zone.offset for zone in zones], dtype=pl.Int64),
        unknown_zone=pl.Series([zone.unknown for zone in zones]),
    ), order
