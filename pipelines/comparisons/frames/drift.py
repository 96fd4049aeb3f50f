"""How the real answers and the topics changed between two live runs of one audience."""

import datetime as dt

import numpy as np

from pipelines.scoring.leakage import Leakage
from pipelines.scoring.levels import Level, both_answered, level
from pipelines.scoring.metrics import family_mean, ndam
from pipelines.scoring.question_scores import ScoredQuestion
from pipelines.scoring.run import Run
from pipelines.scoring.slices import PlatformCount
from pipelines.store.files import Document

_SHIFTS_SHOWN = 5


class DriftSide(Leakage):
    """The figures of the earlier or the later run."""

    run_id: str
    as_of: dt.date
    train_reviews: int
    test_reviews: int
    platforms: list[PlatformCount]
    questions: int
    ndam: float
    recent_prior: float
    noise_limit: float
    """Like `ndam` and `recent_prior`, this is on the run's own questions, so is not comparable."""
    compared: Level | None
    """The same three figures on the drift's `compared_questions`, which are comparable."""


class Shift(Document):
    """How the real answers to one question changed."""

    id: str
    text: str
    options: list[str]
    before: list[float]
    after: list[float]
    shift: float
    """The share of the real answers that moved: ½ Σ |after − before|."""


class Drift(Document):
    before: DriftSide
    after: DriftSide
    same_method: bool
    shared_days: int
    """The days that are in both test windows. Shared reviews make a shift smaller."""
    topics_gained: list[str]
    topics_lost: list[str]
    shared_questions: int
    compared_questions: int
    """How many shared questions the audience and the recent prior answered in both runs."""
    mean_shift: float | None
    """The mean over families of the shared questions' shifts. It includes sampling noise."""
    biggest_shifts: list[Shift]


def measure_drift(before: Run, after: Run) -> Drift:
    """Compare the real answers of two runs on the questions that they share."""
    old_topics, new_topics = _topic_rules(before), _topic_rules(after)
    pairs = _shared_questions(before, after)
    compared = [(old, new) for old, new in pairs if both_answered(old) and both_answered(new)]
    shifts = [_shift(old, new) for old, new in pairs]
    mean_shift = None
    if pairs:
        families = np.array([old.family for old, _ in pairs])
        mean_shift = float(family_mean(np.array([each.shift for each in shifts]), families))
    moved = [each for each in shifts if each.shift > 1e-9]
    return Drift(
        before=_side(before, [old for old, _ in compared]),
        after=_side(after, [new for _, new in compared]),
        same_method=before.method_id == after.method_id,
        shared_days=_shared_days(before, after),
        topics_gained=sorted(name for name, _ in new_topics.items() - old_topics.items()),
        topics_lost=sorted(name for name, _ in old_topics.items() - new_topics.items()),
        shared_questions=len(pairs),
        compared_questions=len(compared),
        mean_shift=mean_shift,
        biggest_shifts=sorted(moved, key=lambda each: -each.shift)[:_SHIFTS_SHOWN],
    )


def _shared_questions(before: Run, after: Run) -> list[tuple[ScoredQuestion, ScoredQuestion]]:
    """Pair the questions that have the same id and options, and whose topics have not changed."""
    old_rules, new_rules = _topic_rules(before), _topic_rules(after)
    changed_topics = {
        name.partition(":")[2]
        for name in old_rules.keys() & new_rules.keys()
        if old_rules[name] != new_rules[name]
    }
    old_questions = {question.id: question for question in before.questions}
    pairs = []
    for new in after.questions:
        old = old_questions.get(new.id)
        topics = new.id.split(":")[1:]
        if old and old.options == new.options and changed_topics.isdisjoint(topics):
            pairs.append((old, new))
    return pairs


def _shift(old: ScoredQuestion, new: ScoredQuestion) -> Shift:
    overlap = float(ndam(np.array(old.real), np.array(new.real)))
    return Shift(**dict(new), before=old.real, after=new.real, shift=max(0.0, 1 - overlap))


def _shared_days(before: Run, after: Run) -> int:
    first = max(before.holdout.test_start, after.holdout.test_start)
    last = min(before.holdout.test_end, after.holdout.test_end)
    return max(0, (last - first).days + 1)


def _topic_rules(run: Run) -> dict[str, str]:
    """Each topic's rule, under a name such as "theme:pricing"."""
    themes = {f"theme:{topic.name}": topic.rule for topic in run.themes}
    features = {f"feature:{topic.name}": topic.rule for topic in run.features}
    return themes | features


def _side(run: Run, compared: list[ScoredQuestion]) -> DriftSide:
    return DriftSide(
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
