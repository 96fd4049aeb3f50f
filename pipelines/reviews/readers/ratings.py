"""Parsing ratings in any usual spelling, such as `4`, `4 stars`, `4/5` or `★★★★☆`."""

import math
import re
import unicodedata

import polars as pl

STARS = range(1, 6)

_NUMBER = r"[0-9]+(?:[.,][0-9]+)?(?:e[+-]?[0-9]{1,2})?"
_UNIT = (
    r"stars?|sterne?n?|étoiles?|estrellas?|estrelas?|stell[ae]|sterren|bintang|yıldız|"
    r"звезд\w*|points?|[★⭐*]+|점|개|星|分"
)
_RATING = re.compile(
    rf"(?:rated|rating:?|[★⭐])? ?(?P<value>{_NUMBER})[ -]?(?:{_UNIT})?"
    rf"(?: ?(?:/|out of|of|von|sur|de|su|van|dari) ?(?P<top>{_NUMBER}) ?(?:{_UNIT})?)?\.?"
)
_NUMBER_WORDS = {"one": "1", "two": "2", "three": "3", "four": "4", "five": "5"}
_THUMBS_UP = {
    "true",
    "yes",
    "up",
    "thumbs up",
    "recommended",
    "positive",
    "👍",
    "wahr",
    "vrai",
    "verdadero",
}
_THUMBS_DOWN = {
    "false",
    "no",
    "down",
    "thumbs down",
    "not recommended",
    "negative",
    "👎",
    "falsch",
    "faux",
    "falso",
}


def parse_ratings(written: pl.Series, scale: range) -> pl.Series:
    """Parse a column of ratings as numbers.

    A value that is not a rating gives null. A rating that states a different scale, such as 8/10
    when the scale is 1 to 5, gives infinity.
    """
    values = [value for value in written.drop_nulls().unique() if len(value) <= 40]
    parsed = {value: _parse_rating(value, scale) for value in values}
    return written.replace_strict(parsed, default=None, return_dtype=pl.Float64)


def on_scale(ratings: pl.Series, scale: range) -> pl.Series:
    return ratings.is_in([float(point) for point in scale]).fill_null(False)


def look_like_ratings(written: pl.Series) -> bool:
    """Whether most values are ratings on some scale."""
    values = written.drop_nulls().head(200)
    ratings = parse_ratings(values, STARS)
    return (ratings.is_between(0, 10) | ratings.is_infinite()).sum() > len(values) / 2


def format_scale(scale: range) -> str:
    """A scale as --scale takes it, such as 1-5."""
    return f"{scale[0]}-{scale[-1]}"


def _parse_rating(written: str, scale: range) -> float | None:
    text = unicodedata.normalize("NFKC", written).lower().replace("\ufe0f", "").strip("' ")
    text = " ".join(text.split())
    text = re.sub(r"^(\d+)つ星のうち ?(.+)", r"\2/\1", text)  # Japanese puts the maximum first.
    if text in _THUMBS_UP or text in _THUMBS_DOWN:
        if len(scale) != 2:
            return math.inf
        return float(scale[-1] if text in _THUMBS_UP else scale[0])
    symbols = text.replace(" ", "")
    if re.fullmatch(r"[★⭐*]+☆*", symbols):
        return float(len(symbols.rstrip("☆")))
    text = re.sub(r"^[a-z]+", lambda word: _NUMBER_WORDS.get(word[0], word[0]), text)
    found = _RATING.fullmatch(text)
    if not found:
        return None
    if found["top"] and _parse_number(found["top"]) != scale[-1]:
        return math.inf
    return _parse_number(found["value"])


def _parse_number(text: str) -> float:
    return float(text.replace(",", "."))
