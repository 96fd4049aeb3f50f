"""Splitting text into words, and words into terms."""

import functools
import re
import threading
import zlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer
from bm25s.stopwords import STOPWORDS_EN_PLUS
from numpy.typing import NDArray

# Chinese and Japanese have no spaces, so they are cut at each change of script.
WORD = (
    r"\p{Han}+|[\p{Katakana}ー]+|\p{Hiragana}+|\p{Hangul}+|\p{Emoji_Presentation}"
    r"|[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Katakana}\p{Hiragana}\p{Hangul}]]+(?:'\p{Latin}+)?"
)
_HANGUL = re.compile("[가-힣]")

_STEMMER, _STEMMER_LOCK = Stemmer.Stemmer("english", 0), threading.Lock()
STOP_WORDS = frozenset(STOPWORDS_EN_PLUS)
_SKIPPED = (STOP_WORDS - {"no", "not"}) | frozenset(".,;:!?\n")


@dataclass(frozen=True)
class Words:
    """The words of many texts: text `i` is `vocabulary[codes[offsets[i]:offsets[i + 1]]]`."""

    vocabulary: list[str]
    codes: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @property
    def owners(self) -> NDArray[np.intp]:
        """For each word, the position of its text."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


def tokens(texts: pl.Series) -> pl.Series:
    """A list of lower-case words for each text."""
    return _normalised(texts).str.extract_all(WORD).rechunk()


def split_words(texts: pl.Series, pattern: str = WORD) -> Words:
    """Split texts into coded words, so that costly work is done once for each distinct word.

    The pattern must match no space: it too is applied once to each distinct piece between spaces.
    """
    pieces = _coded(pc.split_pattern(_normalised(texts).rechunk().to_arrow(), " "))
    words = _coded(pl.Series(pieces.vocabulary).str.extract_all(pattern).rechunk().to_arrow())
    words_of_each_use = words.lists.take(pieces.lists.flatten())
    offsets = words_of_each_use.offsets.to_numpy()[pieces.lists.offsets.to_numpy()]
    return Words(words.vocabulary.to_pylist(), words_of_each_use.flatten().to_numpy(), offsets)


def _normalised(texts: pl.Series) -> pl.Series:
    text = pl.first().str.to_lowercase().str.replace_all("’", "'", literal=True)
    # Chinese never changes script, so it is cut into pairs of characters.
    if texts.str.contains("[一-鿿]{2}").any():
        pairs = text.str.replace_all("([一-鿿]{2})", "$1 ")
        text = pl.when(text.str.contains("[ぁ-ヿ]")).then(text).otherwise(pairs)
    return texts.to_frame().select(text).to_series()


class _Coded(NamedTuple):
    vocabulary: pa.Array
    lists: pa.LargeListArray
    """Lists of positions in the vocabulary."""


def _coded(lists: pa.Array) -> _Coded:
    encoded = lists.flatten().dictionary_encode()
    offsets = lists.offsets.cast(pa.int64())
    return _Coded(encoded.dictionary, pa.LargeListArray.from_arrays(offsets, encoded.indices))


@functools.lru_cache(maxsize=2**18)
def stem(word: str) -> str:
    """The word's stem: its first two syllables if it is Korean, and else its English stem."""
    if _HANGUL.match(word):
        return word[:2]
    with _STEMMER_LOCK:
        return str(_STEMMER.stemWord(word))


@functools.lru_cache(maxsize=2**18)
def term(word: str) -> int:
    """A number for the word's stem. It is a hash, so no vocabulary has to be fitted."""
    return zlib.crc32(stem(word).encode())


def terms(words: Words) -> pl.Series:
    """A list of terms for each text, without English stop words."""
    codes = np.array([term(word) for word in words.vocabulary], np.uint32)[words.codes]
    wanted = np.array([word not in _SKIPPED for word in words.vocabulary], bool)[words.codes]
    offsets = np.searchsorted(np.flatnonzero(wanted), words.offsets)
    return pl.Series("terms", pa.LargeListArray.from_arrays(offsets, codes[wanted]))


def flatten(term_lists: pl.Series) -> tuple[NDArray[np.uint32], NDArray[np.int32]]:
    """All the terms end to end, and for each the position of its list."""
    lists = term_lists.rechunk().to_arrow()
    owners = np.repeat(np.arange(len(lists), dtype=np.int32), np.diff(lists.offsets.to_numpy()))
    return lists.flatten().to_numpy(), owners
