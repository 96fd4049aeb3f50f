import datetime as dt
import random

import polars as pl
import pytest
from babel.dates import format_date, format_time, get_datetime_format
from hypothesis import given
from hypothesis import strategies as st

from pipelines.errors import InputError
from pipelines.reviews.readers.date_words import LOCALES
from pipelines.reviews.readers.times import look_like_times, parse_times, possible_days
from tests.builders import read, workbook


def file_of(*written):
    return "created_at|rating|text\n" + "".join(f"{time}|5|a\n" for time in written)


def times(*written, **flags):
    return [time.isoformat() for time in read(file_of(*written), **flags).reviews["created_at"]]


@pytest.mark.parametrize(
    "written",
    [
        "2025-07-14T15:02:35Z",
        "2025-07-14t15:02:35.000z",
        "2025-07-14 15:02:35",
        "2025-07-14 17:02:35+02:00",
        "2025-07-14T20:32:35+0530",
        "2025-07-14 08:02:35 -07",
        "2025-07-14 15:02:35 UTC",
        "2025-07-14T17:02:35+02:00[Europe/Paris]",
        "2025-07-14 08:02:35 PDT",
        "2025-07-14 17:02:35 (CEST)",
        "2025-07-14 17:02:35 (UTC+2)",
        "2025/07/14 PM 03:02:35",
        "2025-07-14T15:02:35,000",
        "2025/07/14 15:02:35",
        "2025.7.14 3:02:35 pm",
        "20250714T150235Z",
        "20250714150235",
        "2025-07-14 15.02.35",
        "14.07.2025 15:02:35",
        "14.7.2025 15.02.35",
        "14/07/2025, 15:02:35",
        "7/14/2025 3:02:35\u202fPM",
        "7/14/25 3:02:35 p.m.",
        "14-Jul-25 15:02:35",
        "July 14th, 2025 at 3:02:35 PM",
        "Mon, 14 Jul 2025 15:02:35 GMT",
        "Mon Jul 14 15:02:35 +0000 2025",
        "Mon Jul 14 17:02:35 CEST 2025",
        "Mon Jul 14 2025 17:02:35 GMT+0200 (Central European Summer Time)",
        "14. Juli 2025 um 15:02:35 Uhr",
        "lun, 14 de julio de 2025 15:02:35",
        "14 июля 2025 г., 15:02:35",
        "2025년 7월 14일 오후 3:02:35",
        "２０２５年７月１４日 15:02:35",
        "1752505355",
        "1752505355.0",
        "1752505355000",
        "1752505355000000",
        "1752505355000000000",
        "1.752505355e9",
        "45852.6267939815",
        "45852,6267939815",
    ],
)
def test_every_spelling_of_one_time_reads_the_same(written):
    assert times(written) == ["2025-07-14T15:02:35"]


@pytest.mark.parametrize(
    "written", ["2025-07-14", "20250714", "202507140000", "45852", "Jul 14, 2025", "7/14/2025 12:00 AM"]
)
def test_a_date_without_a_time_is_read_as_midnight(written):
    assert times(written) == ["2025-07-14T00:00:00"]


@given(
    st.lists(st.datetimes(dt.datetime(2020, 1, 1), dt.datetime(2026, 1, 1)), min_size=1, max_size=8),  # noqa: DTZ001
    st.sampled_from(["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M", "%d %B %Y %H:%M", "%b %d, %Y %I:%M%p"]),
)
def test_a_file_is_read_rightly_or_refused_and_never_misread(moments, form):
    try:
        outcome = times(*(moment.strftime(form) for moment in moments))
    except InputError as error:
        outcome = "--date-order" in str(error) and all(moment.day <= 12 for moment in moments)
    assert outcome in (True, [f"{moment:%Y-%m-%dT%H:%M}:00" for moment in moments])


@pytest.mark.parametrize(
    "written",
    ["2025-02-30", "2025-07-14 25:00", "2025-07-14 10:61", "July 2025", "14 July", "2025", "5", "3 days ago", "9" * 30],
)
def test_a_value_that_is_not_a_time_is_rejected(written):
    assert read(file_of("2025-07-14", "2025-07-15", written)).rejects["created_at"].to_list() == [written]


def parsed(*written, timezone=None):
    return parse_times(pl.Series(written), timezone, None, "file").frame["time"].to_list()


@pytest.mark.parametrize(
    ("written", "clock"),
    [
        ("2025年7月14日 14時05分", "14:05:00"),
        ("2025年7月14日(月) 午後0時5分9秒", "12:05:09"),
        ("25年7月14日 14時", "14:00:00"),
        ("2025년 07월 14일 오후 2시 5분", "14:05:00"),
        ("2025. 7. 14. 밤 11:05", "23:05:00"),
        ("2025年7月14日星期一晚上8:05", "20:05:00"),
        ("2025/7/14 晚上6点30分", "18:30:00"),
        ("2025/7/14 凌晨12:05", "00:05:00"),
        ("2025/7/14 中午11:30", "11:30:00"),
        ("14 juillet 2025 à 14 h 05", "14:05:00"),
        ("14 de julio de 2025 a las 8:05 de la noche", "20:05:00"),
        ("am 14. Juli 2025 um 12.30 Uhr", "12:30:00"),
        ("14.07.2025 10:30 nachm.", "22:30:00"),
        ("Jul 14, 2025 8 PM", "20:00:00"),
        ("7/14/2025 8:05p", "20:05:00"),
        ("١٤/٧/٢٠٢٥ ٨:٠٥ م", "20:05:00"),
        ("Reviewed in the United States on July 14, 2025", "00:00:00"),
    ],
)
def test_clocks_and_parts_of_the_day_as_people_write_them(written, clock):
    assert times(written) == [f"2025-07-14T{clock}"]


@pytest.mark.parametrize("timezone", [None, "Asia/Seoul"])
def test_a_word_that_may_change_the_hour_is_never_passed_over(timezone):
    written = "2025-07-14 8:05 tonight", "2025-07-14 tonight 8:05", "2025年7月14日 8時半", "2025/7/14 中午6:00"
    assert parsed(*written, timezone=timezone) == [None] * 4


# The last ones are languages whose words are not known.
@pytest.mark.parametrize("locale", [*LOCALES.split(), "cy", "ga", "mn", "yo", "zu"])
def test_times_as_each_locale_writes_them_are_right_or_refused(locale):
    draw, moments, written = random.Random(locale), [], []
    for clock_style in ("short", "medium", "h:mm a", "a h:mm", "h:mm B", "BBBB h:mm"):
        for hour in range(24):
            day = dt.date(2025, draw.randint(1, 12), draw.randint(1, 28))
            clock, day_style = dt.time(hour, draw.randrange(60)), draw.choice(["medium", "long", "full"])
            both = get_datetime_format(day_style, locale).replace("'", "")
            written.append(
                both.format(format_time(clock, clock_style, locale=locale), format_date(day, day_style, locale))
            )
            moments.append(dt.datetime.combine(day, clock))
    read_back = parsed(*written)
    wrong = [text for text, time, true in zip(written, read_back, moments, strict=True) if time not in (None, true)]
    assert wrong == []
    assert locale not in LOCALES.split() or read_back.count(None) < len(written) / 5


def test_the_rest_of_a_file_says_which_language_a_month_is_in():
    assert parsed("14 listopada 2025", "14 grudnia 2025")[0].month == 11
    assert parsed("14. listopada 2025.", "14. prosinca 2025.")[0].month == 10
    assert parsed("14 listopada 2025") == [None]


@pytest.mark.parametrize(
    "column",
    [
        ["2 months ago", "yesterday", "3天前", "vor 2 Tagen um 14:05", "today 14:05"],
        ["July 2025", "2025-07", "2025年7月", "07/2025", "Jul 14 10:20"],
        ["6.4.10", "6.4.9", "6.12.11", "6.4.25"],
        ["Broken since 14 July 2025", "14/07/2025 was the last straw", "I may give it 4 of 10"],
        ["5", "2025", "4.5"],
    ],
    ids=["relative", "partial", "versions", "prose", "numbers"],
)
def test_what_is_not_a_whole_date_is_null(column):
    assert parsed(*column) == [None] * len(column)
    assert not look_like_times(pl.Series(column))


@pytest.mark.parametrize(
    "written",
    [
        "Reviewed in the United States on July 14, 2025",
        "Rezension aus Deutschland vom 14. Juli 2025",
        "Revisado en España el 14 de julio de 2025",
        "2025年7月14日に日本でレビュー済み",
        "14 July 2025 (edited)",
    ],
)
def test_a_day_may_have_a_caption(written):
    assert parsed(written)[0].date() == dt.date(2025, 7, 14)


def test_a_few_dates_do_not_make_a_column_of_times():
    assert not look_like_times(pl.Series(["02/05/2025", "room 12 of 14", "order 20251"]))
    assert look_like_times(pl.Series(["02/05/2025", "03/05/2025", "soon"]))


def test_one_date_may_mean_two_days_and_keeps_its_own_zone():
    assert possible_days("02/05/2025") == {dt.date(2025, 5, 2), dt.date(2025, 2, 5)}
    for written in ("2025-05-02T23:30:00-07:00", "2 May 2025", "45779"):
        assert possible_days(written) == {dt.date(2025, 5, 2)}
    assert possible_days("May 2025") == possible_days("") == set()


def test_the_whole_file_settles_the_order_of_day_and_month():
    assert times("02/05/2025", "13/05/2025")[0] == "2025-05-02T00:00:00"
    assert times("02/05/2025", "05/13/2025")[0] == "2025-02-05T00:00:00"
    assert "read month-first" in read(file_of("02/05/2025", "05/13/2025")).notes[0]
    assert times("02/05/2025", date_order="dmy") != times("02/05/2025", date_order="mdy")
    assert times("25/06/30", "25/07/01", date_order="ymd") == ["2025-06-30T00:00:00", "2025-07-01T00:00:00"]


@pytest.mark.parametrize(
    ("written", "flags", "message"),
    [
        (["01/01/2025", "02/05/2025"], {}, "02/05/2025 could be day-first or month-first; pass --date-order"),
        (["25/06/19", "25/07/01"], {}, "could start with the year"),
        (["13/05/2025", "05/14/2025"], {}, "mixes day-first"),
        (["1.75251E+12"], {}, "rounded by a spreadsheet"),
        (["2025-07-14 15:02 IST"], {}, "--timezone"),
        (["2025-07-14 15:02 (Pacific Time)"], {}, "--timezone"),
        (["2025-07-14T15:02[Europe/Berlin]"], {}, "--timezone"),
    ],
)
def test_an_ambiguous_time_is_refused_with_the_flag_that_settles_it(written, flags, message):
    with pytest.raises(InputError, match=message):
        times(*written, **flags)


def test_a_file_that_shows_its_order_outranks_the_flag_and_a_typing_mistake_does_not():
    shown = read(file_of("02/05/2025", "13/05/2025", "14/05/2025"), date_order="mdy")
    assert (shown.reviews["created_at"].dt.month().to_list(), "day-first" in shown.notes[0]) == ([5, 5, 5], True)
    mistyped = read(file_of(*["02/05/2025"] * 9, "13/05/2025"), date_order="mdy")
    assert (set(mistyped.reviews["created_at"].dt.month()), mistyped.rejects.height) == ({2}, 1)


@pytest.mark.parametrize("name", ["last_updated_at", "Last Edited", "date_modified", "Updated On", "Review Updated"])
def test_an_edits_time_is_found_by_many_names(name):
    export = read(f"created_at,rating,isEdited,{name}\n2025-01-01,5,true,2025-03-01\n2025-01-01,5,false,")
    assert export.reviews["created_at"].dt.month().to_list() == [3, 1]


def test_dates_that_a_spreadsheet_half_converted_are_refused():
    swapped = [[dt.date(2025, day, 5), 5] for day in range(1, 13)]
    with pytest.raises(InputError, match="swapped their days and months"):
        read(workbook(reviews=[["date", "rating"], *swapped, *([f"{day}/05/2025", 5] for day in range(13, 30))]))


def test_a_time_without_a_zone_is_utc_with_a_note_unless_told():
    written = "2025-05-26 01:00", "2025-05-26T01:00:00Z", "1748221200"
    assert set(times(*written)) == {"2025-05-26T01:00:00"}
    assert "read as UTC (1 of them)" in read(file_of(*written)).notes[0]
    assert times(*written, timezone="Asia/Seoul") == ["2025-05-25T16:00:00", *["2025-05-26T01:00:00"] * 2]
    assert read(file_of(*written), timezone="Asia/Seoul").notes == []
    assert times("2025-07-14 15:02 IST", timezone="Asia/Kolkata") == ["2025-07-14T09:32:00"]


def test_a_column_that_says_utc_needs_no_note_and_takes_no_other_zone():
    export = read("Date (UTC),rating,text\n2025-05-26 01:00,5,a", timezone="Asia/Seoul")
    assert export.reviews["created_at"][0].hour == 1
    assert "--timezone was not used" in export.notes[-1]


def test_a_midnight_that_the_clocks_skipped_is_still_that_day():
    assert times("2025-09-07", timezone="America/Santiago") == ["2025-09-07T04:00:00"]


@pytest.mark.parametrize(
    "file",
    [
        "Date,Time,Rating\n2025-07-14,15:02:35,5",
        "date,timestamp,rating\n2025-07-14,1752505355,5\n2025-07-14,1752505356,5",
        workbook(reviews=[["Datum", "Uhrzeit", "Sterne"], [dt.date(2025, 7, 14), dt.time(15, 2, 35), 5]]),
    ],
    ids=["day and clock", "day and epoch", "typed"],
)
def test_a_time_spread_over_two_columns_is_whole(file):
    assert read(file).reviews["created_at"][0].isoformat() == "2025-07-14T15:02:35"


def test_an_update_counts_as_an_edit_unless_it_moves_most_reviews():
    def days(*updates, **flags):
        export = read("date,updated_at,rating\n" + "".join(f"2025-01-01,{day},5\n" for day in updates), **flags)
        return export.reviews["created_at"].dt.day().to_list(), " ".join(export.notes)

    assert days("", "2025-01-01", "2025-01-09")[0] == [1, 1, 9]
    assert days("2025-01-01", "2025-01-01", "lately")[0] == [1, 1]
    copied, notes = days("2025-01-09", "2025-01-09")
    assert copied == [1, 1]
    assert "--map created_at=updated_at" in notes
    assert days("2025-01-09", "2025-01-09", map={"created_at": "updated_at"})[0] == [9, 9]
