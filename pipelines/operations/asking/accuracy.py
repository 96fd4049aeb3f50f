"""The measured accuracy that goes with an answer. That of another engine would say nothing."""

import dataclasses

from pipelines.evaluation.context import Evaluation
from pipelines.operations.asking.answer import FamilyAccuracy
from pipelines.publishing.breakdown import break_down
from pipelines.publishing.history import history_of
from pipelines.publishing.trust import WeakLabels, audience_trust
from pipelines.scoring.archive import load_run
from pipelines.scoring.unseen.archive import stored_unseen
from pipelines.scoring.unseen.conclusion import UnseenConclusion, conclude_unseen
from pipelines.scoring.unseen.scores import UnseenScores

NO_RECORD = "no track record for this kind of question"


def family_accuracy(
    evaluation: Evaluation, family: str | None, min_kappa: float
) -> tuple[FamilyAccuracy | None, str | None]:
    """The audience's score on a family of questions, or else the reason that it has none."""
    if family is None:
        return None, f"{NO_RECORD}, since a model's judgements of reviews are not measured"
    audience_store = evaluation.audience_store
    history = history_of(audience_store)
    same_method = [
        point
        for point in (*history.experiments, *history.points)
        if point.method_id == evaluation.method.digest
    ]
    if not same_method:
        reason = f"{NO_RECORD}, since no run has been scored with this engine and these settings"
        return None, reason
    newest = max(same_method, key=lambda point: (point.as_of, point.measured_at))
    run = load_run(audience_store, newest.run_id)
    weak_labels = WeakLabels.of([audience_trust(audience_store, run, min_kappa)])
    for figures in break_down([run], weak_labels).families:
        if figures.family == family:
            of_run = run.model_dump(include={"run_id", "as_of", "leakage_safe", "leakage_reason"})
            calibration = run.summary.calibration
            return FamilyAccuracy(**dict(figures), **of_run, calibration=calibration), None
    return None, f"{NO_RECORD}, since the newest run asked none like it"


def unseen_accuracy(evaluation: Evaluation) -> tuple[UnseenConclusion | None, str | None]:
    """The audience's record on new questions, or else the reason that it has none."""
    audience_store = evaluation.audience_store
    current = {point.run_id for point in history_of(audience_store).points}
    windows = [
        scores
        for scores in stored_unseen(audience_store)
        if scores.method_id == evaluation.method.digest
        and (scores.run_id in current or _is_up_to_date(scores, evaluation))
    ]
    conclusion = conclude_unseen(windows)
    if conclusion is None:
        return None, f"{NO_RECORD} until `hindcast backtest --unseen` is run with this engine"
    return conclusion, None


def _is_up_to_date(scores: UnseenScores, evaluation: Evaluation) -> bool:
    """Whether today's reviews would give these scores. A model's may have no run to show it."""
    same_date = dataclasses.replace(evaluation, as_of=scores.as_of, experiment=scores.experiment)
    return scores.run_id == same_date.run_id
