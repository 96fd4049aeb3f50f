"""Loading what a step's parameters name, and nothing else."""

from dataclasses import dataclass
from typing import Any

from pipelines.errors import RefusalError
from pipelines.evaluation import steps
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.results import load_result
from pipelines.evaluation.step import Step
from pipelines.evaluation.step_records import WHOLE_PARTITION, Lineage
from pipelines.evaluation.step_settings import SETTINGS
from pipelines.evaluation.uncovered import is_uncovered
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.archive import is_withdrawn
from pipelines.scoring.run import Run


@dataclass(frozen=True)
class StepInputs:
    values: dict[str, Any]
    """The value of each of the step's parameters."""
    lineage: Lineage

    @property
    def upstream_insufficient(self) -> Insufficient | None:
        """The outcome of an earlier step that found too few reviews, if one did."""
        return next((each for each in self.values.values() if isinstance(each, Insufficient)), None)


def load_inputs(evaluation: Evaluation, step: Step) -> StepInputs:
    """Load a step's inputs. Refuses results that failed a check or do not belong together."""
    producers = producers_of(evaluation, step)
    producers.pop("scores", None)
    records = evaluation.step_records.trusted(*producers.values())
    values = {
        name: load_result(evaluation.audience_store, records[producer], step.inputs[name])
        for name, producer in producers.items()
    }
    if "scores" in step.inputs:
        values["scores"] = _stored_outcome(evaluation)
    if "raw_reviews" in step.inputs:
        values["raw_reviews"] = evaluation.reviews
        reviews_digest = evaluation.reviews_digest
    else:
        # The results were made from the same reviews, which may be older than today's.
        (reviews_digest,) = {record.reviews for record in records.values()}
    for name in step.parameters:
        if name == "reviews_digest":
            values[name] = reviews_digest
        elif name in SETTINGS:
            values[name] = SETTINGS[name](evaluation)
    lineage = Lineage(
        method=evaluation.method.digest,
        reviews=reviews_digest,
        inputs={producer: record.result for producer, record in records.items()},
    )
    return StepInputs(values, lineage)


def current_result(evaluation: Evaluation, step: Step) -> Any:
    """The result that a step last made for this evaluation, or its `Insufficient`."""
    record = evaluation.step_records.trusted(step.name)[step.name]
    return load_result(evaluation.audience_store, record, step.result_type)


def producers_of(evaluation: Evaluation, step: Step) -> dict[str, str]:
    """The step that supplies each of a step's inputs, apart from the stored reviews."""
    producers = {name: name for name in step.inputs if name != "raw_reviews"}
    if "personas" in producers and evaluation.method.personas == "production":
        producers["personas"] = steps.production_personas.name
    return producers


def _stored_outcome(evaluation: Evaluation) -> Run | Insufficient:
    """The value of `scores`. It comes from the archive, since a run outlives its working files."""
    run = evaluation.stored_run()
    has_left_the_report = is_withdrawn(evaluation.audience_store, evaluation.run_id)
    if run and not has_left_the_report and not is_uncovered(evaluation):
        return run
    outcome = current_result(evaluation, steps.scores)
    if isinstance(outcome, Insufficient):
        return outcome
    raise RefusalError(
        f"scores was made from earlier reviews, or has been withdrawn; {WHOLE_PARTITION}"
    )
