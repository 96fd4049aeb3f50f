"""One spelling for each platform, country and language, so that sources agree."""

import functools
import re
import unicodedata
from collections.abc import Callable

import polars as pl
from babel import Locale
from babel.core import get_global

from pipelines.config.scope import Scope
from pipelines.reviews.readers.column_names import key, speaks_of
from pipelines.reviews.readers.table import Table

_PLATFORMS = {
    "android": r"android|gp|play|(google)?play(store|console)?|google",
    "ios": r"ios|iphone|ipad|ipados|apple|itunes|(apple|ios)?appstore(connect)?|applestore",
    "amazon": r"amazon",
    "steam": r"steam",
    "trustpilot": r"trustpilot",
}
GOOGLE_OUTSIDE_PLAY = "google reviews"
_MAPS = (
    r"(?i)^(yelp|tripadvisor|facebook|booking(\.com)?)$|^https://(www\.google\.[\w.]+/maps|maps\.)"
)


def known_platform(name: str) -> str | None:
    squashed = re.sub(r"[\W_]", "", _folded(name))
    return next(
        (
            platform
            for platform, spellings in _PLATFORMS.items()
            if re.fullmatch(spellings, squashed)
        ),
        None,
    )


def platforms(written: pl.Series) -> pl.Series:
    return _respelt(written, lambda name: known_platform(name) or name)


def google_as_meant(written: pl.Series, column: str | None, table: Table) -> pl.Series:
    """Each row's platform, where a bare "Google" is Play only in a file about apps. Elsewhere it is Maps or Search."""
    names = {name: _folded(name) for name in written.drop_nulls().unique()}
    if column is None or "google" not in names.values():
        return written
    about_apps = "ios" in map(known_platform, names) or any(
        speaks_of(name, "app") for name in table.header
    )
    about_places = any(
        speaks_of(name, "place") or speaks_of(name, "maps") for name in table.header
    ) or any(each.head(50).str.contains(_MAPS).any() for each in table.columns)
    if about_apps or (key(column) != "source" and not about_places):
        return written
    return written.replace(
        {name: GOOGLE_OUTSIDE_PLAY for name, folded in names.items() if folded == "google"}
    )


def countries(written: pl.Series) -> pl.Series:
    """Two-letter codes, from those of three letters and from English names."""
    return _respelt(
        written,
        lambda name: name if len(name) == 2 and name != "uk" else _countries().get(name, name),
    )


def languages(written: pl.Series) -> pl.Series:
    """Tags such as en and pt-br, also from English names."""
    return _respelt(
        written,
        lambda name: name if len(name) == 2 else _languages().get(name, name.replace("_", "-")),
    )


def in_scope(reviews: pl.DataFrame, scope: Scope) -> pl.Series:
    """Whether each review has one of the scope's names for every facet. A language takes in its regions."""
    spellings, chosen = {"platform": platforms, "country": countries, "language": languages}, []
    for facet, names in scope.narrowing.items():
        wanted, given = (
            spellings[facet](pl.Series(names)).implode(),
            spellings[facet](reviews[facet]),
        )
        broad = given.str.extract(r"^([^-]+)") if facet == "language" else given
        chosen.append(given.is_in(wanted) | broad.is_in(wanted))
    return pl.select(pl.all_horizontal(chosen).fill_null(False)).to_series()


def _respelt(written: pl.Series, respell: Callable[[str], str]) -> pl.Series:
    spellings = {name: respell(_folded(name)) for name in written.drop_nulls().unique()}
    return written.replace(spellings) if spellings else written


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).lower().strip()


@functools.cache
def _countries() -> dict[str, str]:
    names = {
        name.lower(): code.lower()
        for code, name in Locale("en").territories.items()
        if code.isalpha()
    }
    aliases = get_global("territory_aliases")
    apple = {
        "xks": "xk",
        "ant": "an",
        "scg": "cs",
    }  # Kosovo, and two former countries that its API still lists.
    return (
        names
        | {alias.lower(): codes[0].lower() for alias, codes in aliases.items() if len(codes) == 1}
        | apple
    )


@functools.cache
def _languages() -> dict[str, str]:
    names = {name.lower(): code for code, name in Locale("en").languages.items() if code.isalpha()}
    steam = {
        "schinese": "zh-hans",
        "tchinese": "zh-hant",
        "koreana": "ko",
        "brazilian": "pt-br",
        "latam": "es-419",
    }
    return names | steam
