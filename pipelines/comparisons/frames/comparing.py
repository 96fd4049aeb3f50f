"""Comparing two runs, which is allowed only if they share their reviews and questions."""

import numpy as np

from pipelines.errors import RefusalError
from pipelines.scoring.intervals import Interval
from pipelines.scoring.question_scores import ScoredQuestion
from pipelines.scoring.run import SEED, Run
from pipelines.scoring.summary import summarise
from pipelines.scoring.verdicts import Verdict
from pipelines.store.files import Document


class ScoreDifference(Document):
    """One run's end-to-end NDAM less another's. Both face the same draws of weeks."""

    difference: float
    interval: Interval | None
    verdict: Verdict | None


def frame_name(run: Run) -> str:
    return run.slice.name or run.frame


def why_not_comparable(one: Run, other: Run) -> str | None:
    """How two runs' data differ, in words that follow "measured on". None if they do not."""
    if one.frame != other.frame or one.slice.frame_id != other.slice.frame_id:
        first, second = sorted([frame_name(one), frame_name(other)])
        if first == second:
            return f"two states of {first}, as in two homes or either side of an erasure"
        return f"different frames, {first} and {second}"
    if one.audience != other.audience:
        return f"different audiences, {one.audience} and {other.audience}"
    if one.holdout != other.holdout or one.slice.reviews_id != other.slice.reviews_id:
        return "different reviews"
    if _questions_and_answers(one) != _questions_and_answers(other):
        return "different questions or real answers"
    return None


def require_comparable(one: Run, other: Run) -> None:
    reason = why_not_comparable(one, other)
    if reason:
        raise RefusalError(
            f"{one.run_id} and {other.run_id} were measured on {reason}, so they cannot be ranked; "
            "score both methods on one frozen frame."
        )


def paired_difference(one: Run, other: Run) -> ScoreDifference:
    """The first run's NDAM minus the second's, with its interval and verdict.

    An unanswered question scores 0 here, or abstaining on the hard ones would win.
    """
    require_comparable(one, other)
    questions = [_pair(*both) for both in zip(one.questions, other.questions, strict=True)]
    summary = summarise(questions, one.holdout.test_days, np.random.default_rng(SEED))
    return ScoreDifference.model_validate(summary.versus["other"], from_attributes=True)


def _pair(ours: ScoredQuestion, theirs: ScoredQuestion) -> ScoredQuestion:
    """One question with two answerers: our audience, and theirs as a baseline called "other"."""
    both = {"audience": ours, "other": theirs}
    return ours.model_copy(
        update={
            "ndam": {name: each.ndam["audience"] or 0.0 for name, each in both.items()},
            "one_minus_mae": {
                name: each.one_minus_mae["audience"] or 0.0 for name, each in both.items()
            },
            "answers": {name: each.answers["audience"] for name, each in both.items()},
            "expected": None,
        }
    )


def _questions_and_answers(run: Run) -> tuple[object, ...]:
    themes = [(topic.name, topic.rule) for topic in run.themes]
    features = [(topic.name, topic.rule) for topic in run.features]
    questions = [(each.id, each.options, each.weekly_counts) for each in run.questions]
    return themes, features, questions
