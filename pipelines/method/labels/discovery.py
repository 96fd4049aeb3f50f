"""Discovering an audience's own subjects: groups of words for one thing, the commonest first."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.method.labels.languages import language_of
from pipelines.method.labels.subjects import Word, subject_words
from pipelines.method.labels.topics import Topic
from pipelines.method.labels.usage import UNSPACED, measure_usage
from pipelines.method.labels.word_patterns import pattern_for
from pipelines.method.text.dictionaries import common_forms
from pipelines.method.text.embedding import word_vectors
from pipelines.method.text.words import stem
from pipelines.reviews.selection import SENTENCES, Selection

_MOST_OVERLAP = 0.6
_CANDIDATES = 150
_SYNONYM = 0.45
"""The least cosine between two English nouns for one thing. Other words need `_RELATED`."""
_RELATED = 0.7
_BY_PIECES = 0.64
_LEAST_MEMBER_SHARE = 0.05
"""A word joins a group if it has this share of the reviews that the group's first word has."""
_CATEGORY_SHARE = 0.25
_OWN_SUBJECT_SHARE = 0.05
"""A word as common as the first, such as "insurance", takes in none as common as the second."""
_PREFIX_LENGTH = 5
_LEAST_VERB_SHARE = 0.1


def candidates(reviews: Selection) -> list[Topic]:
    """A topic for each subject of these reviews, which must have text. The commonest come first."""
    is_satisfied = 2 * reviews.facts["rating"].cast(pl.Int64) > reviews.scale[0] + reviews.scale[-1]
    words = subject_words(measure_usage(reviews.texts(SENTENCES), is_satisfied), reviews.app)
    groups = list(_groups(words, len(reviews)))
    groups.sort(key=lambda group: -sum(word.weight for word in group))
    return [_topic(group) for group in groups]


def distinct_topics(
    offered: Iterable[Topic],
    known: Mapping[str, pl.Series],
    matches_of: Callable[[Topic], pl.Series],
) -> Iterator[Topic]:
    """Yield the offered topics, but none that lies within a known one or repeats an earlier one.

    `known` says, by each known topic's name, which of some texts match its pattern.
    `matches_of` gives the same for an offered topic.
    """
    earlier: dict[str, pl.Series] = {}
    for topic in offered:
        if topic.name in known or topic.name in earlier:
            continue
        matches = matches_of(topic)
        if not matches.any() or any(_lies_within(matches, other) for other in known.values()):
            continue
        # A narrower subject, such as seats among flights, is worth having beside the broader one.
        pairs = ((matches, other) for other in earlier.values())
        if not any(_lies_within(one, other) and _lies_within(other, one) for one, other in pairs):
            earlier[topic.name] = matches
            yield topic


def matcher(texts: pl.Series) -> Callable[[Topic], pl.Series]:
    """A function that says which of the texts match a topic, and matches each pattern only once."""
    found: dict[str, pl.Series] = {}

    def matches_of(topic: Topic) -> pl.Series:
        if topic.patterns not in found:
            matches = texts.to_frame().select_seq(topic.found_in(pl.first()))
            found[topic.patterns] = matches.to_series()
        return found[topic.patterns]

    return matches_of


def _lies_within(matches: pl.Series, other: pl.Series) -> bool:
    return int((matches & other).sum()) > _MOST_OVERLAP * int(matches.sum())


def _groups(words: Sequence[Word], review_count: int) -> Iterator[list[Word]]:
    """Each noun that is not yet in a group starts one, and takes in the words that are like it."""
    if not words:
        return
    is_alike = _are_synonyms(words)
    is_variant = _are_variants(words)
    reviews = np.array([word.reviews for word in words])
    is_free = np.ones(len(words), bool)
    for first in np.flatnonzero([word.is_noun for word in words])[:_CANDIDATES].tolist():
        if not is_free[first]:
            continue
        synonyms = is_alike[first]
        if reviews[first] > _CATEGORY_SHARE * review_count:
            synonyms = synonyms & (reviews < _OWN_SUBJECT_SHARE * review_count)
        is_common_enough = reviews >= _LEAST_MEMBER_SHARE * reviews[first]
        joins = is_free & (synonyms | is_variant[first]) & is_common_enough
        is_free &= ~joins
        yield [words[first], *(words[at] for at in np.flatnonzero(joins).tolist() if at != first)]


def _are_synonyms(words: Sequence[Word]) -> NDArray[np.bool_]:
    """Words × words: whether the second means much the same. The model knows only English."""
    vectors = word_vectors([word.lemma for word in words])
    least = np.where([word.is_noun for word in words], _SYNONYM, _RELATED)
    # The model reads a rare word in pieces, and so finds "passport" like "pass" and "airport",
    # and "scanner" like "planner".
    # A longer word that is about as common, such as "baggage" beside "bag", is no such accident.
    reviews = np.array([word.reviews for word in words])
    shares_a_piece = _equal([word.lemma[:3] for word in words]) & (4 * reviews < reviews[:, None])
    rhymes = _equal([word.lemma[-4:] for word in words])
    is_english = np.array([word.language == "en" for word in words])
    is_near = vectors @ vectors.T >= np.where(shares_a_piece, np.maximum(least, _BY_PIECES), least)
    return np.asarray(is_near & ~rhymes & np.outer(is_english, is_english))


def _are_variants(words: Sequence[Word]) -> NDArray[np.bool_]:
    """Words × words: whether they have one stem or, in Korean, differ only in their last vowel."""

    def root(word: Word) -> str:
        if word.language == "ko" and re.fullmatch("[가-힣]{3,}", word.lemma):
            letters = unicodedata.normalize("NFD", word.lemma[-1])
            return word.lemma[:-1] + letters[0] + letters[2:]
        return stem(word.lemma) if word.language == "en" else word.lemma

    return _equal([root(word) for word in words])


def _equal(keys: Sequence[str]) -> NDArray[np.bool_]:
    _, codes = np.unique(keys, return_inverse=True)
    return np.asarray(codes[:, None] == codes)


def _topic(group: Sequence[Word]) -> Topic:
    first = group[0]
    label = first.lemma if UNSPACED.search(first.lemma) else first.phrase or first.usual
    words, prefixes = set(), set()
    for word in group:
        if UNSPACED.search(word.lemma):
            words.add(word.lemma)
        elif word.language == "en":
            words |= _english_forms(word)
        elif language_of(word.language).determiners and not word.usual.startswith(word.lemma):
            # The dictionary took the noun for a form of a verb, as with the French "montre".
            words |= {word.usual.removesuffix("s"), word.usual.removesuffix("s") + "s"}
        else:
            forms = {word.lemma, word.usual, *common_forms(word.lemma, word.language)}
            if len(word.lemma) >= _PREFIX_LENGTH:
                prefixes.add(word.lemma)
            words |= {form for form in forms if not form.startswith(tuple(prefixes))}
    return Topic(
        name=label.replace(" ", "-"),
        label=f"“{label}”",
        pattern=pattern_for(sorted(words), sorted(prefixes), turkish=first.language == "tr"),
        source="discovered",
    )


def _english_forms(word: Word) -> set[str]:
    """The dictionary's forms, which unlike the sample's are the same from month to month.

    Those of a verb count only if reviewers use them: "delayed" does, and "passed" does not.
    """
    forms = {word.usual, *common_forms(word.lemma, "en")}
    if word.as_verb >= _LEAST_VERB_SHARE:
        return forms
    return {
        form
        for form in forms
        if form in (word.usual, word.lemma) or not form.endswith(("ed", "ing"))
    }
