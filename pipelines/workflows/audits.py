"""Running an audit as a Dagster job, and publishing its result.

The `flags` that these functions take are the fields of the audit's request, such as
`RetrievalRequest`. Paths and dates may be given as such.
"""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipelines.audits.interface import AuditDefinition, AuditRequest
from pipelines.audits.interventions.audit import Interventions
from pipelines.audits.interventions.definition import INTERVENTIONS_AUDIT, InterventionsRequest
from pipelines.audits.labels.audit import LabelAudit
from pipelines.audits.labels.definition import LABEL_AUDIT, LabelRequest
from pipelines.audits.labels.gates import failed_gates
from pipelines.audits.retrieval.archive import StoredRetrievalAudit
from pipelines.audits.retrieval.audit import RetrievalAudit
from pipelines.audits.retrieval.definition import RETRIEVAL_AUDIT, RetrievalRequest
from pipelines.audits.simulators.audit import SimulatorAudit
from pipelines.audits.simulators.definition import SIMULATOR_AUDIT, SimulatorRequest
from pipelines.errors import InputError
from pipelines.method.llm.meter import MeteredCall, Usage, metered
from pipelines.publishing.history import history_of
from pipelines.publishing.trust import AudienceTrust, audience_trust
from pipelines.publishing.wording import usage_sentence
from pipelines.resources.language_model import LanguageModel
from pipelines.store.files import read_document, write_atomically
from pipelines.store.store import Store
from pipelines.workflows.choices import chosen_frame, stored_audience
from pipelines.workflows.launcher import Launcher
from pipelines.workflows.workspace import Workspace

Flags = Mapping[str, Any]


@dataclass(frozen=True)
class LabelOutcome:
    """A label audit, and what follows from it."""

    audit: LabelAudit
    trust: AudienceTrust | None
    """Whether the audience's labels now pass. None for a labelled set or a language model."""
    failed_gates: list[str]


def run_retrieval_audit(
    workspace: Workspace, flags: Flags, *, budget: float | None = None, offline: bool = False
) -> RetrievalAudit:
    """Audit search on a judged set, a frame or an audience, in that order of preference."""
    request = RetrievalRequest.from_flags(flags)
    if not request.corpus:
        frame = chosen_frame(workspace.store, request.frame)
        if frame:
            request = request.model_copy(update={"frame": frame.label})
        else:
            audience = stored_audience(request.audience, workspace.store, workspace.settings)
            request = request.model_copy(update={"audience": audience, "frame": None})
    values = _run_and_publish(workspace, RETRIEVAL_AUDIT, request, budget, offline)
    audit = read_document(values["path"], StoredRetrievalAudit).audit
    workspace.reporter.warn(audit.warnings)
    return audit


def run_label_audit(
    workspace: Workspace,
    sheets: Sequence[Path],
    flags: Flags,
    *,
    min_coverage: float | None = None,
    min_accuracy: float | None = None,
    budget: float | None = None,
    offline: bool = False,
) -> LabelOutcome:
    """Load the filled sheets and audit the labeller. An unusable file in `ratings/` only warns."""
    store = workspace.store
    request = LabelRequest.from_flags(flags)
    fields = {"sheets": [str(sheet) for sheet in sheets], "strict": False}
    if not request.labelled:
        fields["audience"] = stored_audience(flags.get("audience"), store, workspace.settings)
    request = request.model_copy(update=fields)
    values = _run_and_publish(workspace, LABEL_AUDIT, request, budget, offline)
    audit = read_document(values["path"], LabelAudit)
    workspace.reporter.warn([*values["notes"], *audit.warnings])

    trust = None
    if audit.audience and not audit.model:
        audience_store = store.for_audience(audit.audience)
        newest_run = history_of(audience_store).newest
        trust = audience_trust(audience_store, newest_run, workspace.settings.labels.bar)
    return LabelOutcome(audit, trust, list(failed_gates(audit, min_coverage, min_accuracy)))


def run_interventions_audit(
    workspace: Workspace, flags: Flags, *, budget: float | None = None, offline: bool = False
) -> Interventions:
    """Probe whether an audience's answers depend on its personas and their evidence."""
    request = InterventionsRequest.from_flags(flags)
    audience = stored_audience(request.audience, workspace.store, workspace.settings)
    request = request.model_copy(update={"audience": audience})
    values = _run_and_publish(workspace, INTERVENTIONS_AUDIT, request, budget, offline)
    return read_document(values["path"], Interventions)


def run_simulator_audit(
    workspace: Workspace, flags: Flags, *, budget: float | None = None, offline: bool = False
) -> SimulatorAudit:
    """Score a simulator on a log of events, or check generated text against a canon."""
    request = _simulator_request(workspace, flags)
    values = _run_and_publish(workspace, SIMULATOR_AUDIT, request, budget, offline)
    audit = read_document(values["path"], SimulatorAudit)
    for sentence in audit.notes:
        workspace.reporter.note(sentence)
    return audit


def write_predictions_template(workspace: Workspace, flags: Flags, path: Path) -> dt.datetime:
    """Write a row to fill in for each test event, and return when the test period begins."""
    # The other audits and the night have no use for the simulator's code.
    from pipelines.audits.simulators import predictions, run

    request = _simulator_request(workspace, flags)
    if path.exists():
        raise InputError(f"{path} exists, and may hold predictions; give --template a new name.")
    # The file is for whoever has the log, so users keep their own ids.
    study = run.load_study(request, pseudonym=str)
    if not study:
        raise InputError("--template lists a log's test events; name the log's file.")
    write_atomically(path, predictions.template(study))
    return study.cut


def audit_labels(launcher: Launcher, flags: Flags) -> None:
    """Audit the labels as one job among others, as the night does. Nothing is published."""
    launch_audit(launcher, LABEL_AUDIT, LabelRequest.from_flags(flags))


def launch_audit(
    launcher: Launcher, audit: AuditDefinition, request: AuditRequest
) -> dict[str, Any]:
    """Run an audit's job and return its assets' values. Its calls go on `launcher.calls`."""
    config = request.model_dump(exclude_defaults=True)
    model_config = {"budget": launcher.model.budget, "offline": launcher.model.offline}
    earlier_calls = _calls_by_meter(launcher.store, audit, config.get("audience"))
    try:
        with launcher.working(audit.task):
            result = launcher.execute(
                audit.job,
                None,
                ops={audit.op: {"config": config}},
                resources={"language_model": {"config": model_config}},
            )
    finally:
        # A failed audit has been charged for its calls too.
        for meter, calls in _calls_by_meter(launcher.store, audit, config.get("audience")).items():
            if meter not in earlier_calls:
                launcher.calls += calls
    return {
        name: value
        for asset in result.asset_materializations_for_node(audit.op)
        for name, value in result.asset_value(asset.asset_key).items()
    }


def _run_and_publish(
    workspace: Workspace,
    audit: AuditDefinition,
    request: AuditRequest,
    budget: float | None,
    offline: bool,
) -> dict[str, Any]:
    """Launch the audit, report what it asked of a language model, and publish the site."""
    launcher = Launcher(workspace, model=LanguageModel(budget=budget, offline=offline))
    try:
        values = launch_audit(launcher, audit, request)
    finally:
        if launcher.calls:
            workspace.reporter.note(usage_sentence(Usage.of(launcher.calls)))
    launcher.publish()
    return values


def _calls_by_meter(
    store: Store, audit: AuditDefinition, audience: str | None
) -> dict[str, list[MeteredCall]]:
    """The recorded language-model calls of every run of this audit on this audience, or on none."""
    if audience:
        audience_stores = [store.for_audience(audience)]
    else:
        audience_stores = [*store.labelled_sets.audience_stores(), store.canon_judge]
    return {
        meter: calls
        for audience_store in audience_stores
        for meter, calls in metered(audience_store).items()
        if meter.startswith(f"{audit.meter_prefix}-")
    }


def _simulator_request(workspace: Workspace, flags: Flags) -> SimulatorRequest:
    """The request for these flags, checked before any job is launched."""
    request = SimulatorRequest.from_flags(flags)
    request.check()
    if request.audience:
        stored_audience(request.audience, workspace.store, workspace.settings)
    return request
