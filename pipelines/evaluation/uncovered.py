"""Stored runs whose test window is not covered by reviews. An earlier release scored such windows."""

from pipelines.evaluation.context import Evaluation
from pipelines.reviews.coverage import find_gap
from pipelines.scoring.archive import CurrentRun, load_run, withdraw
from pipelines.store.files import read_document


def is_uncovered(evaluation: Evaluation) -> bool:
    """Whether its window would be refused. A frame's never is, since it was judged when it was frozen."""
    return (
        not evaluation.frame
        and find_gap(evaluation.corpus.versions, evaluation.windows) is not None
    )


def shows_uncovered_run(evaluation: Evaluation, run_id: str) -> bool:
    """Whether a run of the evaluation's date, perhaps from earlier reviews or settings, has an uncovered window."""
    if run_id == evaluation.run_id:
        return is_uncovered(evaluation)
    run = load_run(evaluation.audience_store, run_id)
    same_reviewers = run.method.get("scope") == evaluation.method.model_dump(mode="json").get(
        "scope"
    )
    return same_reviewers and find_gap(evaluation.corpus.versions, run.holdout) is not None


def withdraw_uncovered_runs(evaluation: Evaluation) -> None:
    """Take them off the site, and leave the date without a current run. The runs themselves are kept."""
    audience_store = evaluation.audience_store
    if evaluation.is_stored and is_uncovered(evaluation):
        withdraw(audience_store, evaluation.run_id)
    pointer = audience_store.scored / f"{evaluation.as_of}.json"
    if evaluation.experiment or not pointer.exists():
        return
    current = read_document(pointer, CurrentRun).run_id
    if shows_uncovered_run(evaluation, current):
        withdraw(audience_store, current)
        pointer.unlink()
