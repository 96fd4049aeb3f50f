"""Withdrawing stored runs whose test window has a long gap with next to no reviews.

The steps refuse such a window, but a released version scored it, so a home may hold such runs.
"""

from pipelines.evaluation.context import Evaluation
from pipelines.reviews.coverage import find_gap
from pipelines.scoring.archive import CurrentRun, load_run, withdraw
from pipelines.store.files import read_document


def is_uncovered(evaluation: Evaluation) -> bool:
    """Whether the evaluation's test window would be refused for a gap in its reviews."""
    if evaluation.frame:
        return False  # A frame's window was judged when it was frozen.
    return find_gap(evaluation.corpus.versions, evaluation.windows) is not None


def shows_uncovered_run(evaluation: Evaluation, run_id: str) -> bool:
    """Whether a run of this date, perhaps from earlier reviews or settings, has such a gap."""
    if run_id == evaluation.run_id:
        return is_uncovered(evaluation)
    run = load_run(evaluation.audience_store, run_id)
    scope = evaluation.method.model_dump(mode="json").get("scope")
    if run.method.get("scope") != scope:
        return False  # The run is about other reviewers, whose reviews this corpus does not hold.
    return find_gap(evaluation.corpus.versions, run.holdout) is not None


def withdraw_uncovered_runs(evaluation: Evaluation) -> None:
    """Take this date's uncovered runs off the site. Their files are kept."""
    audience_store = evaluation.audience_store
    if evaluation.is_stored and is_uncovered(evaluation):
        withdraw(audience_store, evaluation.run_id)
    pointer = audience_store.scored / f"{evaluation.as_of}.json"
    if evaluation.experiment or not pointer.exists():
        return
    current_id = read_document(pointer, CurrentRun).run_id
    if shows_uncovered_run(evaluation, current_id):
        withdraw(audience_store, current_id)
        pointer.unlink()
