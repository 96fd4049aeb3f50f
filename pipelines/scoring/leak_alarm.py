"""The leak alarm, which detects answers that are closer to the real ones than noise allows."""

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
    """The audience's error ÷ the error that sampling noise alone would cause."""
    questions: int
    """How many of the answered questions have any sampling noise."""


def near_copies(questions: Sequence[ScoredQuestion]) -> int:
    """Count the answers that are far closer to the real ones than luck makes likely."""
    copies = 0
    for question, error in _audience_errors(questions):
        noise = 1 - question.noise_limit
        # A lucky match is easier with two options, so it has to be closer to count.
        tolerance = 0.005 if len(question.options) == 2 else 0.05
        if noise > 0 and error < tolerance * noise:
            copies += 1
    return copies


def leak_alarm(questions: Sequence[ScoredQuestion]) -> LeakAlarm:
    """Judge R = Σ√n(1 − NDAM) ÷ Σ√n(1 − noise limit), over the audience's answered questions."""
    errors = _audience_errors(questions)
    noisy = sum(question.noise_limit < 1 for question, _ in errors)
    if noisy < LEAST_QUESTIONS:
        return LeakAlarm(status="not testable", ratio=None, questions=noisy)
    total_error = sum(math.sqrt(question.n) * error for question, error in errors)
    total_noise = sum(math.sqrt(question.n) * (1 - question.noise_limit) for question, _ in errors)
    ratio = max(0.0, total_error) / total_noise
    if ratio < REFUSE_BELOW:
        return LeakAlarm(status="refused", ratio=ratio, questions=noisy)
    if ratio < WARN_BELOW:
        return LeakAlarm(status="warning", ratio=ratio, questions=noisy)
    return LeakAlarm(status="clear", ratio=ratio, questions=noisy)


def _audience_errors(questions: Sequence[ScoredQuestion]) -> list[tuple[ScoredQuestion, float]]:
    """Each question that the audience answered, with its error of 1 − NDAM."""
    errors = []
    for question in questions:
        score = question.ndam["audience"]
        if score is not None:
            errors.append((question, 1 - score))
    return errors
