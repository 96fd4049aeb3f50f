"""Running a simulator's audit: its fidelity to a log of events, and its text against a canon."""

import functools
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import polars as pl

from pipelines.audits.canon.canon_files import read_canon, read_passages
from pipelines.audits.canon.claims import Story
from pipelines.audits.canon.consistency import measure_consistency
from pipelines.audits.canon.findings import Consistency, Verdict
from pipelines.audits.canon.inference import inference_judge, load_classifier
from pipelines.audits.canon.judges import Judge, model_judge
from pipelines.audits.canon.personas import interview
from pipelines.audits.canon.sample_story import sample_story
from pipelines.audits.figures import figure_rows, probe_rows
from pipelines.audits.interface import AssetSummary, AuditContext, AuditResult, TableRows
from pipelines.audits.interventions.sandbox import sufficient_training
from pipelines.audits.metrics import LEAST_USERS
from pipelines.audits.simulators.audit import SimulatorAudit, save_simulator_audit
from pipelines.audits.simulators.definition import SimulatorRequest
from pipelines.audits.simulators.fidelity import Fidelity, fidelity_of
from pipelines.audits.simulators.flat_log import LogOptions
from pipelines.audits.simulators.log_file import pseudonymise, pseudonyms, read_log
from pipelines.audits.simulators.replay import Study
from pipelines.audits.simulators.row_parsing import parse_time
from pipelines.audits.simulators.sample_readers import sample_readers
from pipelines.audits.simulators.trajectory import Log
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.method.answerers.personas import build_personas
from pipelines.method.labels.codebook import build_codebook
from pipelines.method.llm.caller import Caller
from pipelines.reviews.readers.sheets import Row


def run_audit(request: SimulatorRequest, context: AuditContext) -> AuditResult:
    """Measure whatever the request gives inputs for, and store the audit. The rest is pending."""
    request.check()
    store = context.store
    model = request.model or context.settings.llm.model
    evaluation = context.find_evaluation(audience=request.audience) if request.audience else None

    # The personas and the judge share one caller, which is made only if one of them needs it.
    @functools.cache
    def connect() -> Caller:
        if not model:
            raise InputError(
                "Personas speak through a language model; pass --model, or set llm.model."
            )
        return context.caller(evaluation.audience_store if evaluation else store.canon_judge, model)

    judge: Judge | None = None
    if request.nli:
        classifier = load_classifier(request.nli, context.progress)
        judge = inference_judge(classifier, one_subject=bool(evaluation))
    elif model and (request.canon or evaluation or request.model):
        judge = model_judge(model, connect())
    study = load_study(request, pseudonyms(store))
    stories = _load_stories(request, evaluation, model, connect)

    fidelity = fidelity_of(request, study, store, context.progress) if study else Fidelity()

    text_is_simulated = (
        request.sample
        or any(story.canon.simulated for story in stories)
        or (evaluation is not None and store.manifest.simulated)
    )
    consistency = Consistency(pending="no canon was given")
    verdicts: list[Verdict] = []
    if stories:
        judge_name = request.judge_name(model) if judge else None
        consistency, verdicts = measure_consistency(
            stories, judge, judge_name, simulated=text_is_simulated
        )

    has_few_users = fidelity.split is not None and fidelity.split.test_users < LEAST_USERS
    audit = SimulatorAudit(
        private=request.private or has_few_users or _is_experiment(evaluation, model),
        **vars(fidelity),
        measured_at=context.started_at,
        name=request.title(model),
        kind=request.kind,
        subject=request.subject,
        audience=request.audience,
        simulated=any(user.simulated for user in study.log.users) if study else text_is_simulated,
        consistency=consistency,
        verdicts=verdicts,
    )
    path = save_simulator_audit(store, audit)
    return AuditResult(path, _summarise(audit, study))


def load_study(request: SimulatorRequest, pseudonym: Callable[[str], str]) -> Study | None:
    """The request's events, split by time, or None if it only has text to check."""
    if not (request.log or request.sample):
        return None
    cut = parse_time(Row("--split", {"value": request.split}), "value") if request.split else None
    if request.log:
        options = LogOptions(
            request.map,
            request.consent,
            request.licence,
            request.fast_swipe,
            request.continued_within,
        )
        log = read_log(Path(request.log), options, pseudonym)
    else:
        log = Log([pseudonymise(user, pseudonym) for user in sample_readers()], [])
    return Study.of(log, cut)


def _load_stories(
    request: SimulatorRequest,
    evaluation: Evaluation | None,
    model: str | None,
    connect: Callable[[], Caller],
) -> list[Story]:
    """The texts to check, each with its canon: from files, from personas, or the sample's."""
    if request.canon and request.passages:
        return [Story.of(read_canon(Path(request.canon)), read_passages(Path(request.passages)))]
    if evaluation:
        caller = connect()
        with evaluation.locked():
            training = sufficient_training(evaluation)
            codebook = build_codebook(training, evaluation.method)
            personas = build_personas(training, codebook, evaluation.method.persona_count)
        return interview(evaluation.audience, personas.personas, model or "", caller)
    if request.sample:
        sample = sample_story(())
        return [Story.of(sample.canon, sample.passages)]
    return []


def _is_experiment(evaluation: Evaluation | None, model: str | None) -> bool:
    """Whether personas spoke through another model than their audience is configured with."""
    if evaluation is None:
        return False
    configured = evaluation.method.llm.model if evaluation.method.llm else None
    return model != configured


def _summarise(audit: SimulatorAudit, study: Study | None) -> dict[str, AssetSummary]:
    figures = {**audit.behaviour.figures, **audit.state.figures, **audit.credit.figures}
    verdicts = Counter(each.verdict for each in audit.verdicts)
    return {
        "trajectories": AssetSummary(
            rows=len(study.events) if study else 0,
            preview=_totals_by_period(study) if study else [],
            grouped_by="period",
            values={"notes": audit.notes},
        ),
        "simulator_fidelity": AssetSummary(rows=len(figures), preview=figure_rows(figures)),
        "simulator_probes": AssetSummary(rows=len(audit.probes), preview=probe_rows(audit.probes)),
        "canon_verdicts": AssetSummary(
            rows=len(audit.verdicts),
            preview=[{"verdict": name, "rows": count} for name, count in verdicts.most_common()],
            grouped_by="verdict",
            tables={"figures": figure_rows(audit.consistency.figures)},
        ),
    }


def _totals_by_period(study: Study) -> TableRows:
    period = pl.when("test").then(pl.lit("test")).otherwise(pl.lit("training"))
    totals = study.events.group_by(period=period).agg(rows=pl.len(), users=pl.n_unique("user"))
    return totals.sort("period", descending=True).to_dicts()
