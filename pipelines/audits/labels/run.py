"""Running a label audit: load people's labels, label the same reviews, and compare."""

import datetime as dt
from pathlib import Path

import polars as pl

from pipelines.audits.interface import AssetSummary, AuditContext, AuditResult
from pipelines.audits.labels.archive import save_label_audit
from pipelines.audits.labels.audit import AuditedLabeller, LabelAudit, Miss
from pipelines.audits.labels.definition import LabelRequest
from pipelines.audits.labels.figures import score_fixture
from pipelines.audits.labels.filled_sheets import (
    LoadReport,
    find_new_sheets,
    load_sheets,
    stored_answers,
)
from pipelines.audits.labels.gates import FIXTURES
from pipelines.audits.labels.labelled_set import read_labelled_set
from pipelines.audits.labels.labellers import default_labeller, model_labeller, nli_labeller
from pipelines.audits.labels.rounds import FixtureKind
from pipelines.audits.labels.subjects import LabelSubject, load_rated_rounds, rules_of
from pipelines.config.settings import METHOD_VERSION
from pipelines.errors import InputError, RefusalError

_MAX_MISSES = 200


def run_audit(request: LabelRequest, context: AuditContext) -> AuditResult:
    """Measure the labeller against an audience's raters or a labelled set, and store the audit."""
    configured = context.settings.labels.labeller
    name = configured if request.labeller == "configured" else request.labeller
    model = _labelling_model(request, context)
    if request.labelled:
        subject = _labelled_set(request, Path(request.labelled), context)
        report = LoadReport(notes=[], refusals=[])
    else:
        subject, report = _rated_audience(request, context)

    context.progress("Labelling")
    if model:
        labeller = model_labeller(model, context.caller(subject.audience_store, model))
    elif name == "nli":
        labeller = nli_labeller(context.settings.labels.min_words)
    else:
        labeller = default_labeller(context.settings.labels.min_words)
    cases = pl.concat(labeller(batch) for batch in subject.batches)

    context.progress("Measuring agreement")
    simulated = bool(subject.audience) and context.store.manifest.simulated
    audit = build_audit(
        subject, cases, model, context.started_at, simulated=simulated, labeller=name
    )
    with context.store.lock(f"labels-{subject.audience_store.audience}"):
        path = save_label_audit(subject.audience_store, audit)

    summaries = _summarise(audit, subject, cases, report.notes + report.refusals)
    error = InputError(report.refusals[0]) if report.refusals and request.strict else None
    return AuditResult(path, summaries, error)


def build_audit(
    subject: LabelSubject,
    cases: pl.DataFrame,
    model: str | None,
    now: dt.datetime,
    *,
    simulated: bool,
    labeller: AuditedLabeller = "default",
) -> LabelAudit:
    """The audit of cases that have both labels. It gets its version numbers when it is stored."""
    decided = cases.drop_nulls("real")
    if decided.is_empty():
        raise RefusalError(
            f"The raters of {subject.name} tied or were unsure on every case; add more ratings."
        )
    panels = (task.raters() for task in subject.rated_tasks)
    return LabelAudit(
        version=0,
        holdout_versions=0,
        measured_at=now.replace(microsecond=0),
        audience=subject.audience,
        subject=subject.name,
        simulated=simulated,
        labeller="llm" if model else labeller,
        model=model,
        method_version=METHOD_VERSION,
        rules={} if model else rules_of(subject.batches),
        rounds=dict(cases.select("round", "fixture").unique().sort("round").iter_rows()),
        fixtures={
            kind: score_fixture(kind, cases.filter(fixture=kind))
            for kind in FIXTURES
            if kind in decided["fixture"]
        },
        reliability=[task.reliability() for task in subject.rated_tasks],
        deliveries=subject.deliveries,
        panels=[panel for panel in panels if panel],
        misses=_regression_misses(decided),
        warnings=subject.warnings,
    )


def _labelling_model(request: LabelRequest, context: AuditContext) -> str | None:
    """The language model to audit, or None for a labeller that runs can use."""
    if request.labeller != "llm":
        if request.model:
            raise InputError("--model is for a language model; add --labeller llm.")
        return None
    model = request.model or context.settings.llm.model
    if not model:
        raise InputError("--labeller llm needs a model; pass --model, or set llm.model.")
    return model


def _labelled_set(request: LabelRequest, path: Path, context: AuditContext) -> LabelSubject:
    if request.audience or request.sheets or request.fixture not in FIXTURES:
        raise InputError(
            "--labelled goes with --fixture holdout or regression, and no audience or sheets."
        )
    kind: FixtureKind = "holdout" if request.fixture == "holdout" else "regression"
    return read_labelled_set(
        context.store, path, kind, request.map, request.where, context.settings.themes
    )


def _rated_audience(
    request: LabelRequest, context: AuditContext
) -> tuple[LabelSubject, LoadReport]:
    """Load the audience's new sheets, and return all that it has had rated."""
    if request.fixture or request.map or request.where:
        raise InputError(
            "--fixture, --map and --where are for --labelled FILE; a sheet knows its own round."
        )
    evaluation = context.find_evaluation(audience=request.audience)
    audience_store = evaluation.audience_store
    folder = context.home.ratings / audience_store.audience
    settled = context.started_at
    if request.strict:
        # An unattended run must not read a file that is still being copied.
        settled -= dt.timedelta(seconds=context.settings.inbox.settle_seconds)

    with evaluation.locked(), context.store.lock(f"labels-{audience_store.audience}"):
        named = [Path(sheet) for sheet in request.sheets]
        dropped = list(find_new_sheets(audience_store, folder, settled))
        report = load_sheets(audience_store, named, dropped)
        if report.refusals and not stored_answers(audience_store):
            raise InputError(report.refusals[0])
        return load_rated_rounds(evaluation), report


def _regression_misses(decided: pl.DataFrame) -> list[Miss]:
    """The labeller's mistakes, taken from each topic in turn so that the cut leaves none out."""
    wrong = decided.filter(pl.col("real").ne_missing(pl.col("said")), fixture="regression")
    position_in_topic = pl.int_range(pl.len()).over("topic")
    wrong = wrong.sort("topic", "item").sort(position_in_topic, maintain_order=True)
    rows = wrong.head(_MAX_MISSES).select("item", "topic", people="real", labeller="said")
    return [Miss(**row) for row in rows.to_dicts()]


def _summarise(
    audit: LabelAudit, subject: LabelSubject, cases: pl.DataFrame, notes: list[str]
) -> dict[str, AssetSummary]:
    figures = [
        {"fixture": kind, "task": task, "kappa": score.kappa.value}
        | score.model_dump(include={"reviews", "coverage", "accuracy", "end_to_end"})
        for kind, fixture in audit.fixtures.items()
        for task, score in fixture.tasks.items()
    ]
    ratings = sum(task.table.n_unique(["item", "rater"]) for task in subject.rated_tasks)
    by_round = cases.group_by("round", "fixture").agg(items=pl.n_unique("item")).sort("round")
    by_task = cases.group_by("task")
    decided = by_task.agg(rows=pl.count("real"), undecided=pl.col("real").null_count())
    labelled = by_task.agg(rows=pl.len(), unknown=pl.col("said").null_count())
    return {
        "label_ratings": AssetSummary(
            # A labelled set has no raters, and counts as one rating for each item.
            rows=ratings or cases["item"].n_unique(),
            preview=by_round.to_dicts(),
            grouped_by="round",
            values={"subject": subject.name, "notes": notes},
        ),
        "label_consensus": AssetSummary(
            rows=cases["real"].count(),
            preview=decided.sort("task").to_dicts(),
            grouped_by="task",
            values={"undecided": cases["real"].null_count()},
        ),
        "label_predictions": AssetSummary(
            rows=len(cases),
            preview=labelled.sort("task").to_dicts(),
            grouped_by="task",
            values={"unknown": cases["said"].null_count()},
        ),
        "label_scores": AssetSummary(rows=len(figures), preview=figures),
    }
