"""Splitting text into words, and words into terms."""

import functools
import re
import threading
import zlib
from dataclasses import dataclass

import numpy as np
import polars as pl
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


def tokens(texts: pl.Series, pattern: str = WORD) -> pl.Series:
    """A list of lower-case words for each text."""
    text = pl.first().str.to_lowercase().str.replace_all("’", "'", literal=True)
    # Chinese never changes script, so it is cut into pairs of characters.
    if texts.str.contains("[一-鿿]{2}").any():
        pairs = text.str.replace_all("([一-鿿]{2})", "$1 ")
        text = pl.when(text.str.contains("[ぁ-ヿ]")).then(text).otherwise(pairs)
    cut = text.str.extract_all(pattern)
    return texts.to_frame().lazy().select(cut).collect(engine="streaming").to_series().rechunk()


def split_words(texts: pl.Series, pattern: str = WORD) -> Words:
    """Split texts into coded words, so that costly work is done once for each distinct word."""
    lists = tokens(texts, pattern).to_arrow()
    encoded = lists.flatten().dictionary_encode()
    vocabulary = encoded.dictionary.to_numpy(zero_copy_only=False).tolist()
    return Words(vocabulary, encoded.indices.to_numpy(), lists.offsets.to_numpy())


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
    found = (
        pl.DataFrame({"owner": words.owners[wanted], "terms": codes[wanted]})
        .group_by("owner")
        .agg("terms")
    )
    owners = pl.DataFrame({"owner": np.arange(len(words.offsets) - 1)})
    return owners.join(found, on="owner", how="left", maintain_order="left")["terms"].fill_null([])


def flatten(term_lists: pl.Series) -> tuple[NDArray[np.uint32], NDArray[np.int32]]:
    """All the terms end to end, and for each the position of its list."""
    owners = np.repeat(np.arange(len(term_lists), dtype=np.int32), term_lists.list.len().to_numpy())
    return term_lists.rechunk().to_arrow().flatten().to_numpy(), owners
