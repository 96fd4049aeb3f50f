"""A column of ratings, in any usual spelling, as numbers."""

import math
import re
import unicodedata

import polars as pl

STARS = range(1, 6)

_NUMBER = r"[0-9]+(?:[.,][0-9]+)?(?:e[+-]?[0-9]{1,2})?"
_UNIT = (
    r"stars?|sterne?n?|étoiles?|estrellas?|estrelas?|stell[ae]|sterren|bintang|yıldız|звезд\w*|points?|"
    r"[★⭐*]+|점|개|星|分"
)
_RATING = re.compile(
    rf"(?:rated|rating:?|[★⭐])? ?(?P<value>{_NUMBER})[ -]?(?:{_UNIT})?"
    rf"(?: ?(?:/|out of|of|von|sur|de|su|van|dari) ?(?P<top>{_NUMBER}) ?(?:{_UNIT})?)?\.?"
)
_WORDS = {"one": "1", "two": "2", "three": "3", "four": "4", "five": "5"}
_UP = {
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
_DOWN = {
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
    """Null for what is no rating, and infinite for a rating that states another scale than this one."""
    meanings = {
        value: _rating(value, scale) for value in written.drop_nulls().unique() if len(value) <= 40
    }
    return written.replace_strict(meanings, default=None, return_dtype=pl.Float64)


def on_scale(ratings: pl.Series, scale: range) -> pl.Series:
    return ratings.is_in([float(point) for point in scale]).fill_null(False)


def look_like_ratings(written: pl.Series) -> bool:
    values = written.drop_nulls().head(200)
    ratings = parse_ratings(values, STARS)
    return 2 * (ratings.is_between(0, 10) | ratings.is_infinite()).sum() > len(values)


def spell(scale: range) -> str:
    return f"{scale[0]}-{scale[-1]}"


def _rating(written: str, scale: range) -> float | None:
    text = " ".join(
        unicodedata.normalize("NFKC", written).lower().replace("\ufe0f", "").strip("' ").split()
    )
    text = re.sub(r"^(\d+)つ星のうち ?(.+)", r"\2/\1", text)
    if text in _UP | _DOWN:
        return float(scale[text in _UP]) if len(scale) == 2 else math.inf
    if re.fullmatch(r"[★⭐*]+☆*", drawn := text.replace(" ", "")):
        return float(len(drawn.rstrip("☆")))
    if not (
        found := _RATING.fullmatch(
            re.sub(r"^[a-z]+", lambda word: _WORDS.get(word[0], word[0]), text)
        )
    ):
        return None
    value, top = (
        float(number.replace(",", "."))
        for number in (found["value"], found["top"] or str(scale[-1]))
    )
    return value if top == scale[-1] else math.inf
