"""The stored result of a retrieval audit."""

import datetime as dt
from typing import Literal

from pipelines.audits.retrieval.concepts import Concepts
from pipelines.scoring.intervals import Interval
from pipelines.store.files import Document


class Metrics(Document):
    """A retriever's metrics, as means over concepts.

    A metric that needs judgements is a mean over the judged concepts, and null if there are none.
    """

    concepts: int
    judged_concepts: int
    judged_coverage_at_5: float | None
    relevant_coverage_at_5: float | None
    mrr_at_5: float | None
    ndcg_at_5: float | None
    strict_coverage_at_5: float
    unjudged_share: float | None
    """The share of a concept's results that nobody judged, over the concepts with results."""
    boilerplate_share: float | None
    """The share of a concept's results that are boilerplate, over the concepts with results."""
    judgements: dict[str, int]
    """How many results are `relevant`, `partial`, `irrelevant` and `unjudged`."""


class Lead(Document):
    """A retriever's metric minus the default retriever's."""

    difference: float
    interval: Interval | None


class RetrieverReport(Metrics):
    """Everything that is measured for one retriever."""

    intervals: dict[str, Interval | None]
    """Each metric's 95% interval. Null under five concepts."""
    versus_default: dict[str, Lead]
    """The lead on each metric, paired by concept."""
    by_type: dict[str, Metrics]
    by_category: dict[str, Metrics]
    only_finds: list[str] | None
    """Ids of the concepts that no other basic retriever covers. Null for a variant of hybrid."""
    ms_per_concept: float
    """Search time, without building the shared index. Only this figure varies between runs."""


class AuditBrief(Document):
    """The part of a retrieval audit that may be published. It has no concept's words."""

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
    """Why each of the remaining retrievers could not be measured."""


class RetrievalAudit(AuditBrief):
    """A whole retrieval audit, with the parts that stay private."""

    subject: str
    """The audience, or the judged set's file."""
    reranker: str | None
    concepts: Concepts
    warnings: list[str]

    def public(self) -> AuditBrief:
        """The brief, without categories and concept ids, which hold reviewers' or users' words."""
        blanks: dict[str, object] = {"by_category": {}, "only_finds": None}
        retrievers = {
            name: report.model_copy(update=blanks) for name, report in self.retrievers.items()
        }
        return AuditBrief(**dict(self) | {"retrievers": retrievers})
