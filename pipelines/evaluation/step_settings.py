"""What a step may take besides other assets.

`frozen_real_answers` and `run_labels` come from the hidden reviews, so a step may take them only if
it has an edge from `heldout_reviews` or `real_answers`. The other values hold no reviews.
"""

from collections.abc import Callable
from typing import TypedDict

from pipelines.evaluation.context import Evaluation
from pipelines.method.answerers.outside import Submission
from pipelines.method.labels.codebook import Codebook
from pipelines.scoring.frame import Frame
from pipelines.scoring.real_answers import RealAnswers
from pipelines.scoring.run import Occasion, Run
from pipelines.store.files import read_document, verified


class RunLabels(TypedDict):
    """What a stored run says about where it came from."""

    audience: str
    experiment: bool
    simulated: bool
    occasion: Occasion
    frame: Frame | None
    by_time: Run | None
    """For a random split, the run on the split by time that it is compared with."""


def _frozen_codebook(evaluation: Evaluation) -> Codebook | None:
    """The themes and features that a frame or a trial fixes, or else None."""
    if evaluation.fixed:
        return evaluation.fixed.codebook
    return evaluation.frame.codebook(evaluation.audience) if evaluation.frame else None


def _frozen_real_answers(evaluation: Evaluation) -> RealAnswers | None:
    """The real answers that a frame fixes, or None outside a frame."""
    return evaluation.frame.real_answers(evaluation.audience) if evaluation.frame else None


def _submission(evaluation: Evaluation) -> Submission | None:
    """The answers of an outside audience, or None if one of Hindcast's own engines answers."""
    outside = evaluation.method.outside
    if outside is None:
        return None
    return read_document(verified(evaluation.audience_store.outside / outside.answers), Submission)


def _run_labels(evaluation: Evaluation) -> RunLabels:
    by_time = evaluation.by_time
    return RunLabels(
        audience=evaluation.audience,
        experiment=evaluation.experiment,
        simulated=evaluation.store.manifest.simulated,
        occasion=evaluation.occasion,
        frame=evaluation.frame,
        by_time=by_time.stored_run() if by_time else None,
    )


FROM_HIDDEN_REVIEWS = {"frozen_real_answers", "run_labels"}

SETTINGS: dict[str, Callable[[Evaluation], object]] = {
    "method": lambda evaluation: evaluation.method,
    "windows": lambda evaluation: evaluation.windows,
    "surveys": lambda evaluation: evaluation.surveys,
    "connect_model": lambda evaluation: evaluation.caller,
    "is_frozen": lambda evaluation: evaluation.frame is not None,
    "frozen_codebook": _frozen_codebook,
    "frozen_real_answers": _frozen_real_answers,
    "fixed_questions": lambda evaluation: evaluation.fixed and evaluation.fixed.questionnaire,
    "withheld_themes": lambda evaluation: evaluation.fixed.withheld if evaluation.fixed else (),
    "submission": _submission,
    "run_labels": _run_labels,
}
"""For each parameter's name, the function that gives its value."""
