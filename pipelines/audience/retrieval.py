"""Hybrid search over the training reviews: BM25 and static embeddings, fused by rank."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pipelines.reviews.training import TrainingReviews
from pipelines.text.embedding import embed
from pipelines.text.index import embeddings_of, terms_of
from pipelines.text.words import flatten, split_words, terms

_K1, _B = 1.5, 0.75
_FUSION_OFFSET = 60
_DEPTH = 4
"""Each ranking is read this many times deeper than the result that is wanted."""


class Searcher:
    """Searches for a fixed set of queries. Every statistic, document frequencies included, comes from training."""

    def __init__(self, training: TrainingReviews, queries: Sequence[str]) -> None:
        words = split_words(pl.Series(queries, dtype=pl.String))
        self._keyword_scores = bm25(terms_of(training), terms(words))
        self._queries = embed(words).astype(np.float32)
        self._reviews = embeddings_of(training).astype(np.float32)

    def search(self, query: int, allowed: NDArray[np.bool_], count: int) -> NDArray[np.intp]:
        """Positions of the best allowed reviews for the query at this position, by Σ 1 ÷ (60 + rank)."""
        fused = np.zeros(len(allowed))
        for scores in (self._keyword_scores[[query]].toarray()[0], self._reviews @ self._queries[query]):
            ranked = _best(scores * allowed, _DEPTH * count)
            fused[ranked] += 1 / (_FUSION_OFFSET + 1 + np.arange(len(ranked)))
        return _best(fused, count)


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
    uses = sparse.csr_array((np.ones(len(asked)), (askers, columns)), shape=(len(queries), len(wanted)))
    return sparse.csr_array(uses @ weights)


def _best(scores: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """Positions of the highest positive scores, best first. The newer review wins a tie."""
    found = np.flatnonzero(scores > 0)
    if len(found) > count:
        found = found[scores[found] >= np.partition(scores[found], -count)[-count]]
    return found[np.lexsort((-found, -scores[found]))][:count]
