"""Taking one evaluation through its steps."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from pipelines.assets.evaluation import SCORING, personas, production_personas, scores
from pipelines.assets.step import Metadata, Step
from pipelines.checks.suite import Finding
from pipelines.errors import HindcastError
from pipelines.scoring.archive import keep
from pipelines.scoring.evaluation import Evaluation
from pipelines.scoring.run import Run

Progress = Callable[[str], None]


@dataclass
class Taken:
    step: Step
    metadata: Metadata | None = None
    """Null where the step made nothing."""
    findings: dict[str, Finding] = field(default_factory=dict)


def steps_of(evaluation: Evaluation) -> list[Step]:
    """Those that its run needs."""
    production = evaluation.method.personas == "production"
    return [production_personas if production and step is personas else step for step in SCORING]


def take_steps(
    evaluation: Evaluation, making: Sequence[Step], checking: Sequence[Step], progress: Progress
) -> Iterator[Taken]:
    """Make some steps' results, and check others' as they are. A refusal is raised after its findings are given."""
    with evaluation.locked():
        needed = steps_of(evaluation)
        run = evaluation.stored_run() if all(step in making for step in needed) else None
        others = [step for step in making if step not in needed]
        if run and (not others or _described(evaluation, scores)):  # The others read the working files.
            yield from _reuse(evaluation, run)
            making = others
        for step in (*making, *checking):
            progress(step.progress)
            taken = Taken(step)
            try:
                if step in making:
                    taken.metadata = step.run(evaluation, taken.findings)
                else:
                    step.recheck(evaluation, taken.findings)
            except HindcastError:
                yield taken
                raise
            yield taken


def _reuse(evaluation: Evaluation, run: Run) -> Iterator[Taken]:
    """A run is stored only if every check before it passed."""
    keep(evaluation.shelf, run, experiment=evaluation.experiment)
    when = f"{run.measured_at:%Y-%m-%d %H:%M} UTC"
    passed = Finding(passed=True, message=f"It passed when this run was computed, at {when}.")
    for step in steps_of(evaluation):
        metadata = step.summarise(evaluation, run) if step is scores else _described(evaluation, step)
        findings = {check.__name__: passed for check in step.checks}
        yield Taken(step, metadata | {"reused": f"Run {run.run_id} is stored, from {when}."}, findings)


def _described(evaluation: Evaluation, step: Step) -> Metadata:
    """The step's working result, if that is still one made from these reviews and settings."""
    with contextlib.suppress(HindcastError):
        if evaluation.ledger.trusted(step.name)[step.name].reviews == evaluation.reviews_digest:
            return step.summarise(evaluation, step.current(evaluation))
    return {}
