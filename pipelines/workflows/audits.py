"""Running the audits as Dagster jobs."""

from pathlib import Path
from typing import Any

from pipelines.audits.interventions.audit import Interventions
from pipelines.audits.labels.audit import LabelAudit
from pipelines.audits.retrieval.archive import StoredRetrievalAudit
from pipelines.audits.retrieval.audit import RetrievalAudit
from pipelines.audits.simulators.audit import SimulatorAudit
from pipelines.method.llm.meter import MeteredCall, metered
from pipelines.store.files import read_document
from pipelines.workflows.launcher import Launcher

_AUDITS = ("retrieval-", "labels-", "interventions-", "canon-")
"""How the names of their meters begin."""


def audit_retrieval(launcher: Launcher, choices: dict[str, str]) -> RetrievalAudit:
    """The choices are an `AuditConfig`."""
    made = _audit(launcher, "audit_retrieval", "retrieval_audit", "Auditing search", choices)
    return read_document(Path(str(made["path"])), StoredRetrievalAudit).audit


def audit_labels(launcher: Launcher, choices: dict[str, Any]) -> tuple[LabelAudit, list[str]]:
    """The choices are a `LabelAuditConfig`. Also the notes on the sheets that were read."""
    given = {name: choice for name, choice in choices.items() if choice is not None}
    made = _audit(launcher, "audit_labels", "label_audit", "Auditing the labels", given)
    return read_document(Path(str(made["path"])), LabelAudit), made["notes"]


def audit_interventions(launcher: Launcher, choices: dict[str, str]) -> Interventions:
    """The choices are an `InterventionsConfig`."""
    made = _audit(launcher, "audit_interventions", "interventions", "Intervening", choices)
    return read_document(Path(str(made["path"])), Interventions)


def audit_simulator(launcher: Launcher, choices: dict[str, Any]) -> SimulatorAudit:
    """The choices are a `SimulatorConfig`."""
    made = _audit(launcher, "audit_simulator", "simulator_audit", "Auditing", choices)
    return read_document(Path(str(made["path"])), SimulatorAudit)


def _audit(
    launcher: Launcher, job: str, op: str, task: str, choices: dict[str, Any]
) -> dict[str, Any]:
    """The metadata of all its assets."""

    def calls() -> dict[str, list[MeteredCall]]:
        own = [launcher.store.for_audience(choices["audience"])] if "audience" in choices else []
        found = (
            metered(audience_store).items()
            for audience_store in own
            or [*launcher.store.labelled_sets.audience_stores(), launcher.store.canon_judge]
        )
        return {name: lines for each in found for name, lines in each if name.startswith(_AUDITS)}

    before = calls()
    resources = {
        "language_model": {
            "config": {"budget": launcher.model.budget, "offline": launcher.model.offline}
        }
    }
    try:
        with launcher.working(task):
            result = launcher.execute(job, None, ops={op: {"config": choices}}, resources=resources)
    finally:
        launcher.calls += [
            line for name, lines in calls().items() if name not in before for line in lines
        ]
    made = result.asset_materializations_for_node(op)
    return {name: entry.value for each in made for name, entry in each.metadata.items()}
