"""Whether repeating history could have answered a question."""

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

    History is thin when the last window of training has too few answers to repeat. Opinion moved when the shares
    shifted from that window by ½ Σ |after − before| ≥ `LEAST_SHIFT`, and some option's shift passes Fisher's exact
    test at `SIGNIFICANCE` ÷ K.
    """
    earlier = sum(question.training_counts.last_window)
    if earlier < MIN_ANSWERS:
        return "thin_history"
    pairs = list(zip(question.training_counts.last_window, question.counts, strict=True))
    if shift(question) < LEAST_SHIFT:
        return "steady"
    chance = min(_fisher(before, earlier, after, question.n) for before, after in pairs)
    return "moved" if chance < SIGNIFICANCE / len(pairs) else "steady"


def shift(question: ScoredQuestion) -> float:
    """The share of answers that would have to change to turn the recent prior into the real shares."""
    return 1 - (question.ndam["recent_prior"] or 0.0)


@functools.lru_cache(maxsize=4096)  # Each table and page of a run asks again.
def _fisher(before: int, earlier: int, after: int, later: int) -> float:
    """Twice the smaller tail."""
    possible, chances = hypergeometric(earlier + later, before + after, later)
    return 2 * float(min(chances[possible <= after].sum(), chances[possible >= after].sum()))
