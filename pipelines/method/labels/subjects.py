"""Telling the words for subjects from the product's name, praise, abuse and grammar."""

import difflib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from pipelines.method.labels.languages import language_of
from pipelines.method.labels.usage import Usage
from pipelines.method.text.dictionaries import frequencies, lemma, stop_words
from pipelines.method.text.valence import is_evaluative, valence_of

_LEAST_REVIEWS = 5
_LEAST_KEYNESS = 4
_LEAST_KEYNESS_OF_A_STOP_WORD = 12
"""Long lists of stop words have such nouns as "order", which are kept where they stand out."""
_MOST_ALONE = 0.12
"""Praise, abuse and thanks often make up a whole clause, as in "Great!". A subject seldom does."""
_MOST_BRIEF = 0.25
_LEAST_AS_NOUN = 0.05
_SURELY_A_NOUN = 0.1
_STRONG = 1.8
_LEAST_BARE = 0.1
_MOST_OPENING = 0.45
_NAME_CAPITALS = 0.35
_NAME_LIKENESS = 0.83
_WITH_PARTICLES = ("ja", "ko")
"""The languages that mark a subject or an object with a particle after the noun."""
_HAN = re.compile("[一-鿿]")


@dataclass(frozen=True)
class Word:
    """How a sample of reviews uses one lemma. Each float but `keyness` is a share of its uses."""

    lemma: str
    language: str
    forms: list[str]
    usual: str
    """The form by which to name it."""
    phrase: str | None
    """The two-word phrase that it is mostly part of, if there is one."""
    reviews: int
    uses: int
    keyness: float
    """How many times commoner it is here than in the language at large."""
    is_known: bool
    """Whether the language's list of frequencies has it."""
    as_noun: float
    as_verb: float
    bare: float
    """In the form of the lemma itself."""
    alone: float
    """As a whole clause."""
    brief: float
    """In a clause of one or two words."""
    opening: float
    """At the start of a longer clause."""
    capitalised: float
    """With a capital, in the middle of a sentence."""
    satisfied: float
    """In reviews whose rating is above the middle of the scale."""

    @property
    def is_noun(self) -> bool:
        """Judged by its determiners or particles where the language has them, else by its form."""
        language = language_of(self.language)
        if language.determiners or self.language in _WITH_PARTICLES:
            return self.as_noun >= _LEAST_AS_NOUN
        is_verb_or_adjective = (
            self.lemma.endswith(language.other_endings) or self.bare < _LEAST_BARE
        )
        # In Chinese, a clause usually opens with its subject.
        opens_sentences = self.opening > _MOST_OPENING and self.language != "zh"
        return not (is_verb_or_adjective or opens_sentences)

    @property
    def weight(self) -> float:
        """Its reviews × log(keyness), less if it is often something other than a noun."""
        has_determiners = bool(language_of(self.language).determiners)
        noun_weight = min(1, self.as_noun / _SURELY_A_NOUN) if has_determiners else 1
        return self.reviews * math.log(self.keyness) * noun_weight


def subject_words(usage: Usage, product: str) -> list[Word]:
    """The words that may belong to a subject, heaviest first. `product` is the audience's name."""
    common = usage.lemmas.filter(
        pl.col("reviews") >= _LEAST_REVIEWS, pl.col("keyness") >= _LEAST_KEYNESS
    )
    words = [Word(**row) for row in common.iter_rows(named=True)]
    names = _names(words, product)
    kept = [word for word in words if not (_is_name(word, names) or _is_filler(word, usage))]
    return sorted(kept, key=lambda word: (-word.weight, word.lemma))


def _is_filler(word: Word, usage: Usage) -> bool:
    language = language_of(word.language)
    if not language.vague.isdisjoint([word.lemma, *word.forms]):
        return True
    if word.usual in stop_words(word.language) and word.keyness < _LEAST_KEYNESS_OF_A_STOP_WORD:
        return True
    if word.alone > _MOST_ALONE or (word.language == "en" and _passes_judgement(word)):
        return True
    if language.determiners or word.language in _WITH_PARTICLES:
        return False
    # Nothing else here tells an adjective from a noun, so short remarks and delight count too.
    is_praise = word.satisfied > usage.satisfied + (1 - usage.satisfied) / 3
    return is_praise or word.brief > _MOST_BRIEF or word.alone > _MOST_ALONE / 2


def _passes_judgement(word: Word) -> bool:
    """A mildly bad word is a subject if it is mostly inflected: "delays" are, "a mess" is not."""
    is_mildly_bad = -_STRONG < valence_of(word.lemma) < 0
    return is_evaluative(word.lemma) and not (is_mildly_bad and word.bare < 0.5)


def _names(words: Sequence[Word], product: str) -> list[Word]:
    """The proper names, the commonest first: the product's, and those of other firms and places."""
    parts = re.split(r"[-_\d]+", product)
    names = []
    for word in words:
        capitals = word.capitalised if word.language != "de" else 0  # Every German noun has one.
        is_ordinary = frequencies(word.language).get(word.lemma, 0) > 1e-5 and capitals < 0.1
        is_in_audience_name = not {word.lemma, *word.forms}.isdisjoint([*parts, "".join(parts)])
        if capitals >= _NAME_CAPITALS or (is_in_audience_name and not is_ordinary):
            names.append(word)
    # A script with no capitals leaves one sign: the commonest word that no dictionary has.
    most_named = max((name.reviews for name in names), default=0)
    # Han characters run together into compounds that no dictionary has either.
    unknown = [
        word
        for word in words
        if not (word.is_known or _HAN.match(word.lemma)) and word.reviews > most_named
    ]
    if unknown:
        names.append(max(unknown, key=lambda word: word.reviews))
    return sorted(names, key=lambda name: (-name.reviews, name.lemma))


def _is_name(word: Word, names: Sequence[Word]) -> bool:
    """Whether the word is a name or part of one, or is the commonest name misspelt or inflected."""
    if not names:
        return False
    if not {name.lemma for name in names}.isdisjoint([word.lemma, *(word.phrase or "").split()]):
        return True
    main = names[0]
    if main.phrase and word.lemma in (lemma(part, main.language) for part in main.phrase.split()):
        return True
    if not word.is_known and word.lemma.startswith(main.lemma):
        return True
    likeness = difflib.SequenceMatcher(None, word.lemma, main.lemma).ratio()
    return likeness >= _NAME_LIKENESS and word.reviews < main.reviews and len(main.lemma) >= 5
