"""How the corpus drifted between two live runs."""

import datetime as dt

import numpy as np

from pipelines.scoring.leakage import Leakage
from pipelines.scoring.levels import Level, both_answered, level
from pipelines.scoring.metrics import family_mean, ndam
from pipelines.scoring.question_scores import ScoredQuestion
from pipelines.scoring.run import Run
from pipelines.scoring.slices import PlatformCount
from pipelines.store.files import Document

_SHOWN = 5


class Side(Leakage):
    run_id: str
    as_of: dt.date
    train_reviews: int
    test_reviews: int
    platforms: list[PlatformCount]
    questions: int
    ndam: float
    recent_prior: float
    noise_limit: float
    """This and the two before it are on the run's own questions, so they cannot be set against the other run's."""
    compared: Level | None
    """The three on the drift's `compared_questions`."""


class Shift(Document):
    id: str
    text: str
    options: list[str]
    before: list[float]
    after: list[float]
    shift: float
    """The share of the real answers that moved: ½ Σ |after − before|."""


class Drift(Document):
    before: Side
    after: Side
    same_method: bool
    shared_days: int
    """Of the two test windows. Shared reviews make a shift smaller."""
    topics_gained: list[str]
    topics_lost: list[str]
    shared_questions: int
    compared_questions: int
    """Those of the shared questions that the audience and the recent prior answered in both runs."""
    mean_shift: float | None
    """Over families, on the shared questions. Sampling noise is part of it."""
    biggest_shifts: list[Shift]


def drift(before: Run, after: Run) -> Drift:
    """A question is shared only if its topics have the same patterns."""
    old, new = _topics(before), _topics(after)
    changed = {name.partition(":")[2] for name in old.keys() & new.keys() if old[name] != new[name]}
    earlier = {question.id: question for question in before.questions}
    pairs = [
        (earlier[each.id], each)
        for each in after.questions
        if each.id in earlier
        and each.options == earlier[each.id].options
        and not changed & set(each.id.split(":")[1:])
    ]
    shifts = [
        Shift(
            **dict(b),
            before=a.real,
            after=b.real,
            shift=max(0.0, 1 - float(ndam(np.array(a.real), np.array(b.real)))),
        )
        for a, b in pairs
    ]
    families, windows = (
        np.array([each.family for each, _ in pairs]),
        (before.holdout, after.holdout),
    )
    compared = [(a, b) for a, b in pairs if both_answered(a) and both_answered(b)]
    return Drift(
        before=_side(before, [question for question, _ in compared]),
        after=_side(after, [question for _, question in compared]),
        same_method=before.method_id == after.method_id,
        shared_days=max(
            0, (min(w.test_end for w in windows) - max(w.test_start for w in windows)).days + 1
        ),
        topics_gained=sorted(name for name in new if old.get(name) != new[name]),
        topics_lost=sorted(name for name in old if new.get(name) != old[name]),
        shared_questions=len(pairs),
        compared_questions=len(compared),
        mean_shift=float(family_mean(np.array([each.shift for each in shifts]), families))
        if pairs
        else None,
        biggest_shifts=sorted(
            (each for each in shifts if each.shift > 1e-9), key=lambda each: -each.shift
        )[:_SHOWN],
    )


def _topics(run: Run) -> dict[str, str]:
    kinds = {"theme": run.themes, "feature": run.features}
    return {
        f"{kind}:{topic.name}": topic.rule for kind, topics in kinds.items() for topic in topics
    }


def _side(run: Run, compared: list[ScoredQuestion]) -> Side:
    return Side(
        leakage_safe=run.leakage_safe,
        leakage_reason=run.leakage_reason,
        run_id=run.run_id,
        as_of=run.as_of,
        train_reviews=run.holdout.train_reviews,
        test_reviews=run.holdout.test_reviews,
        platforms=run.slice.platforms,
        questions=run.summary.questions,
        ndam=run.summary.ndam["audience"],
        recent_prior=run.summary.ndam["recent_prior"],
        noise_limit=run.summary.noise_limit,
        compared=level(compared) if compared else None,
    )
