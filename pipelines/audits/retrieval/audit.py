"""The stored result of a retrieval audit."""

import datetime as dt
from typing import Literal

from pipelines.audits.retrieval.concepts import Concepts
from pipelines.scoring.intervals import Interval
from pipelines.store.files import Document


class Metrics(Document):
    """Means over concepts. Those that need judgements are over the judged concepts, and null where there are none."""

    concepts: int
    judged_concepts: int
    judged_coverage_at_5: float | None
    relevant_coverage_at_5: float | None
    mrr_at_5: float | None
    ndcg_at_5: float | None
    strict_coverage_at_5: float
    unjudged_share: float | None
    boilerplate_share: float | None
    """These two are of a concept's results, over the concepts that have any."""
    judgements: dict[str, int]
    """How many results are `relevant`, `partial`, `irrelevant` and `unjudged`."""


class Lead(Document):
    difference: float
    interval: Interval | None


class RetrieverReport(Metrics):
    intervals: dict[str, Interval | None]
    """By metric; null under five concepts."""
    versus_default: dict[str, Lead]
    """By metric, paired by concept."""
    by_type: dict[str, Metrics]
    by_category: dict[str, Metrics]
    only_finds: list[str] | None
    """Ids of the concepts that it covers and the other two of keyword, vector and hybrid do not; null for a lever."""
    ms_per_concept: float
    """Without the index that all share. It is the one figure that differs from run to run."""


class AuditBrief(Document):
    """What may be public: no concept's words."""

    schema_version: Literal[1] = 1
    audience: str | None
    """Null for a judged set."""
    frame: Literal["live", "frozen", "snapshot", "judged set"]
    frame_name: str | None
    train_end: dt.date | None
    measured_at: dt.datetime
    simulated: bool
    reviews: int
    platforms: dict[str, int]
    labels: Literal["people", "model-labelled"] | None
    judge: str | None
    pending: str | None
    """Why there are no judgements."""
    seeded: bool
    default: str
    retrievers: dict[str, RetrieverReport]
    not_measured: dict[str, str]


class RetrievalAudit(AuditBrief):
    subject: str
    """The audience, or the judged set's file."""
    reranker: str | None
    concepts: Concepts
    warnings: list[str]

    def public(self) -> AuditBrief:
        """Categories and ids are made of the reviews' or the user's words too."""
        bare: dict[str, object] = {"by_category": {}, "only_finds": None}
        retrievers = {name: each.model_copy(update=bare) for name, each in self.retrievers.items()}
        return AuditBrief(**dict(self) | {"retrievers": retrievers})
