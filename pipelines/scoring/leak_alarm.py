"""Answers that are closer to the real ones than sampling noise allows."""

import math
from collections.abc import Sequence
from typing import Literal

from pipelines.scoring.question_scores import ScoredQuestion
from pipelines.store.files import Document

REFUSE_BELOW = 0.3
WARN_BELOW = 0.5
LEAST_QUESTIONS = 10


class LeakAlarm(Document):
    status: Literal["clear", "warning", "refused", "not testable"]
    ratio: float | None
    questions: int
    """How many answered questions have any noise."""


def near_copies(questions: Sequence[ScoredQuestion]) -> int:
    """How many answers are far closer to the real ones than luck makes likely, which is easier with two options."""
    return sum(
        1 - score < (0.005 if len(question.options) == 2 else 0.05) * (1 - question.noise_limit)
        for question in questions
        if (score := question.ndam["audience"]) is not None and question.noise_limit < 1
    )


def leak_alarm(questions: Sequence[ScoredQuestion]) -> LeakAlarm:
    """R = Σ√n(1 − NDAM) ÷ Σ√n(1 − noise limit), over the questions that the audience answered."""
    answered = [
        (question, score)
        for question in questions
        if (score := question.ndam["audience"]) is not None
    ]
    noisy = sum(question.noise_limit < 1 for question, _ in answered)
    if noisy < LEAST_QUESTIONS:
        return LeakAlarm(status="not testable", ratio=None, questions=noisy)
    error = sum(math.sqrt(question.n) * (1 - score) for question, score in answered)
    ratio = max(0.0, error) / sum(
        math.sqrt(question.n) * (1 - question.noise_limit) for question, _ in answered
    )
    return LeakAlarm(
        status="refused" if ratio < REFUSE_BELOW else "warning" if ratio < WARN_BELOW else "clear",
        ratio=ratio,
        questions=noisy,
    )
