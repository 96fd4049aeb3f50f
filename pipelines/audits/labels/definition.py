"""The options of `hindcast audit labels score`, and its Dagster job and assets."""

from typing import Literal

from pydantic import Field

from pipelines.audits import columns
from pipelines.audits.interface import AuditAsset, AuditDefinition, AuditRequest


class LabelRequest(AuditRequest):
    audience: str | None = Field(default=None, description="By default, the home's only audience.")
    sheets: list[str] = Field(
        default=[], description="Filled sheets, besides those in ratings/AUDIENCE/."
    )
    strict: bool = Field(
        default=True, description="Fail, after the audit, if a file in that folder is unusable."
    )
    labelled: str | None = Field(
        default=None, description="A labelled set, in place of an audience's ratings."
    )
    fixture: str | None = Field(
        default=None, description="The labelled set's role: holdout or regression."
    )
    map: dict[str, str] = Field(
        default={}, description="The labelled set's columns, by field or theme."
    )
    where: dict[str, str] = Field(
        default={}, description="Filters on the labelled set's rows, by column."
    )
    labeller: Literal["configured", "default", "nli", "llm"] = Field(
        default="configured", description="What to audit. By default, labels.labeller."
    )
    model: str | None = Field(
        default=None, description="The language model, in place of llm.model."
    )


LABEL_AUDIT = AuditDefinition(
    request=LabelRequest,
    module="pipelines.audits.labels.run",
    job="audit_labels",
    op="label_audit",
    description="Load filled sheets, and measure the labeller against the people who filled them.",
    task="Auditing the labels",
    meter_prefix="labels",
    assets=(
        AuditAsset(
            "label_ratings",
            "One row per rater and item, from the filled sheets or a labelled set.",
            columns.RATINGS,
            deps=("raw_reviews",),
        ),
        AuditAsset(
            "label_consensus",
            "One row per review and topic: the raters' consensus label.",
            columns.CONSENSUS,
            deps=("label_ratings",),
        ),
        AuditAsset(
            "label_predictions",
            "One row per rated review and topic: the labeller's label, or unknown.",
            columns.PREDICTIONS,
            deps=("label_ratings",),
        ),
        AuditAsset(
            "label_scores",
            "One row per fixture and task, with its figures.",
            columns.LABEL_SCORES,
            deps=("label_consensus", "label_predictions"),
        ),
    ),
)
