"""Whether opinion on a question moved between the end of training and the test window."""

import functools
from typing import Literal

from pipelines.config.settings import MIN_ANSWERS
from pipelines.scoring.question_scores import ScoredQuestion
from pipelines.scoring.references import hypergeometric

Movement = Literal["moved", "thin_history", "steady"]

LEAST_SHIFT = 0.05
SIGNIFICANCE = 0.01


def movement(question: ScoredQuestion) -> Movement:
    """Whether opinion moved, held steady or had too thin a history.

    History is thin when the last window of training has too few answers to repeat. Opinion moved
    when the shares shifted from that window by ½ Σ |after − before| ≥ `LEAST_SHIFT`, and some
    option's shift passes Fisher's exact test at `SIGNIFICANCE` ÷ the number of options.
    """
    last_window = question.training_counts.last_window
    total_before = sum(last_window)
    if total_before < MIN_ANSWERS:
        return "thin_history"
    if shift(question) < LEAST_SHIFT:
        return "steady"
    p_values = [
        _fisher_p_value(before, total_before, after, question.n)
        for before, after in zip(last_window, question.counts, strict=True)
    ]
    return "moved" if min(p_values) < SIGNIFICANCE / len(p_values) else "steady"


def shift(question: ScoredQuestion) -> float:
    """The share of answers that must change to turn the recent prior into the real shares."""
    return 1 - (question.ndam["recent_prior"] or 0.0)


@functools.lru_cache(maxsize=4096)  # Each table and page of a run asks again.
def _fisher_p_value(before: int, total_before: int, after: int, total_after: int) -> float:
    """The two-sided p-value of Fisher's exact test, taken as twice the smaller tail."""
    possible, chances = hypergeometric(total_before + total_after, before + after, total_after)
    return 2 * float(min(chances[possible <= after].sum(), chances[possible >= after].sum()))
