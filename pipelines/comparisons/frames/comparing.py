"""Two runs side by side. They may be ranked only if they were measured on the same thing."""

import numpy as np

from pipelines.errors import RefusalError
from pipelines.scoring.intervals import Interval
from pipelines.scoring.run import SEED, Run
from pipelines.scoring.summary import summarise
from pipelines.scoring.verdicts import Verdict
from pipelines.store.files import Document


class ScoreDifference(Document):
    """One run's end-to-end NDAM less another's. Both face the same draws of weeks."""

    difference: float
    interval: Interval | None
    verdict: Verdict | None


def frame_of(run: Run) -> str:
    return run.slice.name or run.frame


def unlike(one: Run, other: Run) -> str | None:
    """What keeps them from being ranked, or None."""
    ids = [run.slice.frame_id for run in (one, other)]
    if one.frame != other.frame or ids[0] != ids[1]:
        names = sorted([frame_of(one), frame_of(other)])
        if names[0] == names[1]:
            return f"two states of {names[0]}, as in two homes or either side of an erasure"
        return f"different frames, {names[0]} and {names[1]}"
    if one.audience != other.audience:
        return f"different audiences, {one.audience} and {other.audience}"
    if one.holdout != other.holdout or one.slice.reviews_id != other.slice.reviews_id:
        return "different reviews"
    return "different questions or real answers" if _asked(one) != _asked(other) else None


def _asked(run: Run) -> tuple[object, ...]:
    topics = [[(topic.name, topic.rule) for topic in kind] for kind in (run.themes, run.features)]
    return topics, [
        (question.id, question.options, question.weekly_counts) for question in run.questions
    ]


def require_alike(one: Run, other: Run) -> None:
    if reason := unlike(one, other):
        raise RefusalError(
            f"{one.run_id} and {other.run_id} were measured on {reason}, so they cannot be ranked; score both "
            "methods on one frozen frame."
        )


def gap(one: Run, other: Run) -> ScoreDifference:
    """An unanswered question scores 0 here, or abstaining on the hard ones would win."""
    require_alike(one, other)
    pairs = []
    for ours, theirs in zip(one.questions, other.questions, strict=True):
        both = {"audience": ours, "other": theirs}
        figures = {
            figure: {name: getattr(each, figure)["audience"] or 0.0 for name, each in both.items()}
            for figure in ("ndam", "one_minus_mae")
        }
        answers = {name: each.answers["audience"] for name, each in both.items()}
        pairs.append(ours.model_copy(update=figures | {"answers": answers, "expected": None}))
    found = summarise(pairs, one.holdout.test_days, np.random.default_rng(SEED)).versus["other"]
    return ScoreDifference.model_validate(found, from_attributes=True)
