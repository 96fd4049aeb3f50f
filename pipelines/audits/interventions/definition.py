"""The options of `hindcast audit interventions`, and its Dagster job and assets."""

from pydantic import Field

from pipelines.audits import columns
from pipelines.audits.interface import AuditAsset, AuditDefinition, AuditRequest


class InterventionsRequest(AuditRequest):
    audience: str | None = Field(default=None, description="By default, the home's only audience.")
    as_of: str | None = Field(
        default=None, description="YYYY-MM-DD. By default, the newest review's day."
    )
    engine: str | None = Field(
        default=None, description="local or llm. By default, the configured one."
    )
    model: str | None = Field(default=None, description="The language model's name.")
    mode: str | None = Field(default=None, description="shares, logprobs or text.")


INTERVENTIONS_AUDIT = AuditDefinition(
    request=InterventionsRequest,
    module="pipelines.audits.interventions.run",
    job="audit_interventions",
    op="interventions",
    description="Change one thing at a time about an audience, and watch its answers.",
    task="Intervening",
    meter_prefix="interventions",
    assets=(
        AuditAsset(
            "intervention_personas",
            "One row per persona, from a throwaway copy of the training window.",
            columns.PERSONAS,
            deps=("raw_reviews",),
        ),
        AuditAsset(
            "intervention_probes",
            "One row per probe: its effect, and whether it passed.",
            columns.PROBES,
            deps=("intervention_personas",),
        ),
    ),
)
