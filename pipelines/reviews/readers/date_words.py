"""What the words in a written time mean, from the Unicode locale data that Babel carries."""

import datetime as dt
import functools
import itertools
import re
import string
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from babel import Locale
from babel.dates import format_date, get_period_id

LOCALES = (
    "af am ar az be bg bn ca cs da de de_AT el en en_GB es es_MX et eu fa fi fil fr fr_CA gl gu he hi hr hu hy "
    "id is it ja ka kk km kn ko lt lv mk ml mr ms my nb ne nl pa pl pt pt_PT ro ru si sk sl sq sr sr_Latn sv sw ta "
    "te th tr uk ur uz vi zh zh_Hant"
)
_CONNECTING_WORDS = (
    "t at on of the st nd rd th tues thur thurs h hs hrs date posted published reviewed updated um uhr den om uur kl "
    "klo le er a as la las les el alle ore ora o v ve u ob kor saat pukul lúc ngày в о у года στις เวลา في الساعة 号"
)
"""Usual around a date, and missing from the locale data."""
_PUNCTUATION = r".,:;/\\|@()\[\]'\"’_–·•،॰\u200e\u200f-"
_WORD = re.compile(rf"[\u4e00-\u9fff]|[^\u4e00-\u9fff\d\s{_PUNCTUATION}]+")
"""Chinese and Japanese have no spaces, so each of their characters counts as a word."""
_HALF_DAYS = {"am": range(12), "pm": range(12, 24), "vorm": range(12), "nachm": range(12, 24)}
"""AM and PM are used in every language. The German pair is how older systems write them."""


@dataclass(frozen=True)
class WordMeaning:
    """What the words of one written time say."""

    month: int | None
    period: frozenset[int]
    """The hours of the part of the day that they name, such as 12 to 23 for PM. Empty if they name none."""

    def hour_of_day(self, hour: int) -> int | None:
        """A clock's hour from 0 to 23, or None if the period does not say which half of the day is meant."""
        if not self.period or hour > 12:
            return hour
        halves = {hour % 12, hour % 12 + 12}
        # People start the evening a little earlier or later than the locale data does.
        near = {(each + step) % 24 for each in self.period for step in (-1, 1)}
        fitting = halves & self.period or halves & near
        return fitting.pop() if len(fitting) == 1 else None


@dataclass(frozen=True)
class _Language:
    months: dict[str, int]
    periods: dict[str, set[int]]
    other_words: set[str]

    def read(self, phrase: str) -> WordMeaning | None:
        """The meaning of some words, or None unless all of them belong to this language's dates."""
        period = max(
            (name for name in self.periods if f" {name} " in f" {phrase} "), key=len, default=""
        )
        words = set(f" {phrase} ".replace(f" {period} ", " ", 1).split())
        if not words <= self.months.keys() | self.other_words:
            return None
        months = {self.months[word] for word in words if word in self.months}
        if len(months) > 1:  # "mar" is March, and in Spanish also Tuesday.
            months = {self.months[word] for word in words - self.other_words}
        hours = frozenset(self.periods.get(period, ()))
        return WordMeaning(min(months, default=None), hours) if len(months) <= 1 else None


def words_of(text: str) -> str:
    """The words of a text with a space between them, without case, accents, numbers or punctuation."""
    plain = re.sub(
        "[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))
    )
    joined = re.sub(
        r"(?<=\D)\.(?=[^\d\s])|(?<=\b[ap])\.? (?=m\b)", "", plain
    )  # An abbreviation is one word: p. m.
    return " ".join(_WORD.findall(joined))


def read_words(phrases: Iterable[str]) -> dict[str, WordMeaning]:
    """The meaning of each phrase from `words_of` that has exactly one.

    Languages can disagree: "listopada" is November in Polish and October in Croatian. Then those decide that can read
    the most phrases.
    """
    readings = {phrase: _readings(phrase) for phrase in set(phrases)}
    phrases_read = Counter(locale for by_locale in readings.values() for locale in by_locale)
    meanings = {}
    for phrase, by_locale in readings.items():
        most = max((phrases_read[locale] for locale in by_locale), default=0)
        best = [meaning for locale, meaning in by_locale.items() if phrases_read[locale] == most]
        best = [
            meaning for meaning in best if meaning.month
        ] or best  # One language's month is another's weekday.
        if len({(meaning.month, bool(meaning.period)) for meaning in best}) == 1:
            meanings[phrase] = WordMeaning(
                best[0].month, frozenset(hour for meaning in best for hour in meaning.period)
            )
    return meanings


def _readings(phrase: str) -> dict[str, WordMeaning]:
    """A phrase's meaning in each locale that can read it. English is tried alone first, to save loading the rest."""
    if english := _language("en_GB").read(phrase):
        return {"en_GB": english}
    return {
        locale: meaning for locale in LOCALES.split() if (meaning := _language(locale).read(phrase))
    }


@functools.cache
def _language(name: str) -> _Language:
    """A locale's words, learnt from how it writes each month, each weekday and each hour."""
    locale = Locale.parse(name)

    def words_in(days: Iterable[dt.date], *patterns: str) -> set[str]:
        written = (format_date(day, pattern, locale) for day in days for pattern in patterns)
        return set(words_of(" ".join(written)).split())

    by_month = {
        month: words_in([dt.date(2024, month, 1)], "medium", "long", "MMM LLL LLLL")
        for month in range(1, 13)
    }
    uses = Counter(word for words in by_month.values() for word in words)
    months = {
        word: month
        for month, words in by_month.items()
        for word in words
        if uses[word] == 1 and len(word) > 1
    }

    week = [dt.date(2024, 1, day) for day in range(1, 8)]
    short_weekdays = words_in(week, "EEE ccc") - set(
        string.ascii_lowercase
    )  # A lone letter may be AM or PM elsewhere.
    weekdays = short_weekdays | (words_in(week, "full", "cccc") - by_month[1])
    patterns = " ".join(
        map(str, [*locale.time_formats.values(), *locale.datetime_formats.values()])
    )
    literals = re.sub(r"'([^']*)'|[a-zA-Z{}]", r" \1 ", patterns)
    others = {
        *words_of(f"{literals} {_CONNECTING_WORDS}").split(),
        *weekdays,
        *(uses.keys() - months.keys()),
    }
    return _Language({"sep": 9, "mrz": 3} | months, _periods(locale), others)


def _periods(locale: Locale) -> dict[str, set[int]]:
    """The hours of each of a locale's day periods, by its name."""
    periods = defaultdict(set, {name: set(hours) for name, hours in _HALF_DAYS.items()})
    for hour, minute in itertools.product(
        range(24), (0, 30)
    ):  # Noon and midnight last only a moment.
        ids = ("am" if hour < 12 else "pm", get_period_id(dt.time(hour, minute), locale=locale))
        for context, width in itertools.product(("format", "stand-alone"), ("abbreviated", "wide")):
            for name in filter(None, map(locale.day_periods[context][width].get, ids)):
                periods[words_of(name)].add(hour)
    return dict(periods)
