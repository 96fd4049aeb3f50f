"""From rankings and judgements to each retriever's figures."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
import polars as pl

from pipelines.audits.retrieval import metrics
from pipelines.audits.retrieval.audit import Lead, Metrics, RetrieverReport
from pipelines.audits.retrieval.collection import Collection
from pipelines.audits.retrieval.concepts import IRRELEVANT, PARTIAL, RELEVANT, Concept, Judgements
from pipelines.audits.retrieval.retrievers import DEPTH, Ranking, Search
from pipelines.config.retrieval import Retriever

Collections = Mapping[str | None, Collection]
"""By the concepts' `app`."""

_JUDGED = ("judged_coverage_at_5", "relevant_coverage_at_5", "mrr_at_5", "ndcg_at_5")
_METRICS = (*_JUDGED, "strict_coverage_at_5", "unjudged_share", "boilerplate_share")
_GRADES = {"relevant": RELEVANT, "partial": PARTIAL, "irrelevant": IRRELEVANT, "unjudged": None}


@dataclass(frozen=True)
class Rankings:
    by_concept: dict[str, Ranking]
    seconds: float


def rank(search: Search, concepts: Sequence[Concept], collections: Collections) -> Rankings:
    found: dict[str, Ranking] = {}
    seconds = 0.0
    for app, collection in collections.items():
        if own := [concept for concept in concepts if concept.app == app]:
            _ = collection.terms, collection.embeddings
            start = time.perf_counter()
            found |= dict(
                zip(
                    (each.id for each in own),
                    search(collection, [each.text for each in own]),
                    strict=True,
                )
            )
            seconds += time.perf_counter() - start
    return Rankings(found, seconds)


def measure(
    rankings: Mapping[str, Rankings],
    concepts: Sequence[Concept],
    collections: Collections,
    judgements: Judgements | None,
    default: str,
) -> dict[str, RetrieverReport]:
    grades = judgements.grades if judgements else {}
    tables = {
        name: _by_concept(each, concepts, collections, grades) for name, each in rankings.items()
    }
    covered = "judged_coverage_at_5" if judgements else "strict_coverage_at_5"
    finds = {
        name: set(tables[name].filter(pl.col(covered) == 1)["id"]) for name in get_args(Retriever)
    }

    def only_finds(name: str) -> list[str] | None:
        return (
            sorted(finds[name].difference(*(finds[other] for other in finds if other != name)))
            if name in finds
            else None
        )

    return {
        name: RetrieverReport(
            **dict(_means(table)),
            intervals={
                each: metrics.concept_interval(table[each].drop_nulls().to_numpy())
                for each in _METRICS
            },
            versus_default={} if name == default else _leads(table, tables[default]),
            by_type=_grouped(table, "type"),
            by_category=_grouped(table, "category"),
            only_finds=only_finds(name),
            ms_per_concept=1000 * rankings[name].seconds / len(concepts),
        )
        for name, table in tables.items()
    }


def _by_concept(
    rankings: Rankings,
    concepts: Sequence[Concept],
    collections: Collections,
    grades: Mapping[str, Mapping[str, float]],
) -> pl.DataFrame:
    """A concept with no judgement at all has null for what needs them: it has not been looked at, and is no miss."""
    rows, matrix, judged = (
        [],
        np.zeros((len(concepts), DEPTH)),
        [grades.get(each.id, {}) for each in concepts],
    )
    for at, concept in enumerate(concepts):
        collection, found = collections[concept.app], rankings.by_concept[concept.id]
        given = [judged[at].get(collection.keys[position]) for position in found]
        matrix[at, : len(given)] = [grade or 0 for grade in given]
        rows.append(
            concept.model_dump(include={"id", "type", "category"})
            | {name: given.count(grade) for name, grade in _GRADES.items()}
            | {
                "strict_coverage_at_5": float(collection.have_phrase(found, concept.text)),
                "unjudged_share": given.count(None) / len(given) if given and grades else None,
                "boilerplate_share": float(collection.boilerplate[found].mean()) if given else None,
            }
        )
    values = (
        metrics.judged_coverage(matrix),
        metrics.relevant_coverage(matrix),
        metrics.reciprocal_rank(matrix),
        metrics.ndcg(matrix, (each.values() for each in judged)),
    )
    looked_at = pl.Series([bool(each) for each in judged])
    table = pl.DataFrame(rows, infer_schema_length=None).with_columns(
        **{
            name: pl.when(looked_at).then(pl.Series(each))
            for name, each in zip(_JUDGED, values, strict=True)
        }
    )
    return table.with_columns(
        pl.col(_METRICS).cast(pl.Float64), pl.col("type", "category").cast(pl.String)
    )


def _means(table: pl.DataFrame) -> Metrics:
    return Metrics(
        concepts=len(table),
        judged_concepts=table["ndcg_at_5"].count(),
        judgements=table.select(list(_GRADES)).sum().row(0, named=True),
        **table.select(_METRICS).mean().row(0, named=True),
    )


def _grouped(table: pl.DataFrame, column: str) -> dict[str, Metrics]:
    groups = (
        table.drop_nulls(column)
        .sort(column, maintain_order=True)
        .group_by(column, maintain_order=True)
    )
    return {str(name): _means(group) for (name,), group in groups}


def _leads(table: pl.DataFrame, default: pl.DataFrame) -> dict[str, Lead]:
    gaps = {name: (table[name] - default[name]).drop_nulls().to_numpy() for name in _METRICS}
    return {
        name: Lead(difference=each.mean(), interval=metrics.concept_interval(each))
        for name, each in gaps.items()
        if len(each)
    }
