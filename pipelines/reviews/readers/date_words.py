"""Reading the words in a written time, such as month names and "PM", using Babel's locale data."""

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
    "af am ar az be bg bn ca cs da de de_AT el en en_GB es es_MX et eu fa fi fil fr fr_CA gl gu he "
    "hi hr hu hy id is it ja ka kk km kn ko lt lv mk ml mr ms my nb ne nl pa pl pt pt_PT ro ru si "
    "sk sl sq sr sr_Latn sv sw ta te th tr uk ur uz vi zh zh_Hant"
)
_CONNECTING_WORDS = (
    "t at on of the st nd rd th tues thur thurs h hs hrs date posted published reviewed updated um "
    "uhr den om uur kl klo le er a as la las les el alle ore ora o v ve u ob kor saat pukul lúc "
    "ngày в о у года στις เวลา في الساعة 号"
)
"""Words that are usual around a date, but missing from the locale data."""
_PUNCTUATION = r".,:;/\\|@()\[\]'\"’_–·•،॰\u200e\u200f-"
_WORD = re.compile(rf"[\u4e00-\u9fff]|[^\u4e00-\u9fff\d\s{_PUNCTUATION}]+")
"""One word. Chinese and Japanese have no spaces, so each of their characters counts as a word."""
_HALF_DAYS = {"am": range(12), "pm": range(12, 24), "vorm": range(12), "nachm": range(12, 24)}
"""AM and PM are used in every language. Older German systems write "vorm." and "nachm."."""


@dataclass(frozen=True)
class WordMeaning:
    """The month and the part of the day that the words of one written time name."""

    month: int | None
    period: frozenset[int]
    """The hours of the named part of the day, such as 12 to 23 for PM. Empty if none is named."""

    def hour_of_day(self, hour: int) -> int | None:
        """Convert a written hour to 0 to 23. None if the period fits both or neither half-day."""
        if not self.period or hour > 12:
            return hour
        candidates = {hour % 12, hour % 12 + 12}
        # People start the evening a little earlier or later than the locale data does.
        adjacent = {(each + step) % 24 for each in self.period for step in (-1, 1)}
        fitting = (candidates & self.period) or (candidates & adjacent)
        return fitting.pop() if len(fitting) == 1 else None


@dataclass(frozen=True)
class _DateVocabulary:
    """The words that one locale uses in dates and times."""

    months: dict[str, int]
    periods: dict[str, set[int]]
    other_words: set[str]

    def read(self, phrase: str) -> WordMeaning | None:
        """The meaning of a phrase, or None if it has a word that is not in this vocabulary."""
        padded = f" {phrase} "
        period = max((name for name in self.periods if f" {name} " in padded), key=len, default="")
        words = set(padded.replace(f" {period} ", " ", 1).split())
        if not words <= self.months.keys() | self.other_words:
            return None
        months = {self.months[word] for word in words if word in self.months}
        if len(months) > 1:  # "mar" is March, and in Spanish also Tuesday.
            months = {self.months[word] for word in words - self.other_words}
        if len(months) > 1:
            return None
        return WordMeaning(min(months, default=None), frozenset(self.periods.get(period, ())))


def extract_words(text: str) -> str:
    """The words of a text, joined by spaces, without case, accents, numbers or punctuation."""
    decomposed = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))
    without_accents = re.sub("[\u0300-\u036f]", "", decomposed)
    # An abbreviation such as "p. m." is one word.
    joined = re.sub(r"(?<=\D)\.(?=[^\d\s])|(?<=\b[ap])\.? (?=m\b)", "", without_accents)
    return " ".join(_WORD.findall(joined))


def read_phrases(phrases: Iterable[str]) -> dict[str, WordMeaning]:
    """The meaning of each phrase from `extract_words`, leaving out unknown and ambiguous ones.

    Languages can disagree: "listopada" is November in Polish and October in Croatian. The locales
    that can read the most of the given phrases then decide.
    """
    readings = {phrase: _meaning_by_locale(phrase) for phrase in set(phrases)}
    phrases_read = Counter(locale for by_locale in readings.values() for locale in by_locale)
    meanings = {}
    for phrase, by_locale in readings.items():
        most = max((phrases_read[locale] for locale in by_locale), default=0)
        best = [meaning for locale, meaning in by_locale.items() if phrases_read[locale] == most]
        # One language's month may be another's weekday, and the month is the likelier meaning.
        best = [meaning for meaning in best if meaning.month] or best
        if len({(meaning.month, bool(meaning.period)) for meaning in best}) == 1:
            hours = frozenset(hour for meaning in best for hour in meaning.period)
            meanings[phrase] = WordMeaning(best[0].month, hours)
    return meanings


def _meaning_by_locale(phrase: str) -> dict[str, WordMeaning]:
    # English is tried alone first, to save loading the other locales.
    english = _vocabulary("en_GB").read(phrase)
    if english:
        return {"en_GB": english}
    meanings = {locale: _vocabulary(locale).read(phrase) for locale in LOCALES.split()}
    return {locale: meaning for locale, meaning in meanings.items() if meaning}


@functools.cache
def _vocabulary(locale_name: str) -> _DateVocabulary:
    """Learn a locale's words from how Babel formats each month, each weekday and each hour."""
    locale = Locale.parse(locale_name)

    def words_in(days: Iterable[dt.date], *patterns: str) -> set[str]:
        written = (format_date(day, pattern, locale) for day in days for pattern in patterns)
        return set(extract_words(" ".join(written)).split())

    words_by_month = {
        month: words_in([dt.date(2024, month, 1)], "medium", "long", "MMM LLL LLLL")
        for month in range(1, 13)
    }
    # A word names a month if it appears in that month's dates and in no other's.
    uses = Counter(word for words in words_by_month.values() for word in words)
    months: dict[str, int] = {}
    for month, words in words_by_month.items():
        months |= {word: month for word in words if uses[word] == 1 and len(word) > 1}

    week = [dt.date(2024, 1, day) for day in range(1, 8)]
    # A lone letter is not taken for a weekday, since it may be AM or PM in another language.
    short_weekdays = words_in(week, "EEE ccc") - set(string.ascii_lowercase)
    long_weekdays = words_in(week, "full", "cccc") - words_by_month[1]
    formats = [*locale.time_formats.values(), *locale.datetime_formats.values()]
    format_literals = re.sub(r"'([^']*)'|[a-zA-Z{}]", r" \1 ", " ".join(map(str, formats)))
    other_words = {
        *extract_words(f"{format_literals} {_CONNECTING_WORDS}").split(),
        *short_weekdays,
        *long_weekdays,
        *(uses.keys() - months.keys()),
    }
    return _DateVocabulary({"sep": 9, "mrz": 3} | months, _day_periods(locale), other_words)


def _day_periods(locale: Locale) -> dict[str, set[int]]:
    """The hours of each of a locale's parts of the day, such as "in the evening", by its name."""
    periods = defaultdict(set, {name: set(hours) for name, hours in _HALF_DAYS.items()})
    # Half past is tried too, since noon and midnight have names that last only a moment.
    for hour, minute in itertools.product(range(24), (0, 30)):
        ids = ("am" if hour < 12 else "pm", get_period_id(dt.time(hour, minute), locale=locale))
        for context, width in itertools.product(("format", "stand-alone"), ("abbreviated", "wide")):
            names = locale.day_periods[context][width]
            for name in filter(None, map(names.get, ids)):
                periods[extract_words(name)].add(hour)
    return dict(periods)
