"""Splitting a question into words, and telling which are general, and which praise or blame."""

import re
from collections.abc import Sequence

from pipelines.method.answerers.open_questions import word_lists
from pipelines.method.answerers.open_questions.word_lists import QUALITIES, Quality
from pipelines.method.text.valence import valence_of
from pipelines.method.text.words import STOP_WORDS, stem

_STRONG_VALENCE = 1.5
_NEGATION = re.compile(r"\b(?:not|never|least|cannot)\b|n't\b")


def plain(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split())


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:'[a-z]+)?", re.sub(r"'s\b", "", plain(text)))


def is_general(word: str) -> bool:
    is_function_word = word in STOP_WORDS or word.endswith("n't") or word.isdecimal()
    is_listed = stem(word) in word_lists.GENERAL and word != "useful"
    return is_function_word or is_listed or word in word_lists.GENERAL_ADVERBS


def sign_of(word: str) -> int:
    """1 for a word of approval, −1 for one of disapproval, and 0 for any other."""
    if is_general(word):
        return 0
    if word == "useful" or stem(word) in word_lists.APPROVAL or quality_of([word], "good"):
        return 1
    if stem(word) in word_lists.DISAPPROVAL or quality_of([word], "bad"):
        return -1
    return 0


def valence_sign(word: str) -> int:
    """As `sign_of`, but also for any word that a general lexicon finds clearly good or bad."""
    valence = 0 if is_general(word) else valence_of(word)
    return sign_of(word) or (valence >= _STRONG_VALENCE) - (valence <= -_STRONG_VALENCE)


def is_negated(text: str) -> bool:
    return len(_NEGATION.findall(plain(text))) % 2 == 1


def asks_about_mentions(text: str) -> bool:
    return bool(
        re.search(
            r"\b(?:mention|talk about|write about|(?:brings?|brought|comes?) up)", plain(text)
        )
    )


def quality_of(words: Sequence[str], side: str | None = None) -> Quality | None:
    """The first quality that the words name, on one side of it or on either."""
    text = f"_{'_'.join(words)}_"
    for quality in QUALITIES:
        named = getattr(quality, side) if side else f"{quality.good} {quality.bad}"
        if any(f"_{phrase}_" in text for phrase in named.split()):
            return quality
    return None
