"""The audits that run as Dagster jobs. To add one, list its definition here."""

from pipelines.audits.interventions.definition import INTERVENTIONS_AUDIT
from pipelines.audits.labels.definition import LABEL_AUDIT
from pipelines.audits.retrieval.definition import RETRIEVAL_AUDIT
from pipelines.audits.simulators.definition import SIMULATOR_AUDIT

AUDITS = (
    RETRIEVAL_AUDIT,
    LABEL_AUDIT,
    INTERVENTIONS_AUDIT,
    SIMULATOR_AUDIT,
)
