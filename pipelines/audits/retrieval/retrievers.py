"""The searches that are compared: keyword, vector, hybrid, and variants of hybrid.

To add one, write its function and list it in `variants`.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.audits.retrieval.collection import METADATA, Collection
from pipelines.config.retrieval import Retriever
from pipelines.method.answerers.retrieval import Relevance, Searcher, best, bm25
from pipelines.method.text.embedding import embed
from pipelines.method.text.words import flatten, split_words

DEPTH = 5
"""How many results of each search are judged."""
_RERANKED = 20
_FEEDBACK_REVIEWS, _FEEDBACK_TERMS, _FEEDBACK_WEIGHT = 10, 5, 0.3

Ranking = NDArray[np.intp]
Search = Callable[[Collection, Sequence[str]], list[Ranking]]
"""Gives the positions of the top five reviews for each query, or fewer if fewer have a score."""
Reranker = Callable[[str, Sequence[str]], Sequence[float]]
"""Scores each of several texts against one query."""


@dataclass(frozen=True)
class Unmeasured:
    """Stands in for a search that cannot run on these reviews."""

    reason: str


def variants(
    collections: Sequence[Collection], reranker: Reranker | None
) -> dict[str, Search | Unmeasured]:
    """Every search by its name in the report."""
    searches: dict[str, Search | Unmeasured] = {
        "keyword": functools.partial(_search, retriever="keyword"),
        "vector": functools.partial(_search, retriever="vector"),
        "hybrid": functools.partial(_search, retriever="hybrid"),
        "hybrid+filter": _search_with_filter,
        "hybrid+expansion": _search_with_expansion,
        "hybrid-title": _search_without_titles,
        "hybrid+metadata": _search_with_metadata,
        "hybrid+rerank": Unmeasured("no cross-encoder was given"),
    }
    if not _has_values(collections, "title"):
        searches["hybrid-title"] = Unmeasured("these reviews have no titles")
    if not any(_has_values(collections, column) for column in METADATA):
        searches["hybrid+metadata"] = Unmeasured("these reviews have no metadata")
    if reranker:
        searches["hybrid+rerank"] = functools.partial(_search_with_reranker, reranker=reranker)
    return searches


def _has_values(collections: Sequence[Collection], column: str) -> bool:
    tables = [collection.reviews for collection in collections]
    return any(column in table and table[column].count() for table in tables)


def _scores(
    collection: Collection,
    queries: Sequence[str],
    retriever: Retriever = "hybrid",
    embedded: pl.Expr | None = None,
) -> list[Relevance]:
    """Every review's score for each query. `embedded` is what to embed, if not title and text."""
    if embedded is None:
        embeddings = collection.embeddings
    else:
        texts = collection.reviews.select(embedded.fill_null("")).to_series()
        embeddings = embed(split_words(texts))
    searcher = Searcher(collection.terms, embeddings, queries)
    return [searcher.scores(query, retriever) for query in range(len(queries))]


def _search(collection: Collection, queries: Sequence[str], retriever: Retriever) -> list[Ranking]:
    return [best(scores, DEPTH) for scores in _scores(collection, queries, retriever)]


def _search_with_filter(collection: Collection, queries: Sequence[str]) -> list[Ranking]:
    """Leave out boilerplate and repeated reviews."""
    wanted = ~(collection.boilerplate | collection.repeats)
    return [best(scores * wanted, DEPTH) for scores in _scores(collection, queries)]


def _search_without_titles(collection: Collection, queries: Sequence[str]) -> list[Ranking]:
    """Embed each review's text alone."""
    return [best(scores, DEPTH) for scores in _scores(collection, queries, embedded=pl.col("text"))]


def _search_with_metadata(collection: Collection, queries: Sequence[str]) -> list[Ranking]:
    """Embed each review with its metadata written after it, such as "platform android"."""
    facts = (
        pl.format(f"{name.replace('_', ' ')} {{}}", name)
        for name in METADATA
        if name in collection.reviews
    )
    whole = pl.concat_str("title", "text", *facts, separator=" ", ignore_nulls=True)
    return [best(scores, DEPTH) for scores in _scores(collection, queries, embedded=whole)]


def _search_with_expansion(collection: Collection, queries: Sequence[str]) -> list[Ranking]:
    """Pseudo-relevance feedback: also search for the terms that mark out the first results."""
    distinct_terms = collection.terms.list.unique()
    vocabulary, reviews_with_term = np.unique(flatten(distinct_terms)[0], return_counts=True)
    first_scores = _scores(collection, queries)
    expansions = []
    for scores in first_scores:
        first_results = distinct_terms.gather(best(scores, _FEEDBACK_REVIEWS))
        terms, uses = np.unique(flatten(first_results)[0], return_counts=True)
        idf = np.log(len(collection) / reviews_with_term[np.searchsorted(vocabulary, terms)])
        expansions.append(terms[best((uses - 1.0) * idf, _FEEDBACK_TERMS)].tolist())
    expansion_scores = bm25(collection.terms, pl.Series(expansions, dtype=pl.List(pl.UInt32)))
    return [
        best(scores + _FEEDBACK_WEIGHT * extra / (extra.max() or 1), DEPTH)
        for scores, extra in zip(first_scores, expansion_scores.toarray(), strict=True)
    ]


def _search_with_reranker(
    collection: Collection, queries: Sequence[str], reranker: Reranker
) -> list[Ranking]:
    """Let a cross-encoder reorder the first twenty results."""
    rankings = []
    for query, scores in zip(queries, _scores(collection, queries), strict=True):
        candidates = best(scores, _RERANKED)
        texts = collection.texts.gather(candidates).to_list()
        new_scores = np.array(reranker(query, texts) if texts else [])
        rankings.append(candidates[np.argsort(-new_scores, kind="stable")[:DEPTH]])
    return rankings
