"""A column of times, in any usual spelling, as UTC."""

import datetime as dt
from collections import Counter
from dataclasses import dataclass

import polars as pl

from pipelines.config.reading import DateOrder
from pipelines.errors import InputError
from pipelines.exports import days

_LONGEST = 100
_CLOCK = r"^(?<before>.*?)(?:(?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9](?:[.,][0-9]+)?))?(?<after>.*))?$"  # noqa: E501
_RESPELLINGS = {
    r"^((?:19|20)\d\d)(\d\d)(\d\d)[t _]?(\d\d)(\d\d)(\d\d)(z|[+-]\d{4})?$": "$1-$2-$3 $4:$5:$6$7",
    r"^((?:19|20)\d\d)(\d\d)(\d\d)(\d\d)(\d\d)$": "$1-$2-$3 $4:$5",
    r"^((?:19|20)\d\d)(\d\d)(\d\d)(\.0)?$": "$1-$2-$3",
    r"(\d,? +\d\d?)\.(\d\d)\.(\d\d)( ?[ap]m)?$": "$1:$2:$3$4",
    r"(\d{4},? +\d\d?)[.h](\d\d)$": "$1:$2",
}
_NUMBER = r"^[0-9]+([.,][0-9]+)?(e\+?[0-9]+)?$"
ROUNDED = r"^\d[.,]\d{1,7}[eE]\+?\d+$"
_EPOCH_UNITS = {10**8: 10**6, 10**11: 10**3, 10**14: 1, 10**17: 10**-3}
"""Microseconds in the unit of a number from each size up: seconds, then each thousandth."""
_EXCEL_ZERO = dt.datetime(1899, 12, 30)  # noqa: DTZ001


@dataclass(frozen=True)
class Times:
    frame: pl.DataFrame
    """`time` in UTC or null, `zoneless` where it named no zone, and `unknown_zone` where it named an unclear one."""
    order: DateOrder | None
    """Where there were dates such as 02/05/2025."""


def parse_times(written: pl.Series, timezone: str | None, order: DateOrder | None, source: str) -> Times:
    iso = written.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="us", strict=False).dt.replace_time_zone(None)
    frame = pl.DataFrame({"time": iso}).with_columns(zoneless=False, unknown_zone=False)
    rest = (iso.is_null() & (written.str.len_bytes() <= _LONGEST)).fill_null(False).arg_true()
    if rest.is_empty():
        return Times(frame, None)
    local, order = _local_times(written.gather(rest), order, source)
    clock, offset = pl.col("clock"), pl.col("offset")
    assumed = pl.coalesce(  # A time that the clocks skipped, such as midnight in some zones, is the hour after.
        each.dt.replace_time_zone(timezone or "UTC", ambiguous="earliest", non_existent="null")
        for each in (clock, clock + dt.timedelta(hours=1))
    )
    unknown = pl.col("unknown_zone") & (timezone is None)
    read = local.select(
        time=pl.when(~unknown).then(
            pl.coalesce(
                clock - pl.duration(minutes=offset), assumed.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
            )
        ),
        zoneless=offset.is_null(),
        unknown_zone=unknown,
    )
    return Times(pl.DataFrame([column.scatter(rest, read[column.name]) for column in frame]), order)


def look_like_times(written: pl.Series) -> bool:
    """Whether most values are times in some order of day and month."""
    values = written.drop_nulls().head(200)
    try:
        times = parse_times(values, "UTC", None, "").frame["time"]
    except InputError:
        return True
    return 2 * times.dt.year().is_between(1995, 2100).sum() > len(values)


def _local_times(written: pl.Series, told: DateOrder | None, source: str) -> tuple[pl.DataFrame, DateOrder | None]:
    """Each value's `clock`, its `offset` from UTC if it gives one, and `unknown_zone`."""
    text = pl.first().str.normalize("NFKC").str.to_lowercase().str.strip_chars("' ").str.replace_all("−", "-")
    for pattern, spelling in _RESPELLINGS.items():
        text = text.str.replace(pattern, spelling)
    # A few times do end in zeros. Where most have so few digits, a spreadsheet has rounded the hours away.
    rounded = pl.col("text").str.contains(ROUNDED)
    numeric = pl.col("text").str.contains(_NUMBER) & ~(rounded & (rounded.mean() > 0.5))
    parts = written.to_frame().select(text=text).with_columns(numeric=numeric)
    parts = parts.select(
        pl.when(~pl.col("numeric")).then("text").str.extract_groups(_CLOCK).struct.unnest(),
        number=pl.when("numeric").then("text").str.replace(",", ".").cast(pl.Float64, strict=False),
    ).with_columns(pl.col("before", "after").fill_null(""))
    meanings, order = _meanings(parts.group_by("before", "after", maintain_order=True).len(), told, source)
    parts = parts.join(meanings, on=("before", "after"), how="left", maintain_order="left")

    hour, number, afternoon = pl.col("hour").cast(pl.Int64).fill_null(0), pl.col("number"), pl.col("afternoon")
    hour = pl.when(afternoon.is_not_null() & (hour <= 12)).then(hour % 12 + 12 * afternoon).when(hour < 24).then(hour)
    seconds = pl.col("second").str.replace(",", ".").cast(pl.Float64).fill_null(0)
    spelt = pl.col("day").cast(pl.Datetime("us")) + pl.duration(
        hours=hour,
        minutes=pl.col("minute").cast(pl.Int64).fill_null(0),
        microseconds=(seconds * 10**6 + 1e-4).cast(pl.Int64),
    )
    serial = pl.lit(_EXCEL_ZERO) + pl.duration(seconds=(pl.when(number < 10**5).then(number) * 86400).round())
    epoch = pl.coalesce(
        pl.when(number.is_between(size, 100 * size)).then(number * unit) for size, unit in _EPOCH_UNITS.items()
    )
    return parts.select(
        "unknown_zone",
        clock=pl.coalesce(spelt, serial, epoch.round().cast(pl.Int64).cast(pl.Datetime("us"))),
        offset=pl.when(epoch.is_not_null()).then(0).otherwise("offset"),
    ), order


def _meanings(distinct: pl.DataFrame, told: DateOrder | None, source: str) -> tuple[pl.DataFrame, DateOrder | None]:
    """A file has few distinct days, so each is read once, with no haste."""
    read = [days.read_surroundings(before, after) for before, after, _ in distinct.iter_rows()]
    rows: Counter[days.Numbers] = Counter()
    for each, count in zip(read, distinct["len"], strict=True):
        rows.update({each.day: count} if isinstance(each.day, tuple) else {})
    order = days.settle_order(rows, told, source) if rows else None
    _refuse_half_converted({each.day for each in read if isinstance(each.day, dt.date)}, list(rows), source)
    meanings = pl.DataFrame(
        [
            (
                days.in_order(it.day, order) if isinstance(it.day, tuple) and order else it.day,
                it.afternoon,
                it.offset,
                it.unknown_zone,
            )
            for it in read
        ],
        {"day": pl.Date, "afternoon": pl.Boolean, "offset": pl.Int64, "unknown_zone": pl.Boolean},
        orient="row",
    )
    return distinct.select("before", "after").hstack(meanings), order


def _refuse_half_converted(dates: set[dt.date], texts: list[days.Numbers], source: str) -> None:
    """A spreadsheet in the wrong locale turns 02/05 into the wrong date, and leaves 25/05 as text."""
    left_as_text = all(max(int(first), int(second)) > 12 for first, second, _ in texts)
    if len(dates) >= 5 and len(texts) >= 5 and left_as_text and all(date.day <= 12 for date in dates):
        raise InputError(
            f"{source} has real dates for days 1 to 12 and text such as {'/'.join(texts[0])} for the rest, so a "
            "spreadsheet has probably swapped their days and months; load the file as it was before it was opened."
        )
