"""Whether a search finds most reviews on a subject. If not, its count would be falsely small."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.method.answerers.open_questions.subjects import finds, literal_topic, usual_name
from pipelines.method.answerers.open_questions.vocabulary import SIGNS
from pipelines.method.labels import builtin
from pipelines.method.labels.codebook import Codebook
from pipelines.method.labels.nouns import nouns, word_table
from pipelines.method.labels.topics import Topic, mentions
from pipelines.method.text.embedding import LENGTH, embed
from pipelines.method.text.words import split_words, stem
from pipelines.reviews.training import TrainingReviews

HOW_TO_FIX = (
    "Reword it as a theme's name or a noun that reviews use for it, "
    "or define it as a theme under [themes.patterns] in hindcast.toml and ask by that name."
)

_SAMPLE = 5_000
_LEAST_COSINE = 0.6
_LEAST_SHARE_OF_NOUN = 0.005
_COMMON_SHARE = 0.02
_WORDS_SHOWN = 3


@dataclass(frozen=True)
class _Standard:
    least_coverage: float
    """The share that a search must find of the reviews with its words or similar ones."""
    least_noun_cosine: float
    """How similar a commoner noun must be to count. Other words need `_LEAST_COSINE`."""


# Every missed review lowers a count. But a sample is enough if only its stars are read.
_TO_COUNT = _Standard(least_coverage=2 / 3, least_noun_cosine=0.5)
_TO_SELECT = _Standard(least_coverage=1 / 2, least_noun_cosine=_LEAST_COSINE)


@dataclass(frozen=True)
class _Vocabulary:
    words: list[str]
    """The reviews' words, commonest first, without stop words."""
    vectors: NDArray[np.float32]
    uses: Counter[str]
    """How often each stem occurs."""
    nouns: set[tuple[str, ...]]
    """The stems of each noun and two-word noun phrase."""


_vocabularies: WeakKeyDictionary[TrainingReviews, _Vocabulary] = WeakKeyDictionary()


def fault_in_counting(
    words: Sequence[str], topic: Topic, codebook: Codebook, training: TrainingReviews
) -> str | None:
    """Why the topic's mentions are no fair count of the reviews on these words, or None."""
    if topic.source == "configured":
        return None
    found = mentions(training, topic).to_numpy()
    if topic.source == "builtin":
        return _meant_otherwise(words, topic, found, training)
    is_discovered = topic in (*codebook.themes, *codebook.features)
    fault = None if is_discovered else _unusual_name(words, found, training)
    return fault or _said_in_other_words(words, found, _TO_COUNT, training)


def fault_in_selecting(
    words: Sequence[str], found: NDArray[np.bool_], training: TrainingReviews
) -> str | None:
    """Why the reviews that were found are no fair sample of those on these words, or None."""
    return _said_in_other_words(words, found, _TO_SELECT, training)


def _meant_otherwise(
    words: Sequence[str], topic: Topic, found: NDArray[np.bool_], training: TrainingReviews
) -> str | None:
    """Detect a built-in topic's name that has another meaning here, as "support" has in therapy."""
    if any(word in SIGNS for word in words):
        # All that is left of "hard to use" is "hard", which names nothing.
        return None
    missed = mentions(training, literal_topic(words)).to_numpy() & ~found
    if _covers(found, missed, _TO_COUNT):
        return None
    return (
        f"it is read as {topic.label}, "
        f"which misses {missed.sum():,} reviews that use the same words"
    )


def _unusual_name(
    words: Sequence[str], found: NDArray[np.bool_], training: TrainingReviews
) -> str | None:
    """Detect words that may be a rare way to name a common subject.

    A noun is trusted more, since a thing has fewer names than an action or a quality has.
    """
    share = found.sum() / max(training.facts["has_text"].to_numpy().sum(), 1)
    is_common = share >= _COMMON_SHARE
    wider = [
        topic for topic in (*builtin.THEMES, *builtin.FEATURES) if finds(topic, " ".join(words))
    ]
    if wider and not is_common:
        return (
            "it is rare, and may be only one of the ways in which reviews speak of "
            f"“{usual_name(wider[0])}”"
        )
    if share < _LEAST_SHARE_OF_NOUN:
        return f"only {found.sum():,} reviews use those words, and many more may say it in others"
    if (is_common and len(words) == 1) or tuple(map(stem, words)) in _vocabulary(training).nouns:
        return None
    return (
        "reviews seldom use it as the name of a thing, "
        f"so many more than the {found.sum():,} found may mean it"
    )


def _said_in_other_words(
    words: Sequence[str], found: NDArray[np.bool_], standard: _Standard, training: TrainingReviews
) -> str | None:
    """Detect that too many other reviews have all these words, or similar ones, somewhere."""
    similar = [_similar_words(word, standard, training) for word in words]
    loosely_found = np.ones(len(training), bool)
    for word, others in zip(words, similar, strict=True):
        own = literal_topic([word])
        pattern = "|".join(
            [own.pattern, *(builtin.any_of([rf"{re.escape(other)}\b"]) for other in others)]
        )
        loosely_found &= mentions(training, own.model_copy(update={"pattern": pattern})).to_numpy()
    missed = loosely_found & ~found
    if _covers(found, missed, standard):
        return None
    examples = ", ".join(f"“{other}”" for others in similar for other in others[:_WORDS_SHOWN])
    such_as = f", such as {examples}" if examples else ""
    return (
        f"{found.sum():,} reviews use those words, "
        f"and {missed.sum():,} more use similar ones{such_as}"
    )


def _covers(found: NDArray[np.bool_], missed: NDArray[np.bool_], standard: _Standard) -> bool:
    return bool(found.sum() >= standard.least_coverage * (found.sum() + missed.sum()))


def _similar_words(word: str, standard: _Standard, training: TrainingReviews) -> list[str]:
    """The reviews' other words that share this word's stem or meaning, commonest first."""
    if not word.isascii():  # The embeddings are English.
        return []
    vocabulary, own_forms = _vocabulary(training), literal_topic([word])

    def is_similar(other: str, cosine: float) -> bool:
        is_noun = (stem(other),) in vocabulary.nouns
        is_commoner = vocabulary.uses[stem(other)] > vocabulary.uses[stem(word)]
        least_cosine = standard.least_noun_cosine if is_noun and is_commoner else _LEAST_COSINE
        return stem(other) == stem(word) or cosine >= least_cosine

    cosines = vocabulary.vectors @ _unit_vectors([word])[0]
    similar = [
        other
        for other, cosine in zip(vocabulary.words, cosines, strict=True)
        if is_similar(other, cosine)
    ]
    return [other for other in similar if not finds(own_forms, other)]


def _vocabulary(training: TrainingReviews) -> _Vocabulary:
    if training not in _vocabularies:
        texts = training.take(training.newest_with_text(_SAMPLE)).texts()
        table, _ = word_table(texts)
        content = table.filter("content")
        counts = content["word"].value_counts()
        uses = Counter(dict(content["stem"].value_counts().iter_rows()))
        words = counts.sort("count", "word", descending=[True, False])["word"].to_list()
        noun_stems = {tuple(map(stem, label.split())) for label in nouns(texts)["label"]}
        _vocabularies[training] = _Vocabulary(words, _unit_vectors(words), uses, noun_stems)
    return _vocabularies[training]


def _unit_vectors(words: Sequence[str]) -> NDArray[np.float32]:
    vectors = embed(split_words(pl.Series(words, dtype=pl.String)))
    return np.asarray(vectors / LENGTH, np.float32)
