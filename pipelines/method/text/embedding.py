"""Static embeddings, from the model that ships in the `wordllama` wheel."""

import functools
import itertools
import threading
from collections.abc import Sequence
from importlib import metadata

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from scipy import sparse
from tokenizers import Tokenizer

from pipelines.method.text.words import Words

DIMENSIONS = 64
LENGTH = 127
"""The length to which vectors are scaled before they are rounded to integers.

Their dot products are then exact in float32, and so the same whatever the number of threads.
"""
_LOADING = threading.Lock()


def embed(words: Words) -> NDArray[np.int8]:
    """The direction of the sum of each text's token vectors; zero for a text with no words."""
    with _LOADING:
        tokenizer, table = _model()
    pieces = [
        encoding.ids
        for encoding in tokenizer.encode_batch_fast(words.vocabulary, add_special_tokens=False)
    ]
    ends = np.cumsum([0, *map(len, pieces)])
    word_vectors = _sum_rows(
        table, np.fromiter(itertools.chain.from_iterable(pieces), np.int32), ends
    )
    sums = _sum_rows(word_vectors, words.codes, words.offsets)
    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
    vectors: NDArray[np.int8] = np.rint(LENGTH * sums / np.maximum(lengths, 1e-9)).astype(np.int8)
    return vectors


def word_vectors(words: Sequence[str]) -> NDArray[np.float64]:
    """A unit vector for each word, in all the model's dimensions, which single words need."""
    with _LOADING:
        tokenizer, _ = _model()
    encodings = tokenizer.encode_batch_fast(list(words), add_special_tokens=False)
    pieces = [encoding.ids for encoding in encodings]
    used, rows = np.unique(list(itertools.chain.from_iterable(pieces)), return_inverse=True)
    ends = np.cumsum([0, *map(len, pieces)])
    picks = sparse.csr_array((np.ones(len(rows)), rows, ends), shape=(len(pieces), len(used)))
    sums = picks @ _weights()[used.astype(np.intp)].astype(np.float64)
    return np.asarray(sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9))


def importance(word: str) -> float:
    """The length of the word's vector, which the model has learnt to keep short for light words."""
    with _LOADING:
        tokenizer, _ = _model()
    pieces = tokenizer.encode(word, add_special_tokens=False).ids
    return float(np.linalg.norm(_weights()[pieces].sum(axis=0, dtype=np.float64)))


def share_a_token(word: str, other: str) -> bool:
    """Whether the model cuts the two words into pieces of which one is the same."""
    with _LOADING:
        tokenizer, _ = _model()
    first, second = tokenizer.encode_batch_fast([word, other], add_special_tokens=False)
    return not set(first.ids).isdisjoint(second.ids)


def _sum_rows(
    table: NDArray[np.float32], rows: NDArray[np.int32], ends: NDArray[np.int64]
) -> NDArray[np.float32]:
    """For each i, the sum of `table[rows[ends[i]:ends[i + 1]]]`."""
    picks = sparse.csr_array(
        (np.ones(len(rows), np.float32), rows, ends), shape=(len(ends) - 1, len(table))
    )
    return np.asarray(picks @ table, np.float32)


@functools.cache
def _model() -> tuple[Tokenizer, NDArray[np.float32]]:
    tokenizer = Tokenizer.from_file(f"{_folder()}/tokenizers/l2_supercat_tokenizer_config.json")
    return tokenizer, _weights()[:, :DIMENSIONS].astype(np.float32)


@functools.cache
def _weights() -> NDArray[np.float16]:
    with safe_open(f"{_folder()}/weights/l2_supercat_256.safetensors", framework="np") as weights:
        return np.asarray(weights.get_tensor("embedding.weight"))


def _folder() -> str:
    # Importing `wordllama` configures logging, and may use the network.
    return str(metadata.distribution("wordllama").locate_file("wordllama"))
