"""Search over reviews: by keyword (BM25), by vector (static embeddings), or by both."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pipelines.config.retrieval import Retriever
from pipelines.method.text.embedding import LENGTH, embed
from pipelines.method.text.index import embeddings_of, terms_of
from pipelines.method.text.words import flatten, split_words, terms
from pipelines.reviews.training import TrainingReviews

Relevance = NDArray[np.float64]

_K1, _B = 1.5, 0.75
_VECTOR_WEIGHT = 0.5


class Searcher:
    """Scores reviews against a fixed set of queries. Every statistic comes from these reviews."""

    def __init__(
        self, term_lists: pl.Series, embeddings: NDArray[np.int8], queries: Sequence[str]
    ) -> None:
        words = split_words(pl.Series(queries, dtype=pl.String))
        self._keyword_scores = bm25(term_lists, terms(words))
        self._queries = embed(words).astype(np.float32)
        self._reviews = embeddings.astype(np.float32)

    @classmethod
    def over(cls, training: TrainingReviews, queries: Sequence[str]) -> Self:
        return cls(terms_of(training), embeddings_of(training), queries)

    def scores(self, query: int, retriever: Retriever) -> Relevance:
        """Each review's relevance to the query at this position.

        The hybrid score is BM25 ÷ the highest BM25 + ½ × the cosine. Fusing ranks instead would
        lose how far ahead a keyword match is, and does worse than keywords alone.
        """
        if retriever == "vector":
            products = np.maximum(self._reviews @ self._queries[query], 0)
            return np.asarray(products, np.float64) / LENGTH**2
        keyword = self._keyword_scores[[query]].toarray()[0]
        keyword /= keyword.max() or 1
        if retriever == "keyword":
            return np.asarray(keyword)
        return np.asarray(keyword + _VECTOR_WEIGHT * self.scores(query, "vector"))


def bm25(documents: pl.Series, queries: pl.Series) -> sparse.csr_array:
    """BM25 scores as queries × documents, from the lists of terms of both.

    A score is Σ idf × tf ÷ (tf + k₁(1 − b + b × length ÷ mean length)), with Lucene's idf. Only the
    queries' terms are counted, so no index has to be built for each as-of date.
    """
    query_terms, query_of_term = flatten(queries)
    vocabulary, columns = np.unique(query_terms, return_inverse=True)
    document_terms, document_of_term = flatten(documents)
    hits = pl.Series(document_terms).is_in(pl.Series(vocabulary).implode()).to_numpy()
    cells = (np.searchsorted(vocabulary, document_terms[hits]), document_of_term[hits])
    shape = (len(vocabulary), len(documents))
    weights = sparse.csr_array((np.ones(hits.sum()), cells), shape=shape)
    lengths = documents.list.len().to_numpy()
    frequencies = np.diff(weights.indptr)  # How many documents have each term.
    idf = np.log1p((len(documents) - frequencies + 0.5) / (frequencies + 0.5))
    damping = _K1 * (1 - _B + _B * lengths[weights.indices] / (lengths.mean() or 1))
    weights.data = np.repeat(idf, frequencies) * weights.data / (weights.data + damping)
    terms_by_query = sparse.csr_array(
        (np.ones(len(query_terms)), (query_of_term, columns)), shape=(len(queries), len(vocabulary))
    )
    return sparse.csr_array(terms_by_query @ weights)


def best(scores: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """Positions of the highest positive scores, best first. The newer review wins a tie."""
    found = np.flatnonzero(scores > 0)
    if len(found) > count:
        found = found[scores[found] >= np.partition(scores[found], -count)[-count]]
    return found[np.lexsort((-found, -scores[found]))][:count]
