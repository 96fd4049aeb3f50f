"""Scoring one date, or several dates in one Dagster run."""

import contextlib
import datetime as dt
from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from pipelines.assets.partitions import ASK_UNSEEN, AUDIENCES, NIGHTLY, dates_tag, partition_key
from pipelines.config.settings import Overrides
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.in_workers import label_ahead
from pipelines.evaluation.inputs import current_result
from pipelines.evaluation.step import Step
from pipelines.evaluation.steps import UNSEEN_ALONE, scores, unseen_scores
from pipelines.method.llm.meter import Meter, charged
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.archive import load_run
from pipelines.scoring.run import Run
from pipelines.scoring.unseen.archive import load_unseen
from pipelines.scoring.unseen.scores import UnseenScores, unseen_scores_of
from pipelines.workflows.launcher import Launcher

Outcome = Run | Insufficient
_RunId = dg.MetadataValue[Any] | None


def score_date(
    launcher: Launcher,
    audience: str,
    as_of: dt.date,
    overrides: Overrides | None,
    *,
    night: bool = False,
) -> Outcome:
    """Score the date's partition or, with overrides, run an experiment on that date."""
    evaluation = Evaluation.of(launcher.store, audience, as_of, launcher.settings, overrides)
    with _recording_model_calls(launcher, evaluation):
        if overrides:
            return _outcome(evaluation, _execute_experiment(launcher, evaluation, overrides))
        tags = {NIGHTLY: str(as_of)} if night else {}
        (outcome,) = _evaluate_partitions(launcher, [evaluation], tags)
        return outcome


def score_in_one_run(launcher: Launcher, audience: str, days: Sequence[dt.date]) -> list[Outcome]:
    """Score several partitions by the local engine. Raises if any one of them fails.

    Dagster writes more events to start and end a run than a date's own steps do.
    """
    evaluations = [Evaluation.of(launcher.store, audience, day, launcher.settings) for day in days]
    label_ahead(evaluations[0])
    return _evaluate_partitions(launcher, evaluations, dates_tag(days))


def score_unseen(
    launcher: Launcher, evaluation: Evaluation, overrides: Overrides | None
) -> UnseenScores:
    """Score a date's new questions. Its run is made too, if that is free and for the report."""
    with _recording_model_calls(launcher, evaluation):
        if overrides:
            run_id = _execute_experiment(launcher, evaluation, overrides, unseen=True)
        else:
            assets = [step.name for step in UNSEEN_ALONE] if evaluation.method.llm else []
            tags = {ASK_UNSEEN: "yes"}
            (run_id,) = _execute_partitions(launcher, [evaluation], tags, unseen_scores, assets)
    stored = load_unseen(evaluation.audience_store, str(run_id.value)) if run_id else None
    if stored:
        return stored
    shortage: Insufficient = current_result(evaluation, unseen_scores)
    return unseen_scores_of(
        [],
        shortage.holdout,
        evaluation.method,
        audience=evaluation.audience,
        run_id=evaluation.run_id,
        experiment=evaluation.experiment,
        simulated=shortage.simulated,
        no_question_reason=shortage.reason,
    )


def _evaluate_partitions(
    launcher: Launcher, evaluations: Sequence[Evaluation], tags: dict[str, str]
) -> list[Outcome]:
    run_ids = _execute_partitions(launcher, evaluations, tags, scores)
    return list(map(_outcome, evaluations, run_ids))


def _execute_partitions(
    launcher: Launcher,
    evaluations: Sequence[Evaluation],
    tags: dict[str, str],
    last_step: Step,
    assets: Sequence[str] = (),
) -> list[_RunId]:
    """Run the job `evaluate`, and return the run id that `last_step` gave for each date."""
    first = evaluations[0]
    launcher.store.extend_calendar(min(evaluation.as_of for evaluation in evaluations))
    launcher.instance.add_dynamic_partitions(AUDIENCES, [first.audience])
    key = partition_key(first.audience, first.as_of)
    result = launcher.execute("evaluate", key, tags, assets, resources=_model_resource(launcher))
    run_ids = {
        event.partition: event.materialization.metadata.get("run_id")
        for event in result.get_asset_materialization_events()
        if event.asset_key == dg.AssetKey(last_step.name)
    }
    return [run_ids.get(partition_key(each.audience, each.as_of)) for each in evaluations]


def _execute_experiment(
    launcher: Launcher, evaluation: Evaluation, overrides: Overrides, *, unseen: bool = False
) -> _RunId:
    config = {"audience": evaluation.audience, "as_of": str(evaluation.as_of), "unseen": unseen}
    config |= overrides.model_dump(mode="json")
    resources = _model_resource(launcher) | {"experiment": {"config": config}}
    result = launcher.execute("experiment", None, resources=resources)
    output = next(event for event in result.all_events if event.is_successful_output)
    return output.step_output_data.metadata.get("run_id")


def _outcome(evaluation: Evaluation, run_id: _RunId) -> Outcome:
    """The run that the job named. Reviews may have come since, which would give another id."""
    if run_id:
        return load_run(evaluation.audience_store, str(run_id.value))
    shortage: Outcome = current_result(evaluation, scores)
    return shortage


def _model_resource(launcher: Launcher) -> dict[str, object]:
    """The language model's run config. One budget covers all the runs that a command launches."""
    model = launcher.model
    config = {"budget": model.budget, "offline": model.offline, "spent": charged(launcher.calls)}
    return {"language_model": {"config": config}}


@contextlib.contextmanager
def _recording_model_calls(launcher: Launcher, evaluation: Evaluation) -> Iterator[None]:
    """Add the calls that are made meanwhile to `launcher.calls`, even if the run fails."""
    metered = [evaluation, evaluation.by_time] if evaluation.method.llm else []
    meters = [Meter(each.audience_store, each.run_id) for each in metered if each]
    lines_before = [len(meter.lines()) for meter in meters]
    try:
        yield
    finally:
        for meter, start in zip(meters, lines_before, strict=True):
            launcher.calls.extend(meter.lines()[start:])
