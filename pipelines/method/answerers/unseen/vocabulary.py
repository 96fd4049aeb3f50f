"""The common English words, and how similar each is to a topic. No review plays a part in it."""

import bisect
import functools
import threading
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pipelines.method.labels.pattern_phrases import END, phrases_of
from pipelines.method.labels.topics import Topic
from pipelines.method.text.dictionaries import frequencies
from pipelines.method.text.embedding import word_vectors
from pipelines.method.text.words import STOP_WORDS, term

_SIZE = 15_000
_RARE = 1e-6
_PHRASE_SHARE = 0.1
"""A phrase is taken to be this share of the uses of its rarest word."""
_COMPLETIONS = 3
_LOADING = threading.Lock()


class _Vocabulary(NamedTuple):
    terms: pa.Array
    vectors: NDArray[np.float64]
    """For each term, the vector of its commonest word."""


def vocabulary_positions(terms: NDArray[np.uint32]) -> NDArray[np.int64]:
    """Each term's position in the vocabulary, or −1 if it is not there."""
    positions = pc.index_in(terms, value_set=load_vocabulary().terms).fill_null(-1)
    return np.asarray(positions.to_numpy(), np.int64)


def similarities(topic: Topic) -> NDArray[np.float64]:
    """For each word of the vocabulary, its mean cosine with the phrases of the topic's pattern."""
    return _similarities(topic.pattern, topic.label)


@functools.lru_cache(maxsize=128)
def _similarities(pattern: str, label: str) -> NDArray[np.float64]:
    phrases = _phrase_frequencies(pattern) or {label: 1.0}
    weights = np.sqrt(list(phrases.values()))
    without_stop_words = [
        " ".join(word for word in phrase.split() if word not in STOP_WORDS) or phrase
        for phrase in phrases
    ]
    topic_vector = np.einsum("p,pd->d", weights / weights.sum(), word_vectors(without_stop_words))
    # Unlike a matrix product, einsum adds in one order whatever the number of threads.
    return np.asarray(np.einsum("wd,d->w", load_vocabulary().vectors, topic_vector))


def _phrase_frequencies(pattern: str) -> dict[str, float]:
    """The pattern's phrases, with prefixes completed, and about how common each is in English."""
    known = frequencies("en")
    found = {}
    for phrase in phrases_of(pattern):
        *first_words, last_word = phrase.replace(END, "").split()
        endings = [last_word] if phrase.endswith(END) else _completions(last_word)
        for words in ([*first_words, ending] for ending in endings):
            rarest = min(known.get(word, _RARE) for word in words)
            found[" ".join(words)] = rarest * _PHRASE_SHARE if first_words else rarest
    return found


def _completions(prefix: str) -> list[str]:
    """The commonest words that start with the prefix, or else the prefix itself."""
    words = _alphabetical()
    first, last = bisect.bisect_left(words, prefix), bisect.bisect_left(words, f"{prefix}\uffff")
    commonest_first = sorted(words[first:last], key=frequencies("en").__getitem__, reverse=True)
    return commonest_first[:_COMPLETIONS] or [prefix]


@functools.cache
def _alphabetical() -> list[str]:
    return sorted(frequencies("en"))


def load_vocabulary() -> _Vocabulary:
    with _LOADING:
        return _loaded()


@functools.cache
def _loaded() -> _Vocabulary:
    common = [word for word in frequencies("en") if word.isalpha() and word not in STOP_WORDS]
    words = pl.DataFrame({"word": common[:_SIZE], "term": map(term, common[:_SIZE])})
    commonest = words.unique("term", keep="first", maintain_order=True)
    terms = commonest["term"].cast(pl.UInt32).to_arrow()
    return _Vocabulary(terms, word_vectors(commonest["word"].to_list()))
