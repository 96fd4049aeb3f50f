"""Finding the earlier steps whose stored results a run of later steps must not read."""

from collections.abc import Sequence

from pipelines.errors import InputError
from pipelines.evaluation import steps
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.inputs import current_result, producers_of
from pipelines.evaluation.step import Step
from pipelines.evaluation.step_records import StepRecord


def upstream_steps(evaluation: Evaluation, selected: Sequence[Step]) -> list[Step]:
    """The steps that are not selected, but whose results the selected ones are made from."""
    selected_names = {step.name for step in selected}
    needed = set(selected_names)
    upstream = []
    for step in reversed(steps.STEPS):
        if step.name not in needed:
            continue
        if step.name not in selected_names:
            if step is steps.scores and evaluation.is_stored:
                continue  # A stored run is read from the archive, and needs no working file.
            upstream.append(step)
        needed.update(producers_of(evaluation, step).values())
    return upstream[::-1]


def is_outdated(evaluation: Evaluation, step: Step) -> bool:
    """Whether a step has been run for this date, but must be run again before its result is read.

    A step that failed its check on today's inputs is not outdated. It goes on blocking.
    """
    record = evaluation.step_records.entry(step.name)
    if record is None:
        # A stored run or a shortage shows that every step behind it has been run.
        outcome = evaluation.step_records.entry(steps.scores.name)
        return evaluation.is_stored or (outcome is not None and outcome.status == "insufficient")
    if not _has_todays_inputs(evaluation, record):
        return True
    if record.status == "refused":
        return False
    try:
        current_result(evaluation, step)
    except InputError:
        return True  # The working file is missing or damaged.
    return False


def has_stored_results(evaluation: Evaluation, checked: Sequence[Step]) -> bool:
    """Whether these steps, and all that they read, have up-to-date results in the store."""
    for step in (*upstream_steps(evaluation, checked), *checked):
        record = evaluation.step_records.entry(step.name)
        if record is None or record.status != "done" or is_outdated(evaluation, step):
            return False
    return True


def is_blocked(evaluation: Evaluation, step: Step) -> bool:
    """Whether a step has failed its check on today's reviews and settings."""
    record = evaluation.step_records.entry(step.name)
    if record is None or record.status != "refused":
        return False
    return _has_todays_inputs(evaluation, record)


def _has_todays_inputs(evaluation: Evaluation, record: StepRecord) -> bool:
    if (record.method, record.reviews) != (evaluation.method.digest, evaluation.reviews_digest):
        return False
    for parent, result in record.inputs.items():
        parents_record = evaluation.step_records.entry(parent)
        if parents_record is None or parents_record.result != result:
            return False
    return True
