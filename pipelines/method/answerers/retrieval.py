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
    """Searches for a fixed set of queries. Every statistic, document frequencies included, comes from these reviews."""

    def __init__(
        self, term_lists: pl.Series, embeddings: NDArray[np.int8], queries: Sequence[str]
    ) -> None:
        words = split_words(pl.Series(queries, dtype=pl.String))
        self._keyword_scores = bm25(term_lists, terms(words))
        self._queries, self._reviews = (
            embed(words).astype(np.float32),
            embeddings.astype(np.float32),
        )

    @classmethod
    def over(cls, training: TrainingReviews, queries: Sequence[str]) -> Self:
        return cls(terms_of(training), embeddings_of(training), queries)

    def scores(self, query: int, retriever: Retriever) -> Relevance:
        """For the query at this position. Hybrid is BM25 ÷ its highest + ½ × the cosine.

        Fusing ranks would throw away how far ahead a keyword match is, and does worse than keywords alone.
        """
        if retriever == "vector":
            return (
                np.asarray(np.maximum(self._reviews @ self._queries[query], 0), np.float64)
                / LENGTH**2
            )
        keyword = self._keyword_scores[[query]].toarray()[0]
        keyword /= keyword.max() or 1
        return np.asarray(
            keyword
            if retriever == "keyword"
            else keyword + _VECTOR_WEIGHT * self.scores(query, "vector")
        )


def bm25(documents: pl.Series, queries: pl.Series) -> sparse.csr_array:
    """Queries × documents: Σ idf × tf ÷ (tf + k₁(1 − b + b × length ÷ mean length)), with Lucene's idf.

    Only the queries' terms are counted, so no index is built for each as-of date.
    """
    asked, askers = flatten(queries)
    wanted, columns = np.unique(asked, return_inverse=True)
    written, writers = flatten(documents)
    hits = pl.Series(written).is_in(pl.Series(wanted).implode()).to_numpy()
    where = (np.searchsorted(wanted, written[hits]), writers[hits])
    weights = sparse.csr_array((np.ones(hits.sum()), where), shape=(len(wanted), len(documents)))
    lengths = documents.list.len().to_numpy()
    holders = np.diff(weights.indptr)
    idf = np.log1p((len(documents) - holders + 0.5) / (holders + 0.5))
    damping = _K1 * (1 - _B + _B * lengths[weights.indices] / (lengths.mean() or 1))
    weights.data = np.repeat(idf, holders) * weights.data / (weights.data + damping)
    uses = sparse.csr_array(
        (np.ones(len(asked)), (askers, columns)), shape=(len(queries), len(wanted))
    )
    return sparse.csr_array(uses @ weights)


def best(scores: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """Positions of the highest positive scores, best first. The newer review wins a tie."""
    found = np.flatnonzero(scores > 0)
    if len(found) > count:
        found = found[scores[found] >= np.partition(scores[found], -count)[-count]]
    return found[np.lexsort((-found, -scores[found]))][:count]
