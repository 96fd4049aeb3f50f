"""Working out from a column's name which field it holds.

A name is read word by word against `column_vocabulary.py`, so `reviewDate`, `Rezensionsdatum` and
`レビュー日時` need no entries of their own.
"""

import enum
import functools
import re
import unicodedata
from typing import NamedTuple

from pipelines.reviews.readers.column_vocabulary import COMMON_NAMES, SPECIFIC_NAMES, WORDS_BY_KIND

REQUIRED = ("created_at", "rating")
FIELDS = ("review_id", "created_at", "rating", "title", "text", "edited_at", *SPECIFIC_NAMES)
"""Every field that is read from a file, in the order in which columns are assigned to them."""

_FIELD_PRIORITY = ("edited_at", "created_at", "review_id", "title", "text_part", "text", "rating")
"""If a name has words for two fields, the earlier field wins: `rating_date` is a date."""
_IMPLIED_FIELDS = {
    "written": "created_at",
    "created": "created_at",
    "rating": "rating",
    "review": "text",
}
"""The field that a kind of word stands for when the name has no word for a field."""
# The parts of a flattened JSON name that only wrap the value, as in `attributes.rating.label`.
_JSON_WRAPPERS = {"attributes", "data", "node", "fields", "review", "_source", "dates"}
_JSON_LEAVES = {"label", "value", "$date", "$oid", "seconds"}
_MAX_NAME_LENGTH = 80


class Match(enum.IntEnum):
    """How surely a name means its field. A lower value is surer."""

    OWN_NAME = 0  # rating
    OF_THE_REVIEW = 1  # review_score
    SPECIFIC = 2  # stars
    COMMON = 3  # score
    PARTLY_KNOWN = 4  # food_score
    UNKNOWN = 5


class ColumnMeaning(NamedTuple):
    field: str | None
    match: Match


@functools.lru_cache(maxsize=10_000)
def name_key(name: str) -> str:
    """A column's name without its case, accents, punctuation, JSON wrapping or a final "UTC"."""
    return re.sub(r"(?<=.)(utc|gmt)$", "", _fold(_without_json_wrapping(name)))


def says_utc(name: str) -> bool:
    return bool(re.search(r"(utc|gmt)\W*$", name, re.IGNORECASE))


def has_word(name: str, kind: str) -> bool:
    """Whether a name has a word of one of the vocabulary's kinds, such as `person` or `place`."""
    return not _VOCABULARY[kind].isdisjoint(_split_words(name))


@functools.lru_cache(maxsize=10_000)
def name_subject(name: str) -> str | None:
    """What a name is about: `review`, `person`, `place`, `event`, `other` or None.

    The last such word decides, so `product_review_id` is about the review, and `review_author`
    about a person.
    """
    words = _split_words(name)
    if has_word(name, "other") or (words and words[-1] in ("name", "avatar")):
        return "other"
    for word in reversed(words):
        for kind in ("event", "place", "person", "review"):
            if word in _VOCABULARY[kind]:
                return kind
    return None


@functools.lru_cache(maxsize=10_000)
def name_meaning(name: str) -> ColumnMeaning:
    """The field that a column's name stands for, if any, and how surely."""
    if name_key(name) in _WHOLE_NAMES:
        return _WHOLE_NAMES[name_key(name)]
    words = set(_split_words(name))
    subject = name_subject(name)
    # "Bewertung" is a rating when it stands alone, but only means "review" in "Bewertungstext".
    field_words = words - _VOCABULARY["review"]
    explicit = [field for field in _FIELD_PRIORITY if field_words & _VOCABULARY[field]]
    implied = [field for kind, field in _IMPLIED_FIELDS.items() if words & _VOCABULARY[kind]]
    if subject == "other" or not (explicit or implied):
        return ColumnMeaning(None, Match.UNKNOWN)
    field = (explicit or implied)[0]

    is_reviewers_rating = subject == "person" and field == "rating"
    if subject not in (None, "review") and not is_reviewers_rating:
        # `hotel_rating` and `user_text` may still be the review's. `visit_date` is not, and
        # `reviewed_by` is a person.
        may_be_text = field == "text" and (explicit or subject != "person")
        if may_be_text or field in ("rating", "text_part"):
            return ColumnMeaning(field, Match.PARTLY_KNOWN)
        return ColumnMeaning(None, Match.UNKNOWN)
    names_two_fields = len(explicit) > 1 and field not in ("edited_at", "text_part")
    if names_two_fields or not words <= _MEANINGFUL_WORDS:
        return ColumnMeaning(field, Match.PARTLY_KNOWN)
    if subject == "review" and len(words) > 1:
        return ColumnMeaning(field, Match.OF_THE_REVIEW)
    if field == "created_at":
        is_specific = has_word(name, "written") or has_word(name, "created")
    else:
        is_specific = has_word(name, "specific")
    return ColumnMeaning(field, Match.SPECIFIC if is_specific else Match.COMMON)


def _without_json_wrapping(name: str) -> str:
    *parents, leaf = name.split(".")
    path = [part for part in parents if part not in _JSON_WRAPPERS]
    if not parents or leaf not in _JSON_LEAVES:
        path.append(leaf)
    return " ".join(path or parents)


def _fold(text: str) -> str:
    """Only the letters and digits of a text, in lower case and without accents."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


def _split_words(name: str) -> list[str]:
    """A name's words in order, with compounds taken apart and filler words dropped."""
    name = name[:_MAX_NAME_LENGTH]
    words = _KNOWN_WORD.findall(name_key(name))
    if "".join(words) != name_key(name):
        # Part of the name is unknown, so split it at its punctuation, digits and capitals instead.
        words = []
        for word in re.split(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", _without_json_wrapping(name)):
            words += _split_compound(_fold(word))
    return [word for word in words if word and word not in _VOCABULARY["filler"]]


def _split_compound(word: str) -> list[str]:
    parts = _KNOWN_WORD.findall(word)
    if "".join(parts) == word:
        return parts
    # A known part of an unknown word counts only in scripts that are written without spaces.
    return [word, *(part for part in parts if unicodedata.east_asian_width(part[0]) == "W")]


def _whole_names() -> dict[str, ColumnMeaning]:
    # A column called `app` usually holds the app's name, so it is listed under `app_name`.
    meanings = {
        name_key(field): ColumnMeaning(field, Match.OWN_NAME) for field in FIELDS if field != "app"
    }
    for match, names_by_field in ((Match.SPECIFIC, SPECIFIC_NAMES), (Match.COMMON, COMMON_NAMES)):
        for field, names in names_by_field.items():
            for name in names.split():
                meanings[name_key(name)] = ColumnMeaning(field, match)
    return meanings


_VOCABULARY = {kind: set(map(_fold, words.split())) for kind, words in WORDS_BY_KIND.items()}
_MEANINGFUL_WORDS = set().union(
    *(_VOCABULARY[kind] for kind in (*_FIELD_PRIORITY, *_IMPLIED_FIELDS, "person", "place"))
)
_ALL_WORDS = set().union(*_VOCABULARY.values())
_KNOWN_WORD = re.compile("|".join(sorted(_ALL_WORDS, key=len, reverse=True)))
_WHOLE_NAMES = _whole_names()
