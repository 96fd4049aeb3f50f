"""Putting an audit together, with what a reader must know of it."""

import datetime as dt
from collections import Counter

from pipelines.audits.retrieval.audit import RetrievalAudit, RetrieverReport
from pipelines.audits.retrieval.concepts import Concepts, Judgements
from pipelines.audits.retrieval.subjects import RetrievalSubject


def audit_of(
    subject: RetrievalSubject,
    concepts: Concepts,
    judgements: Judgements | None,
    reports: dict[str, RetrieverReport],
    not_measured: dict[str, str],
    default: str,
    reranker: str | None,
    now: dt.datetime,
) -> RetrievalAudit:
    evaluation = subject.evaluation
    frame = evaluation.frame if evaluation else None
    searched = (
        [subject.collections[None]] if None in subject.collections else subject.collections.values()
    )
    unjudged = (
        "the frame was frozen with no judgements"
        if frame
        else "neither people nor a model have judged them"
    )
    return RetrievalAudit(
        subject=subject.name,
        audience=evaluation.audience if evaluation else None,
        frame=frame.manifest.kind if frame else "live" if evaluation else "judged set",
        frame_name=frame.label if frame else None,
        train_end=subject.train_end,
        measured_at=now.replace(microsecond=0),
        simulated=bool(evaluation and evaluation.store.manifest.simulated),
        reviews=sum(map(len, searched)),
        platforms=dict(
            sorted(
                Counter(
                    name for each in searched for name in each.reviews["platform"] if name
                ).items()
            )
        ),
        labels=None if judgements is None else "model-labelled" if judgements.model else "people",
        judge=judgements.model if judgements else None,
        pending=None if judgements else unjudged,
        seeded=concepts.seeded,
        default=default,
        retrievers=reports,
        not_measured=not_measured,
        reranker=reranker,
        concepts=concepts,
        warnings=subject.warnings,
    )
