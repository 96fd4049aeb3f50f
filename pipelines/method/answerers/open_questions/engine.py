"""The local engine's answer to an open question: each persona's own votes, forecast as the scored questions' are."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pipelines.config.settings import MIN_ANSWERS
from pipelines.method.answerers.answers import Answer
from pipelines.method.answerers.forecast.expected_error import Expected
from pipelines.method.answerers.forecast.history import EVER, History, Timeline, pooled
from pipelines.method.answerers.forecast.model import forecast_questions
from pipelines.method.answerers.open_questions.evidence import OpenEvidence
from pipelines.method.answerers.personas import Personas
from pipelines.method.questions.registry import FAMILIES


@dataclass(frozen=True)
class PersonaVote:
    """One persona. With too few reviews to show an answer of its own, it still counts in the mixture."""

    answer: Answer
    weight: float
    """Its share of the mixture. The weights sum to 1, or are all 0 when there is no evidence."""
    reviews: int


@dataclass(frozen=True)
class OpenAnswer:
    answer: Answer
    by_persona: list[PersonaVote]
    """In the order of `Personas.personas`."""
    expected: Expected | None


def answer_openly(evidence: OpenEvidence, timeline: Timeline, personas: Personas) -> OpenAnswer:
    """The personas' mixture, by weight and by how likely each is to write about the question at all."""
    found, size = len(evidence.positions), len(personas.personas)
    counts = np.bincount(timeline.members[evidence.positions], minlength=size)
    said, expected = np.zeros((size, 1)), None
    if found:
        (outlook,) = forecast_questions(_history(evidence, timeline), personas.weights)
        said = outlook.persona_answers
    weights = said.sum(axis=1) / (said.sum() or 1)

    if evidence.votes is None or found < MIN_ANSWERS:
        answer = _too_few(found) if evidence.votes is not None else _unreadable(evidence)
        own = [answer if evidence.votes is None else _too_few(count) for count in counts]
    else:
        answer, expected = Answer.of(said.sum(axis=0)), outlook.expected
        own = [
            Answer.of(said[at]) if counts[at] >= MIN_ANSWERS else _too_few(counts[at])
            for at in range(size)
        ]
    return OpenAnswer(
        answer,
        [PersonaVote(own[at], float(weights[at]), int(counts[at])) for at in range(size)],
        expected,
    )


def _history(evidence: OpenEvidence, timeline: Timeline) -> History:
    """What nobody chose stays at 0, since there may be no way for a review to choose it."""
    votes: NDArray[np.float64] = (
        np.ones((len(evidence.positions), 1)) if evidence.votes is None else evidence.votes
    )
    voters = np.arange(len(votes)), timeline.cohorts[evidence.positions]
    cohorts = sparse.csr_array(
        (np.ones(len(votes)), voters), shape=(len(votes), timeline.cohort_count)
    )
    answers = sparse.csr_array(sparse.csr_array(votes.T) @ cohorts)
    faded, starts = timeline.faded(answers), np.zeros(1, np.int64)
    by_rating = evidence.family is not None and FAMILIES[evidence.family].by_rating
    ever = faded[EVER, 0].sum(axis=0)
    voted = ever / np.maximum(ever.sum(axis=1, keepdims=True), 1e-9)
    return History(
        writers=timeline.writers(),
        chosen=pooled(faded, starts, np.array([by_rating])),
        credit=voted if by_rating else np.ones_like(ever) * ever.any(axis=0),
        near=np.zeros_like(ever),
        starts=starts,
        next_answers=timeline.following(answers),
        horizon=timeline.horizon,
    )


def _too_few(count: int) -> Answer:
    return Answer(abstention=f"Too few reviews answer this: {count:,} found, {MIN_ANSWERS} needed.")


def _unreadable(evidence: OpenEvidence) -> Answer:
    counts = f"Related reviews: {len(evidence.positions):,} found, 0 that answer it, {MIN_ANSWERS} needed."
    return Answer(abstention=f"{evidence.reading} {counts}")
