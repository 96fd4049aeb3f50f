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
    """One question with its real answer, and every answerer's answer and score.

    `answers`, `ndam` and `one_minus_mae` have a key for every answerer. The value is null where the
    answerer abstained, and `abstentions` says why.
    """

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
    """The weighted share of an answerer's personas or respondents that abstained, if any did."""
    training_counts: TrainingCounts
    expected: Expected | None = None
    """The error that the audience expected of its own answer, from training alone."""
    no_expected_reason: str | None = None

    @property
    def counts(self) -> list[int]:
        """How many held-out reviews chose each option."""
        return [sum(option) for option in zip(*self.weekly_counts, strict=True)]

    def coverage(self, answerer: str) -> float:
        """The share of the answerer's weight that answered, or 0 if it has no answer."""
        if self.ndam[answerer] is None:
            return 0.0
        return 1 - self.abstained_weight.get(answerer, 0.0)

    def same_answer(self, one: str, other: str) -> bool:
        """Whether two answerers gave the same shares, apart from rounding, or both abstained."""
        ours, theirs = self.answers[one], self.answers[other]
        if ours is None or theirs is None:
            return ours is theirs
        return all(abs(a - b) <= _ROUNDING for a, b in zip(ours, theirs, strict=True))

    def with_expected(self, expected: Expected | None, reason: str | None) -> Self:
        """A copy with the audience's expected error, or else the reason that there is none."""
        return self.model_copy(
            update={"expected": expected, "no_expected_reason": None if expected else reason}
        )


def score_question(
    truth: RealAnswer, answers: dict[str, Answer], training_counts: TrainingCounts
) -> ScoredQuestion:
    """Score each answerer's answer against the real one."""
    counts, question = truth.counts, truth.question
    real = counts / counts.sum()
    ndams: dict[str, float | None] = dict.fromkeys(answers)
    one_minus_maes: dict[str, float | None] = dict.fromkeys(answers)
    for name, answer in answers.items():
        if answer.shares:
            shares = np.array(answer.shares)
            ndams[name] = float(ndam(shares, real))
            one_minus_maes[name] = float(one_minus_mae(shares, real))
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
        ndam=ndams,
        one_minus_mae=one_minus_maes,
        abstentions={
            name: answer.abstention for name, answer in answers.items() if answer.abstention
        },
        abstained_weight={
            name: each.abstained_weight for name, each in answers.items() if each.abstained_weight
        },
        training_counts=training_counts,
    )
