"""What libraries know about each language: its stop words, its lemmas and how common its words are.

Frequencies are from wordfreq (Speer, 2022), lemmas from simplemma (Barbaresi, 2021) and stop words
from Stopwords ISO.
"""

import functools
import gzip
import threading
from collections import defaultdict
from importlib import metadata
from pathlib import Path

import msgpack
import simplemma
import stopwordsiso

_WITHOUT_LEMMAS = {"he", "ja", "ko", "ur", "vi", "zh"}
_LOADING = threading.Lock()


@functools.cache
def language_codes() -> tuple[str, ...]:
    """The languages that have both stop words and frequencies. Malay is read as Indonesian."""
    codes = (code for code in stopwordsiso.langs() if _frequency_file(code).exists())
    return tuple(sorted(set(codes) - {"ms"}))


@functools.cache
def stop_words(language: str) -> frozenset[str]:
    return frozenset(stopwordsiso.stopwords(language))


@functools.cache
def frequencies(language: str) -> dict[str, float]:
    """The share of all running words, for each word that is at least one in a million."""
    # Importing wordfreq takes half a second. Its file is a header, and then a list of words for
    # each hundredth of a power of ten.
    _, *bands = msgpack.unpackb(gzip.decompress(_frequency_file(language).read_bytes()))
    return {word: 10 ** (-band / 100) for band, words in enumerate(bands) for word in words}


@functools.lru_cache(maxsize=2**18)
def lemma(word: str, language: str) -> str:
    """The word's dictionary form in lower case, or the word itself if none is known."""
    if language in _WITHOUT_LEMMAS:
        return word
    with _LOADING:  # Two dates would otherwise both unpack the language's dictionary.
        return str(simplemma.lemmatize(word, language)).lower()


def common_forms(root: str, language: str) -> list[str]:
    """The language's common words that have this lemma and start as it does."""
    same_start = _words_by_start(language).get(root[:3], [])
    return [word for word in same_start if lemma(word, language) == root]


@functools.cache
def _words_by_start(language: str) -> dict[str, list[str]]:
    by_start = defaultdict(list)
    for word in frequencies(language):
        if word.isalpha():
            by_start[word[:3]].append(word)
    return by_start


def _frequency_file(language: str) -> Path:
    folder = metadata.distribution("wordfreq").locate_file("wordfreq/data")
    return Path(f"{folder}/small_{language}.msgpack.gz")
