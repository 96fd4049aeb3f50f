"""Taking one evaluation through its steps."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pipelines.errors import HindcastError, RefusalError
from pipelines.evaluation.checks.suite import CheckResult
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.step_definition import Metadata, Step
from pipelines.evaluation.steps import (
    SCORING,
    external_scores,
    personas,
    production_personas,
    questions,
    scores,
    themes,
    training_reviews,
)
from pipelines.evaluation.uncovered import is_uncovered
from pipelines.method.answerers.personas import Personas
from pipelines.method.labels.codebook import Codebook
from pipelines.method.questions.family import Questionnaire
from pipelines.reviews.training import TrainingReviews
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.archive import store_outcome
from pipelines.scoring.run import Run

Progress = Callable[[str], None]


@dataclass
class StepResult:
    step: Step
    metadata: Metadata | None = None
    """Null where the step made nothing."""
    findings: dict[str, CheckResult] = field(default_factory=dict)


class Preparation(NamedTuple):
    """All that an answerer is given."""

    questionnaire: Questionnaire
    personas: Personas
    codebook: Codebook
    training: TrainingReviews


def steps_of(evaluation: Evaluation) -> list[Step]:
    """Those that its run needs."""
    production = evaluation.method.personas == "production"
    return [production_personas if production and step is personas else step for step in SCORING]


def run_steps(
    evaluation: Evaluation, making: Sequence[Step], checking: Sequence[Step], progress: Progress
) -> Iterator[StepResult]:
    """Make some steps' results, and check others' as they are. A refusal is raised after its findings are given."""
    with evaluation.locked():
        needed = [step for step in steps_of(evaluation) if step is not external_scores]
        run = evaluation.stored_run() if all(step in making for step in needed) else None
        if run and is_uncovered(
            evaluation
        ):  # An earlier release stored it, and the steps now refuse it.
            run = None
        others = [step for step in making if step not in needed]
        if run and (
            production_personas not in others or _described(evaluation, scores)
        ):  # It reads working files.
            yield from _reuse(evaluation, run, needed)
            making = others
        for step in (*making, *checking):
            progress(step.progress)
            taken = StepResult(step)
            try:
                if step in making:
                    taken.metadata = step.run(evaluation, taken.findings)
                else:
                    step.recheck(evaluation, taken.findings)
            except HindcastError:
                yield taken
                raise
            yield taken


def prepare(evaluation: Evaluation, progress: Progress) -> Preparation:
    """Take an experiment as far as its questions, with the checks on the way, and ask nobody."""
    steps = steps_of(evaluation)
    steps = steps[: steps.index(questions) + 1]
    for _ in run_steps(evaluation, steps, [], progress):
        pass
    if isinstance(asked := questions.current(evaluation), Insufficient):
        raise RefusalError(asked.reason)
    built = production_personas if production_personas in steps else personas
    return Preparation(
        asked,
        built.current(evaluation),
        themes.current(evaluation),
        training_reviews.current(evaluation),
    )


def _reuse(evaluation: Evaluation, run: Run, steps: Sequence[Step]) -> Iterator[StepResult]:
    """A run is stored only if every check before it passed."""
    store_outcome(evaluation.audience_store, run, experiment=evaluation.experiment)
    when = f"{run.measured_at:%Y-%m-%d %H:%M} UTC"
    passed = CheckResult(passed=True, message=f"It passed when this run was computed, at {when}.")
    for step in steps:
        metadata = (
            step.summarise(evaluation, run) if step is scores else _described(evaluation, step)
        )
        findings = {check.__name__: passed for check in step.checks}
        yield StepResult(
            step, metadata | {"reused": f"Run {run.run_id} is stored, from {when}."}, findings
        )


def _described(evaluation: Evaluation, step: Step) -> Metadata:
    """The step's working result, if that is still one made from these reviews and settings."""
    with contextlib.suppress(HindcastError):
        if (
            evaluation.step_records.trusted(step.name)[step.name].reviews
            == evaluation.reviews_digest
        ):
            return step.summarise(evaluation, step.current(evaluation))
    return {}
