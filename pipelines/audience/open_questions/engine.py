"""The local engine's answer to an open question: each persona's own votes, mixed as the scored questions' are."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipelines.audience.answers import Answer
from pipelines.audience.open_questions.evidence import OpenEvidence
from pipelines.audience.personas import Personas
from pipelines.audience.trend import fading, follow
from pipelines.config.settings import MIN_ANSWERS
from pipelines.reviews.training import TrainingReviews

_OPTION_SHRINKAGE = 15.0
_RATE_SHRINKAGE = 60.0


@dataclass(frozen=True)
class Voice:
    """One persona. With too few reviews to show an answer of its own, it still counts in the mixture."""

    answer: Answer
    weight: float
    """Its share of the mixture. The weights sum to 1, or are all 0 when there is no evidence."""
    reviews: int


@dataclass(frozen=True)
class OpenAnswer:
    answer: Answer
    voices: list[Voice]
    """In the order of `Personas.personas`."""


def answer_openly(
    evidence: OpenEvidence, members: NDArray[np.intp], personas: Personas, training: TrainingReviews
) -> OpenAnswer:
    """The personas' mixture, by weight and by how likely each is to write about the question at all."""
    size, faded = len(personas.personas), fading(training.ages)
    speakers, spoken = members[evidence.positions], faded[evidence.positions]
    counts = np.bincount(speakers, minlength=size)
    found, written = _tally(speakers, spoken, size), _tally(members, faded, size)
    rates = _recent(np.stack([found, np.maximum(written - found, 0)], axis=-1), _RATE_SHRINKAGE)[:, 0]
    weights = rates * [persona.weight for persona in personas.personas]
    weights /= weights.sum() or 1

    if evidence.votes is None or len(speakers) < MIN_ANSWERS:
        answer = _too_few(len(speakers)) if evidence.votes is not None else _unreadable(evidence)
        own = [answer if evidence.votes is None else _too_few(count) for count in counts]
    else:
        votes = np.stack([_tally(speakers, spoken * option[:, None], size) for option in evidence.votes.T], axis=-1)
        shares = _recent(votes, _OPTION_SHRINKAGE)
        answer = Answer.of((weights[:, None] * shares).sum(axis=0))
        own = [Answer.of(shares[at]) if counts[at] >= MIN_ANSWERS else _too_few(counts[at]) for at in range(size)]
    return OpenAnswer(answer, [Voice(own[at], float(weights[at]), int(counts[at])) for at in range(size)])


def _tally(members: NDArray[np.intp], weights: NDArray[np.float64], size: int) -> NDArray[np.float64]:
    """The weights of `fading` × personas."""
    return np.array([np.bincount(members, column, size) for column in weights.T], np.float64)


def _recent(counts: NDArray[np.float64], shrinkage: float) -> NDArray[np.float64]:
    """Each persona's shares over all time, moved toward its recent ones. What nobody chose stays at 0."""
    totals = counts[0].sum(axis=-1, keepdims=True)
    return np.asarray(follow(counts[0] / np.where(totals, totals, 1), counts[1:], shrinkage).mean(axis=0))


def _too_few(count: int) -> Answer:
    return Answer(abstention=f"Too few reviews answer this: {count:,} found, {MIN_ANSWERS} needed.")


def _unreadable(evidence: OpenEvidence) -> Answer:
    counts = f"Related reviews: {len(evidence.positions):,} found, 0 that answer it, {MIN_ANSWERS} needed."
    return Answer(abstention=f"{evidence.reading} {counts}")
