"""Normalising a review's facets (platform, country and language), so that sources agree."""

import functools
import re
import unicodedata
from collections.abc import Callable

import polars as pl
from babel import Locale
from babel.core import get_global

from pipelines.config.scope import Scope
from pipelines.reviews.readers.column_names import has_word, name_key
from pipelines.reviews.readers.table import Table

_PLATFORMS = {
    "android": r"android|gp|play|(google)?play(store|console)?|google",
    "ios": r"ios|iphone|ipad|ipados|apple|itunes|(apple|ios)?appstore(connect)?|applestore",
    "amazon": r"amazon",
    "steam": r"steam",
    "trustpilot": r"trustpilot",
}
GOOGLE_OUTSIDE_PLAY = "google reviews"
_PLACE_REVIEW_SITE = (
    r"(?i)^(yelp|tripadvisor|facebook|booking(\.com)?)$|^https://(www\.google\.[\w.]+/maps|maps\.)"
)
_APPLE_COUNTRIES = {"xks": "xk", "ant": "an", "scg": "cs"}
"""Kosovo, and two former countries that Apple's API still lists."""
_STEAM_LANGUAGES = {
    "schinese": "zh-hans",
    "tchinese": "zh-hant",
    "koreana": "ko",
    "brazilian": "pt-br",
    "latam": "es-419",
}


def known_platform(name: str) -> str | None:
    """The standard name of a platform, such as "ios" for "App Store". None if it is unknown."""
    letters = re.sub(r"[\W_]", "", _fold(name))
    for platform, pattern in _PLATFORMS.items():
        if re.fullmatch(pattern, letters):
            return platform
    return None


def platforms(written: pl.Series) -> pl.Series:
    """Convert platforms to their standard names. An unknown one is only put in lower case."""
    return _convert(written, lambda name: known_platform(name) or name)


def countries(written: pl.Series) -> pl.Series:
    """Convert three-letter codes and English names of countries to two-letter codes."""

    def to_code(name: str) -> str:
        is_code = len(name) == 2 and name != "uk"
        return name if is_code else _country_codes().get(name, name)

    return _convert(written, to_code)


def languages(written: pl.Series) -> pl.Series:
    """Convert locales and English names of languages to tags such as en and pt-br."""

    def to_tag(name: str) -> str:
        return name if len(name) == 2 else _language_tags().get(name, name.replace("_", "-"))

    return _convert(written, to_tag)


def disambiguate_google(written: pl.Series, column: str | None, table: Table) -> pl.Series:
    """Rename the platform "Google" where it means Maps or Search, and not Google Play."""
    names = written.drop_nulls().unique()
    google = [name for name in names if _fold(name) == "google"]
    if column is None or not google:
        return written
    has_ios = "ios" in map(known_platform, names)
    if has_ios or any(has_word(name, "app") for name in table.header):
        return written
    if name_key(column) == "source" or _is_about_places(table):
        return written.replace(dict.fromkeys(google, GOOGLE_OUTSIDE_PLAY))
    return written


def in_scope(reviews: pl.DataFrame, scope: Scope) -> pl.Series:
    """Whether each review matches the scope in every facet. The language en also matches en-gb."""
    converters = {"platform": platforms, "country": countries, "language": languages}
    matches = []
    for facet, names in scope.narrowing.items():
        wanted = converters[facet](pl.Series(names)).implode()
        values = converters[facet](reviews[facet])
        is_match = values.is_in(wanted)
        if facet == "language":
            is_match |= values.str.extract(r"^([^-]+)").is_in(wanted)
        matches.append(is_match)
    return pl.select(pl.all_horizontal(matches).fill_null(False)).to_series()


def _is_about_places(table: Table) -> bool:
    if any(has_word(name, "place") or has_word(name, "maps") for name in table.header):
        return True
    return any(column.head(50).str.contains(_PLACE_REVIEW_SITE).any() for column in table.columns)


def _convert(written: pl.Series, convert: Callable[[str], str]) -> pl.Series:
    """Apply a function once to each distinct value, after putting it in lower case."""
    converted = {name: convert(_fold(name)) for name in written.drop_nulls().unique()}
    return written.replace(converted) if converted else written


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).lower().strip()


@functools.cache
def _country_codes() -> dict[str, str]:
    territories = Locale("en").territories
    by_name = {name.lower(): code.lower() for code, name in territories.items() if code.isalpha()}
    by_alias = {
        alias.lower(): codes[0].lower()
        for alias, codes in get_global("territory_aliases").items()
        if len(codes) == 1
    }
    return by_name | by_alias | _APPLE_COUNTRIES


@functools.cache
def _language_tags() -> dict[str, str]:
    names = Locale("en").languages
    by_name = {name.lower(): code for code, name in names.items() if code.isalpha()}
    return by_name | _STEAM_LANGUAGES
