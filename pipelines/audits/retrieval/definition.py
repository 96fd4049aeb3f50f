"""The options of `hindcast audit retrieval`, and its Dagster job and assets."""

from pydantic import Field

from pipelines.audits import columns
from pipelines.audits.interface import AuditAsset, AuditDefinition, AuditRequest


class RetrievalRequest(AuditRequest):
    audience: str | None = Field(default=None, description="By default, the home's only audience.")
    as_of: str | None = Field(
        default=None, description="YYYY-MM-DD. By default, the newest review's day."
    )
    frame: str | None = Field(
        default=None, description="A frozen frame, with its own concepts and judgements."
    )
    corpus: str | None = Field(
        default=None, description="A judged set's reviews, in place of an audience's."
    )
    concepts: str | None = Field(
        default=None, description="A file of concepts, in place of seeded ones."
    )
    judgements: str | None = Field(
        default=None, description="A file of people's judgements, or TREC qrels."
    )
    model: str | None = Field(default=None, description="The judge, in place of llm.model.")
    rerank: str | None = Field(default=None, description="A cross-encoder's name or folder.")


RETRIEVAL_AUDIT = AuditDefinition(
    request=RetrievalRequest,
    module="pipelines.audits.retrieval.run",
    job="audit_retrieval",
    op="retrieval_audit",
    description="Measure how well search finds reviews.",
    task="Auditing search",
    meter_prefix="retrieval",
    assets=(
        AuditAsset(
            "retrieval_concepts",
            "One row per concept: seeded from the training window, or supplied.",
            columns.CONCEPTS,
            deps=("raw_reviews",),
        ),
        AuditAsset(
            "retrieval_rankings",
            "One row per retriever and concept: its top five reviews.",
            columns.RANKINGS,
            deps=("retrieval_concepts",),
        ),
        AuditAsset(
            "retrieval_judgements",
            "One row per concept and review that people or a model judged.",
            columns.JUDGEMENTS,
            deps=("retrieval_rankings",),
        ),
        AuditAsset(
            "retrieval_scores",
            "One row per retriever, with its metrics.",
            columns.RETRIEVAL_SCORES,
            deps=("retrieval_judgements",),
        ),
    ),
)
