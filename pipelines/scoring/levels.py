"""Mean scores on a chosen set of questions, so that figures shown together are comparable."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from pipelines.scoring.question_scores import ScoredQuestion


class Level(NamedTuple):
    """Mean NDAM on the questions that the audience and the recent prior both answered."""

    audience: float
    recent_prior: float
    noise_limit: float


def both_answered(question: ScoredQuestion) -> bool:
    """Whether the audience and the recent prior both answered, so that they can be compared."""
    return question.ndam["audience"] is not None and question.ndam["recent_prior"] is not None


def level(questions: Sequence[ScoredQuestion]) -> Level:
    """Average one or more questions, each of which must pass `both_answered`."""
    return Level(
        audience=mean_over_families(questions, lambda each: each.ndam["audience"]),
        recent_prior=mean_over_families(questions, lambda each: each.ndam["recent_prior"]),
        noise_limit=mean_over_families(questions, lambda each: each.noise_limit),
    )


def mean_over_families(
    questions: Sequence[ScoredQuestion], score: Callable[[ScoredQuestion], float | None]
) -> float:
    """The mean over families of the mean over their questions. An unanswered question scores 0."""
    by_family = defaultdict(list)
    for question in questions:
        by_family[question.family].append(score(question) or 0)
    return fmean([fmean(scores) for scores in by_family.values()])


def shared_questions(*asked: Sequence[ScoredQuestion]) -> list[list[ScoredQuestion]]:
    """Cut each list down to the questions that all have, with the same id, wording and options."""

    def identity(question: ScoredQuestion) -> tuple[str, ...]:
        return question.id, question.text, *question.options

    shared = set.intersection(*({identity(each) for each in questions} for questions in asked))
    return [[each for each in questions if identity(each) in shared] for questions in asked]
