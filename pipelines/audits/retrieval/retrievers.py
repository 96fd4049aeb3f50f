"""The three retrievers, and the hybrid with each lever pulled. A new one is a line in `variants`."""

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
_RERANKED = 20
_FEEDBACK_REVIEWS, _FEEDBACK_TERMS, _FEEDBACK_WEIGHT = 10, 5, 0.3

Ranking = NDArray[np.intp]
Search = Callable[[Collection, Sequence[str]], list[Ranking]]
"""The top five for each query. There are fewer where nothing else has a score."""
Reranker = Callable[[str, Sequence[str]], Sequence[float]]


@dataclass(frozen=True)
class Unmeasured:
    reason: str


def variants(
    collections: Sequence[Collection], reranker: Reranker | None
) -> dict[str, Search | Unmeasured]:
    def anywhere(*columns: str) -> bool:
        return any(
            each.reviews[name].count()
            for each in collections
            for name in columns
            if name in each.reviews
        )

    return {
        "keyword": functools.partial(_plain, retriever="keyword"),
        "vector": functools.partial(_plain, retriever="vector"),
        "hybrid": functools.partial(_plain, retriever="hybrid"),
        "hybrid+filter": _filtered,
        "hybrid+expansion": _expanded,
        "hybrid-title": _untitled
        if anywhere("title")
        else Unmeasured("these reviews have no titles"),
        "hybrid+metadata": _described
        if anywhere(*METADATA)
        else Unmeasured("these reviews have no metadata"),
        "hybrid+rerank": functools.partial(_reranked, reranker=reranker)
        if reranker
        else Unmeasured("no cross-encoder was given"),
    }


def _scores(
    collection: Collection,
    queries: Sequence[str],
    retriever: Retriever = "hybrid",
    embedded: pl.Expr | None = None,
) -> list[Relevance]:
    texts = (
        None if embedded is None else collection.reviews.select(embedded.fill_null("")).to_series()
    )
    searcher = Searcher(
        collection.terms,
        collection.embeddings if texts is None else embed(split_words(texts)),
        queries,
    )
    return [searcher.scores(at, retriever) for at in range(len(queries))]


def _plain(collection: Collection, queries: Sequence[str], retriever: Retriever) -> list[Ranking]:
    return [best(scores, DEPTH) for scores in _scores(collection, queries, retriever)]


def _filtered(collection: Collection, queries: Sequence[str]) -> list[Ranking]:
    wanted = ~(collection.boilerplate | collection.repeats)
    return [best(scores * wanted, DEPTH) for scores in _scores(collection, queries)]


def _untitled(collection: Collection, queries: Sequence[str]) -> list[Ranking]:
    return [best(scores, DEPTH) for scores in _scores(collection, queries, embedded=pl.col("text"))]


def _described(collection: Collection, queries: Sequence[str]) -> list[Ranking]:
    facts = (
        pl.format(f"{name.replace('_', ' ')} {{}}", name)
        for name in METADATA
        if name in collection.reviews
    )
    whole = pl.concat_str("title", "text", *facts, separator=" ", ignore_nulls=True)
    return [best(scores, DEPTH) for scores in _scores(collection, queries, embedded=whole)]


def _expanded(collection: Collection, queries: Sequence[str]) -> list[Ranking]:
    """Pseudo-relevance feedback: search as well for the terms that most mark out the first results."""
    distinct = collection.terms.list.unique()
    vocabulary, holders = np.unique(flatten(distinct)[0], return_counts=True)
    first, extra = _scores(collection, queries), []
    for scores in first:
        found, uses = np.unique(
            flatten(distinct.gather(best(scores, _FEEDBACK_REVIEWS)))[0], return_counts=True
        )
        rarity = np.log(len(collection) / holders[np.searchsorted(vocabulary, found)])
        extra.append(found[best((uses - 1.0) * rarity, _FEEDBACK_TERMS)].tolist())
    second = bm25(collection.terms, pl.Series(extra, dtype=pl.List(pl.UInt32))).toarray()
    return [
        best(own + _FEEDBACK_WEIGHT * more / (more.max() or 1), DEPTH)
        for own, more in zip(first, second, strict=True)
    ]


def _reranked(collection: Collection, queries: Sequence[str], reranker: Reranker) -> list[Ranking]:
    rankings = []
    for query, scores in zip(queries, _scores(collection, queries), strict=True):
        found = best(scores, _RERANKED)
        said = reranker(query, collection.texts.gather(found).to_list()) if len(found) else []
        rankings.append(found[np.argsort(-np.array(said), kind="stable")[:DEPTH]])
    return rankings
