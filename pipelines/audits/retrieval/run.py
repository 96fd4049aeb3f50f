"""Running a retrieval audit: search for each concept, judge the results, and measure them."""

import dataclasses
import datetime as dt
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pipelines.audits.interface import AssetSummary, AuditContext, AuditResult
from pipelines.audits.retrieval.archive import save_retrieval_audit
from pipelines.audits.retrieval.audit import RetrievalAudit
from pipelines.audits.retrieval.concepts import Judgements
from pipelines.audits.retrieval.definition import RetrievalRequest
from pipelines.audits.retrieval.judging import judge_results, vet_concepts
from pipelines.audits.retrieval.measuring import Rankings, measure, rank
from pipelines.audits.retrieval.reranking import load_reranker
from pipelines.audits.retrieval.retrievers import Unmeasured, variants
from pipelines.audits.retrieval.subjects import RetrievalSubject, load_audience, load_judged_set
from pipelines.errors import InputError, RefusalError

_HEADLINE_METRICS = {"judged_coverage_at_5", "ndcg_at_5", "strict_coverage_at_5"}


def run_audit(request: RetrievalRequest, context: AuditContext) -> AuditResult:
    """Measure every retriever on an audience, a frame or a judged set, and store the audit."""
    subject = _load_subject(request, context)
    reranker = load_reranker(request.rerank) if request.rerank else None
    # A frame fixes its concepts and judgements, and people's judgements need no model.
    may_ask_models = subject.is_live and not subject.judgements

    if may_ask_models:
        subject = _with_vetted_concepts(subject, context)
    if not subject.concepts.kept:
        raise RefusalError(
            f"{subject.name} has no concept left to search for; supply some with --concepts FILE."
        )

    rankings: dict[str, Rankings] = {}
    not_measured: dict[str, str] = {}
    for name, search in variants(list(subject.collections.values()), reranker).items():
        if isinstance(search, Unmeasured):
            not_measured[name] = search.reason
        else:
            context.progress(f"Searching by {name}")
            rankings[name] = rank(search, subject.concepts.kept, subject.collections)

    judge = request.model or context.settings.llm.model
    if may_ask_models and judge:
        subject = _with_model_judgements(subject, rankings, judge, context)

    audit = _build_audit(
        subject,
        rankings,
        not_measured,
        default=context.settings.retrieval.retriever,
        reranker=request.rerank,
        now=context.started_at,
    )
    audience_store = subject.evaluation.audience_store if subject.evaluation else None
    path = save_retrieval_audit(context.store, audience_store, audit, subject.judgements)
    return AuditResult(path, _summarise(audit, subject.judgements))


def _load_subject(request: RetrievalRequest, context: AuditContext) -> RetrievalSubject:
    concepts = Path(request.concepts) if request.concepts else None
    judgements = Path(request.judgements) if request.judgements else None
    if request.model and (judgements or request.frame):
        raise InputError(
            "The judgements are already given, by the file or the frame; leave out --model."
        )
    if not request.corpus:
        evaluation = context.find_evaluation(
            audience=request.audience, as_of=request.as_of, frame=request.frame
        )
        return load_audience(evaluation, concepts, judgements)
    if judgements is None or request.audience or request.as_of or request.frame:
        raise InputError(
            "--corpus goes with --judgements FILE, and with no --audience, --as-of or --frame."
        )
    return load_judged_set(Path(request.corpus), concepts, judgements)


def _with_vetted_concepts(subject: RetrievalSubject, context: AuditContext) -> RetrievalSubject:
    vetters = context.settings.retrieval.vetters
    # A fault in the last model's settings is found before the first one is paid.
    for model in vetters:
        context.language_model.check(context.settings.llm, model)
    audience_store = context.store.for_audience(subject.name)
    concepts = vet_concepts(
        subject.concepts, vetters, lambda model: context.caller(audience_store, model)
    )
    return dataclasses.replace(subject, concepts=concepts)


def _with_model_judgements(
    subject: RetrievalSubject, rankings: Mapping[str, Rankings], model: str, context: AuditContext
) -> RetrievalSubject:
    audience_store = context.store.for_audience(subject.name)
    with context.store.lock(f"judge-{subject.name}"):
        judgements = judge_results(
            subject.concepts.kept,
            list(rankings.values()),
            subject.collections[None],
            audience_store,
            model,
            context.caller(audience_store, model),
        )
    return dataclasses.replace(subject, judgements=judgements)


def _build_audit(
    subject: RetrievalSubject,
    rankings: Mapping[str, Rankings],
    not_measured: dict[str, str],
    *,
    default: str,
    reranker: str | None,
    now: dt.datetime,
) -> RetrievalAudit:
    evaluation = subject.evaluation
    frame = evaluation.frame if evaluation else None
    judgements = subject.judgements

    source: Literal["live", "frozen", "snapshot", "judged set"] = "judged set"
    if frame:
        source = frame.manifest.kind
    elif evaluation:
        source = "live"

    labels: Literal["people", "model-labelled"] | None = None
    pending = None
    if judgements:
        labels = "model-labelled" if judgements.model else "people"
    elif frame:
        pending = "the frame was frozen with no judgements"
    else:
        pending = "neither people nor a model have judged them"

    searched = subject.distinct_collections
    platforms = Counter(
        name for collection in searched for name in collection.reviews["platform"] if name
    )
    return RetrievalAudit(
        subject=subject.name,
        audience=evaluation.audience if evaluation else None,
        frame=source,
        frame_name=frame.label if frame else None,
        train_end=evaluation.windows.train_end if evaluation else None,
        measured_at=now.replace(microsecond=0),
        simulated=bool(evaluation and evaluation.store.manifest.simulated),
        reviews=sum(len(collection) for collection in searched),
        platforms=dict(sorted(platforms.items())),
        labels=labels,
        judge=judgements.model if judgements else None,
        pending=pending,
        seeded=subject.concepts.seeded,
        default=default,
        retrievers=measure(
            rankings, subject.concepts.kept, subject.collections, judgements, default
        ),
        not_measured=not_measured,
        reranker=reranker,
        concepts=subject.concepts,
        warnings=subject.warnings,
    )


def _summarise(audit: RetrievalAudit, judgements: Judgements | None) -> dict[str, AssetSummary]:
    metrics = audit.retrievers[audit.default].model_dump(
        include=_HEADLINE_METRICS, exclude_none=True
    )
    concepts = len(audit.concepts.kept)
    # A concept's id and text may be a phrase from a review, so only their types are shown.
    types = Counter(concept.type or "unknown" for concept in audit.concepts.kept)
    by_concept = judgements.grades.values() if judgements else []
    grades = Counter(grade for by_review in by_concept for grade in by_review.values())
    return {
        "retrieval_concepts": AssetSummary(
            rows=concepts,
            preview=[{"type": name, "rows": count} for name, count in sorted(types.items())],
            grouped_by="type",
            values={"dropped": len(audit.concepts.dropped)},
        ),
        "retrieval_rankings": AssetSummary(
            rows=len(audit.retrievers) * concepts,
            preview=[
                {
                    "retriever": name,
                    "rows": report.concepts,
                    "ms_per_concept": report.ms_per_concept,
                }
                for name, report in audit.retrievers.items()
            ],
            grouped_by="retriever",
        ),
        "retrieval_judgements": AssetSummary(
            rows=grades.total(),
            preview=[{"grade": grade, "rows": count} for grade, count in sorted(grades.items())],
            grouped_by="grade",
        ),
        "retrieval_scores": AssetSummary(
            rows=len(audit.retrievers),
            preview=[
                {"retriever": name} | report.model_dump(include=_HEADLINE_METRICS)
                for name, report in audit.retrievers.items()
            ],
            values={"default": audit.default, **metrics},
        ),
    }
