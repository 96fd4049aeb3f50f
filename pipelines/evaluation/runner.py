"""Running an evaluation's steps: load the inputs, compute, check, and only then store."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pipelines.errors import HindcastError, RefusalError
from pipelines.evaluation import steps
from pipelines.evaluation.checks.archive import remove_validation, store_validation
from pipelines.evaluation.checks.suite import CheckResult, run_suite
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.inputs import StepInputs, current_result, load_inputs
from pipelines.evaluation.outdated import (
    has_stored_results,
    is_blocked,
    is_outdated,
    upstream_steps,
)
from pipelines.evaluation.results import StepValue, save_result
from pipelines.evaluation.step import Step, call_with
from pipelines.evaluation.step_records import WHOLE_PARTITION, StepRecord
from pipelines.evaluation.uncovered import is_uncovered, withdraw_uncovered_runs
from pipelines.method.answerers.personas import Personas
from pipelines.method.labels.codebook import Codebook
from pipelines.method.questions.family import Questionnaire
from pipelines.reviews.training import TrainingReviews
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.archive import current_run_ids, store_outcome, withdraw
from pipelines.scoring.run import Run
from pipelines.scoring.unseen.archive import load_unseen, store_unseen
from pipelines.scoring.unseen.scores import UnseenScores
from pipelines.store.files import Document

Progress = Callable[[str], None]
"""A function that is told what is being done now."""

_NOT_DUE = (
    "New questions are asked at one date in each test window, and of a language model only on "
    "request. To ask them here, materialise the group unseen by itself."
)


class PassedOver(Document):
    """The result of a step for new questions that did not have to be computed."""

    reason: str


@dataclass
class StepResult:
    """What happened in one step."""

    step: Step
    value: StepValue | None = None
    """None if the step failed, was only checked, or was reused and its working file is gone."""
    checks: dict[str, CheckResult] = field(default_factory=dict)
    reused_run: Run | None = None
    """The stored run that was reused, if the step was not computed."""

    @property
    def is_materialised(self) -> bool:
        """Whether the step has a result. With too few reviews it has none."""
        if isinstance(self.value, Insufficient):
            return False
        return self.value is not None or self.reused_run is not None


class Preparation(NamedTuple):
    """All that an answerer is given."""

    questionnaire: Questionnaire
    personas: Personas
    codebook: Codebook
    training: TrainingReviews


def steps_of(evaluation: Evaluation) -> list[Step]:
    """The steps that score this evaluation, in order, apart from those for new questions."""
    personas = _personas_step(evaluation)
    scoring = [step for step in steps.SCORING if step not in steps.UNSEEN]
    return [personas if step is steps.personas else step for step in scoring]


def run_steps(
    evaluation: Evaluation, to_make: Sequence[Step], to_check: Sequence[Step], progress: Progress
) -> Iterator[StepResult]:
    """Make the results of some steps, then check the stored results of others.

    An earlier step that was not asked for is made again if its result is outdated. A step that
    fails is yielded before its error is raised, so that its checks can be reported.
    """
    with evaluation.locked():
        passed_over = [step for step in steps.UNSEEN if step in to_make]
        unseen = load_unseen(evaluation.audience_store, evaluation.run_id) if passed_over else None
        if evaluation.asks_unseen and not unseen:
            passed_over = []
        to_make = [step for step in to_make if step not in passed_over]
        run = _reusable_run(evaluation, to_make)
        if run:
            reused = _steps_behind_a_run(evaluation)
            to_make = [step for step in to_make if step not in reused]
            yield from _reuse(evaluation, run, upstream_steps(evaluation, to_make), progress)
        upstream = upstream_steps(evaluation, to_make)
        shortage = None
        for step in sorted([*upstream, *to_make, *passed_over], key=_position):
            if step in passed_over:
                yield _pass_over(step, shortage or unseen)
                continue
            if step in upstream:
                if not is_outdated(evaluation, step):
                    continue
                _refuse_to_spend_unasked(evaluation, step)
            for result in _run_step(evaluation, step, _make, progress):
                if isinstance(result.value, Insufficient):
                    shortage = result.value
                yield result
        for step in to_check:
            if step in steps.UNSEEN and not has_stored_results(evaluation, [step]):
                yield StepResult(step, checks=_pass_over(step, None).checks)
                continue
            yield from _run_step(evaluation, step, _check_stored, progress)


def prepare(evaluation: Evaluation, progress: Progress) -> Preparation:
    """Run an experiment's steps and checks as far as its questions, without answering them."""
    all_steps = steps_of(evaluation)
    up_to_questions = all_steps[: all_steps.index(steps.questions) + 1]
    for _ in run_steps(evaluation, up_to_questions, [], progress):
        pass
    questionnaire = current_result(evaluation, steps.questions)
    if isinstance(questionnaire, Insufficient):
        raise RefusalError(questionnaire.reason)
    return Preparation(
        questionnaire,
        current_result(evaluation, _personas_step(evaluation)),
        current_result(evaluation, steps.themes),
        current_result(evaluation, steps.training_reviews),
    )


def _run_step(
    evaluation: Evaluation,
    step: Step,
    action: Callable[[Evaluation, StepResult], None],
    progress: Progress,
) -> Iterator[StepResult]:
    progress(step.progress)
    result = StepResult(step)
    try:
        action(evaluation, result)
    except HindcastError:
        yield result
        raise
    yield result


def _position(step: Step) -> int:
    return [each.name for each in steps.STEPS].index(step.name)


def _pass_over(step: Step, outcome: UnseenScores | Insufficient | None) -> StepResult:
    """The result of a step for new questions, at a date that has its outcome or is not due one."""
    if isinstance(outcome, Insufficient) or (outcome and step is steps.unseen_scores):
        return StepResult(step, outcome)
    reason = "The scores are already stored." if outcome else _NOT_DUE
    not_run = CheckResult(passed=True, message=f"Not run. {reason}")
    checks = {check.__name__: not_run for check in step.checks}
    return StepResult(step, PassedOver(reason=reason), checks)


def _refuse_to_spend_unasked(evaluation: Evaluation, outdated: Step) -> None:
    if outdated in (steps.synthetic_answers, steps.unseen_answers) and evaluation.method.llm:
        raise RefusalError(
            f"{outdated.name} is out of date, and making it again would call the language model; "
            f"select it too, or {WHOLE_PARTITION}"
        )


def _check_stored(evaluation: Evaluation, result: StepResult) -> None:
    """Run a step's checks on its current result."""
    step = result.step
    stored = current_result(evaluation, step)
    _check(evaluation, step, stored, load_inputs(evaluation, step), result.checks)


def _make(evaluation: Evaluation, result: StepResult) -> None:
    """Compute a step's result and, if its checks pass, make it the current one."""
    step = result.step
    inputs = load_inputs(evaluation, step)
    value: StepValue = inputs.upstream_insufficient or call_with(step.compute, inputs.values)
    _check(evaluation, step, value, inputs, result.checks)
    if step is steps.scores:
        assert isinstance(value, Run | Insufficient)
        value = _archive(evaluation, value)
    if isinstance(value, UnseenScores):
        store_unseen(evaluation.audience_store, value)
    record = StepRecord(
        status="insufficient" if isinstance(value, Insufficient) else "done",
        result=save_result(evaluation.audience_store, value),
        **dict(inputs.lineage),
    )
    evaluation.step_records.record(step.name, record)
    result.value = value


def _check(
    evaluation: Evaluation,
    step: Step,
    value: StepValue,
    inputs: StepInputs,
    results: dict[str, CheckResult],
) -> None:
    """Run a step's checks into `results`. A failure is recorded, so that it blocks later runs."""
    arguments = inputs.values | {step.name: value, "result": value}
    lineage = inputs.lineage
    about = {
        "audience": evaluation.audience,
        "as_of": str(evaluation.as_of),
        "method_id": lineage.method,
        "reviews_id": lineage.reviews,
    }
    for check in step.checks:
        name = check.__name__
        if isinstance(value, Insufficient):
            remove_validation(evaluation.validations, step.name, name)
            continue
        result = run_suite(name, call_with(check, arguments))
        results[name] = result
        if not result.passed:
            refusal = StepRecord(status="refused", result=result.message, **dict(lineage))
            evaluation.step_records.record(step.name, refusal)
            if lineage.reviews == evaluation.reviews_digest:
                _withdraw_stored_run(evaluation)
        store_validation(evaluation.validations, step.name, name, result, about)
        if not result.passed:
            raise RefusalError(result.message)


def _withdraw_stored_run(evaluation: Evaluation) -> None:
    """Take off the site a run that was stored from the very inputs on which a check now fails."""
    audience_store = evaluation.audience_store
    if not evaluation.is_stored:
        return
    withdraw(audience_store, evaluation.run_id)
    if current_run_ids(audience_store).get(evaluation.as_of) == evaluation.run_id:
        (audience_store.scored / f"{evaluation.as_of}.json").unlink()


def _archive(evaluation: Evaluation, outcome: Run | Insufficient) -> Run | Insufficient:
    """Store the outcome for good. A run that is stored already is returned as it was."""
    stored = store_outcome(evaluation.audience_store, outcome, experiment=evaluation.experiment)
    if isinstance(stored, Insufficient):
        withdraw_uncovered_runs(evaluation)
    return stored


def _personas_step(evaluation: Evaluation) -> Step:
    is_production = evaluation.method.personas == "production"
    return steps.production_personas if is_production else steps.personas


def _steps_behind_a_run(evaluation: Evaluation) -> list[Step]:
    """`scores` and every step that leads to it."""
    return [step for step in steps_of(evaluation) if step is not steps.external_scores]


def _reusable_run(evaluation: Evaluation, to_make: Sequence[Step]) -> Run | None:
    """The stored run that these steps would only compute again, if there is one."""
    behind_the_run = _steps_behind_a_run(evaluation)
    if not all(step in to_make for step in behind_the_run):
        return None
    run = evaluation.stored_run()
    if run is None or is_uncovered(evaluation):
        return None
    if any(is_blocked(evaluation, step) for step in behind_the_run):
        return None  # A check has failed since the run was stored, so it has to be run again.
    return run


def _reuse(
    evaluation: Evaluation, run: Run, read_later: Sequence[Step], progress: Progress
) -> Iterator[StepResult]:
    """Make a stored run current again. It was stored only because all its checks had passed.

    A step is computed only if its result is `read_later`, and its working file is gone.
    """
    store_outcome(evaluation.audience_store, run, experiment=evaluation.experiment)
    message = f"It found no fault when this run was computed, {run.measured_at:%Y-%m-%d %H:%M} UTC."
    passed = CheckResult(passed=True, message=message)
    for step in _steps_behind_a_run(evaluation):
        if step in read_later and is_outdated(evaluation, step):
            yield from _run_step(evaluation, step, _make, progress)
            continue
        value = run if step is steps.scores else _fresh_result(evaluation, step)
        yield StepResult(step, value, {check.__name__: passed for check in step.checks}, run)


def _fresh_result(evaluation: Evaluation, step: Step) -> StepValue | None:
    """The step's working result, if it is readable and is from today's reviews and settings."""
    with contextlib.suppress(HindcastError):
        record = evaluation.step_records.trusted(step.name)[step.name]
        if record.reviews == evaluation.reviews_digest:
            value: StepValue = current_result(evaluation, step)
            return value
    return None
