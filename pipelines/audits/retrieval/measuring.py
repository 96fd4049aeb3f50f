"""Running the searches, and turning their rankings into each retriever's figures."""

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
"""The reviews to search, by a concept's `app`. Those under None are all of them."""

_METRICS = (
    "judged_coverage_at_5",
    "relevant_coverage_at_5",
    "mrr_at_5",
    "ndcg_at_5",
    "strict_coverage_at_5",
    "unjudged_share",
    "boilerplate_share",
)
_GRADES = {"relevant": RELEVANT, "partial": PARTIAL, "irrelevant": IRRELEVANT, "unjudged": None}


@dataclass(frozen=True)
class Rankings:
    """One retriever's results by concept id, and how long it took to find them."""

    by_concept: dict[str, Ranking]
    seconds: float


def rank(search: Search, concepts: Sequence[Concept], collections: Collections) -> Rankings:
    """Search for every concept in its app's reviews."""
    by_concept: dict[str, Ranking] = {}
    seconds = 0.0
    for app, collection in collections.items():
        queries = {concept.id: concept.text for concept in concepts if concept.app == app}
        if not queries:
            continue
        # Build the index that all retrievers share before the clock starts.
        _ = collection.terms, collection.embeddings
        start = time.perf_counter()
        results = search(collection, list(queries.values()))
        seconds += time.perf_counter() - start
        by_concept.update(zip(queries, results, strict=True))
    return Rankings(by_concept, seconds)


def measure(
    rankings: Mapping[str, Rankings],
    concepts: Sequence[Concept],
    collections: Collections,
    judgements: Judgements | None,
    default: str,
) -> dict[str, RetrieverReport]:
    """A report on each retriever, which compares it with the `default` one."""
    grades = judgements.grades if judgements else {}
    tables = {
        name: _metrics_by_concept(results, concepts, collections, grades)
        for name, results in rankings.items()
    }
    coverage = "judged_coverage_at_5" if judgements else "strict_coverage_at_5"
    only_finds = _covered_by_one_retriever(tables, coverage)
    return {
        name: RetrieverReport(
            **dict(_means(table)),
            intervals={
                metric: metrics.concept_interval(table[metric].drop_nulls().to_numpy())
                for metric in _METRICS
            },
            versus_default={} if name == default else _leads(table, tables[default]),
            by_type=_means_by(table, "type"),
            by_category=_means_by(table, "category"),
            only_finds=only_finds.get(name),
            ms_per_concept=1000 * rankings[name].seconds / len(concepts),
        )
        for name, table in tables.items()
    }


def _metrics_by_concept(
    rankings: Rankings,
    concepts: Sequence[Concept],
    collections: Collections,
    grades: Mapping[str, Mapping[str, float]],
) -> pl.DataFrame:
    """One row per concept, with one retriever's metrics.

    A concept with no judgement at all is not a miss, so the metrics that need one are null.
    """
    known_grades = [grades.get(concept.id, {}) for concept in concepts]
    matrix = np.zeros((len(concepts), DEPTH))
    rows = []
    for index, concept in enumerate(concepts):
        collection = collections[concept.app]
        results = rankings.by_concept[concept.id]
        graded = [known_grades[index].get(collection.keys[position]) for position in results]
        matrix[index, : len(graded)] = [grade or 0 for grade in graded]

        row = concept.model_dump(include={"id", "type", "category"})
        row |= {name: graded.count(grade) for name, grade in _GRADES.items()}
        row["strict_coverage_at_5"] = float(collection.have_phrase(results, concept.text))
        row["unjudged_share"] = graded.count(None) / len(graded) if graded and grades else None
        row["boilerplate_share"] = float(collection.boilerplate[results].mean()) if graded else None
        rows.append(row)

    judged_metrics = {
        "judged_coverage_at_5": metrics.judged_coverage(matrix),
        "relevant_coverage_at_5": metrics.relevant_coverage(matrix),
        "mrr_at_5": metrics.reciprocal_rank(matrix),
        "ndcg_at_5": metrics.ndcg(matrix, (known.values() for known in known_grades)),
    }
    is_judged = pl.Series([bool(known) for known in known_grades])
    table = pl.DataFrame(rows, infer_schema_length=None).with_columns(
        pl.when(is_judged).then(pl.Series(values)).alias(name)
        for name, values in judged_metrics.items()
    )
    return table.with_columns(
        pl.col(_METRICS).cast(pl.Float64), pl.col("type", "category").cast(pl.String)
    )


def _covered_by_one_retriever(
    tables: Mapping[str, pl.DataFrame], coverage: str
) -> dict[str, list[str]]:
    """For each of keyword, vector and hybrid, the ids of the concepts that it alone covers."""
    covered = {
        name: set(tables[name].filter(pl.col(coverage) == 1)["id"]) for name in get_args(Retriever)
    }
    alone = {}
    for name, ids in covered.items():
        others = [other_ids for other, other_ids in covered.items() if other != name]
        alone[name] = sorted(ids.difference(*others))
    return alone


def _means(table: pl.DataFrame) -> Metrics:
    return Metrics(
        concepts=len(table),
        judged_concepts=table["ndcg_at_5"].count(),
        judgements=table.select(list(_GRADES)).sum().row(0, named=True),
        **table.select(_METRICS).mean().row(0, named=True),
    )


def _means_by(table: pl.DataFrame, column: str) -> dict[str, Metrics]:
    in_order = table.drop_nulls(column).sort(column, maintain_order=True)
    groups = in_order.group_by(column, maintain_order=True)
    return {str(name): _means(group) for (name,), group in groups}


def _leads(table: pl.DataFrame, default: pl.DataFrame) -> dict[str, Lead]:
    leads = {}
    for metric in _METRICS:
        gaps = (table[metric] - default[metric]).drop_nulls().to_numpy()
        if len(gaps):
            leads[metric] = Lead(difference=gaps.mean(), interval=metrics.concept_interval(gaps))
    return leads
