"""Scoring one question."""

from typing import Self

import numpy as np
from pydantic import Field

from pipelines.config.settings import FamilyName
from pipelines.method.answerers.answers import Answer, TrainingCounts
from pipelines.method.answerers.forecast.expected_error import Expected
from pipelines.scoring.metrics import ndam, one_minus_mae
from pipelines.scoring.real_answers import RealAnswer
from pipelines.scoring.references import human_ceiling, noise_limit
from pipelines.store.files import Document

_ROUNDING = 1e-3
"""A copy of an answer is still that answer after it has been saved to a few decimals."""


class ScoredQuestion(Document):
    """Each mapping has a key for every answerer, with null where it abstained; `abstentions` says why."""

    id: str
    family: FamilyName
    text: str
    options: list[str]
    n: int
    real: list[float]
    weekly_counts: list[list[int]]
    ceiling: float
    noise_limit: float
    answers: dict[str, list[float] | None]
    ndam: dict[str, float | None]
    one_minus_mae: dict[str, float | None]
    abstentions: dict[str, str]
    abstained_weight: dict[str, float] = Field(default_factory=dict)
    """The share of an answerer's personas or respondents, by weight, that abstained. Left out where none did."""
    training_counts: TrainingCounts
    expected: Expected | None = None
    """What the audience expected of its own answer, from training alone."""
    no_expected_reason: str | None = None

    @property
    def counts(self) -> list[int]:
        return [sum(option) for option in zip(*self.weekly_counts, strict=True)]

    def coverage(self, answerer: str) -> float:
        """The share of the answerer's weight that its answer speaks for, or 0 if it has no answer."""
        if self.ndam[answerer] is None:
            return 0.0
        return 1 - self.abstained_weight.get(answerer, 0.0)

    def same_answer(self, one: str, other: str) -> bool:
        """Whether two answerers gave the same shares, but for floating-point error, or both abstained."""
        ours, theirs = self.answers[one], self.answers[other]
        if ours is None or theirs is None:
            return ours is theirs
        return all(abs(a - b) <= _ROUNDING for a, b in zip(ours, theirs, strict=True))

    def expecting(self, expected: Expected | None, reason: str | None) -> Self:
        return self.model_copy(
            update={"expected": expected, "no_expected_reason": None if expected else reason}
        )


def score_question(
    truth: RealAnswer, answers: dict[str, Answer], training_counts: TrainingCounts
) -> ScoredQuestion:
    counts, question = truth.counts, truth.question
    real = counts / counts.sum()
    said = {name: np.array(answer.shares) for name, answer in answers.items() if answer.shares}
    return ScoredQuestion(
        id=question.id,
        family=question.family,
        text=question.text,
        options=list(question.options),
        n=int(counts.sum()),
        real=real.tolist(),
        weekly_counts=truth.weekly_counts,
        ceiling=human_ceiling(counts),
        noise_limit=noise_limit(counts),
        answers={name: answer.shares for name, answer in answers.items()},
        ndam={name: float(ndam(said[name], real)) if name in said else None for name in answers},
        one_minus_mae={
            name: float(one_minus_mae(said[name], real)) if name in said else None
            for name in answers
        },
        abstentions={
            name: answer.abstention for name, answer in answers.items() if answer.abstention
        },
        abstained_weight={
            name: each.abstained_weight for name, each in answers.items() if each.abstained_weight
        },
        training_counts=training_counts,
    )
