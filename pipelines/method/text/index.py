"""Each review's terms and embedding, computed once and kept outside the partitions."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.method.text.embedding import embed
from pipelines.method.text.words import split_words, terms
from pipelines.reviews.corpus import Corpus
from pipelines.reviews.selection import WORDS, Selection

_KEY = "index/1/l2_supercat"


def terms_of(reviews: Selection) -> pl.Series:
    return reviews.derived(_KEY, index, "terms")


def embeddings_of(reviews: Selection) -> NDArray[np.int8]:
    return reviews.derived(_KEY, index, "embedding").to_numpy()


def index_corpus(corpus: Corpus) -> None:
    """Fill the cache that `terms_of` and `embeddings_of` read."""
    corpus.derived(_KEY, index)


def index(reviews: pl.DataFrame) -> pl.DataFrame:
    """The `terms` and the `embedding` of each review."""
    words = split_words(reviews.select(WORDS).to_series())
    return pl.DataFrame({"terms": terms(words), "embedding": embed(words)})
