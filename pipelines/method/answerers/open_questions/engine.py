"""The local engine's answer to an open question: a forecast of each persona's votes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pipelines.config.settings import MIN_ANSWERS
from pipelines.method.answerers.answers import Answer
from pipelines.method.answerers.forecast.expected_error import Expected
from pipelines.method.answerers.forecast.history import EVER, History, Timeline, pooled
from pipelines.method.answerers.forecast.model import forecast_questions
from pipelines.method.answerers.open_questions.votes import OpenEvidence
from pipelines.method.answerers.personas import Personas
from pipelines.method.questions.registry import FAMILIES


@dataclass(frozen=True)
class PersonaVote:
    """One persona's part in an answer. It counts even if it has too few reviews to answer alone."""

    answer: Answer
    weight: float
    """The persona's share of the mixture. The weights sum to 1, or are all 0 without evidence."""
    reviews: int


@dataclass(frozen=True)
class OpenAnswer:
    answer: Answer
    by_persona: list[PersonaVote]
    """In the order of `Personas.personas`."""
    expected: Expected | None


def answer_openly(evidence: OpenEvidence, timeline: Timeline, personas: Personas) -> OpenAnswer:
    """Mix the personas, by weight and by how likely each is to write about the question at all."""
    found, size = len(evidence.positions), len(personas.personas)
    counts = np.bincount(timeline.members[evidence.positions], minlength=size)
    amounts = np.zeros((size, 1))
    if found:
        (forecast,) = forecast_questions(_history(evidence, timeline), personas.weights)
        amounts = forecast.persona_answers
    weights = amounts.sum(axis=1) / (amounts.sum() or 1)

    expected = None
    if evidence.votes is None:
        answer = Answer(abstention=evidence.reading)
        own_answers = [answer] * size
    elif found < MIN_ANSWERS:
        answer = _too_few(found)
        own_answers = [_too_few(count) for count in counts]
    else:
        answer = Answer.of(amounts.sum(axis=0))
        expected = forecast.expected
        own_answers = [
            Answer.of(own) if count >= MIN_ANSWERS else _too_few(count)
            for own, count in zip(amounts, counts, strict=True)
        ]
    by_persona = [
        PersonaVote(own, float(weight), int(count))
        for own, weight, count in zip(own_answers, weights, counts, strict=True)
    ]
    return OpenAnswer(answer, by_persona, expected)


def count_plainly(evidence: OpenEvidence, members: NDArray[np.intp], personas: int) -> OpenAnswer:
    """The votes' own shares, for evidence that is only a sample of the newest reviews."""

    def shares_of(chosen: NDArray[np.bool_]) -> Answer:
        if evidence.votes is None:
            return Answer(abstention=evidence.reading)
        if chosen.sum() < MIN_ANSWERS:
            return _too_few(int(chosen.sum()))
        return Answer.of(evidence.votes[chosen].sum(axis=0))

    authors = members[evidence.positions]
    by_persona = [
        PersonaVote(shares_of(is_own), is_own.sum() / max(len(authors), 1), int(is_own.sum()))
        for is_own in (authors == persona for persona in range(personas))
    ]
    return OpenAnswer(shares_of(np.ones(len(authors), bool)), by_persona, None)


def _history(evidence: OpenEvidence, timeline: Timeline) -> History:
    """The votes as the history of one question. Without votes, it has a single option."""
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
    if by_rating:
        credit = ever / np.maximum(ever.sum(axis=1, keepdims=True), 1e-9)
    else:
        # An option that no review is able to choose, such as "Other", stays at 0.
        can_be_chosen = ever.any(axis=0)
        if evidence.option_matches:
            can_be_chosen = np.array([match is not None for match in evidence.option_matches])
        credit = np.where(can_be_chosen, np.ones_like(ever), 0.0)
    return History(
        writers=timeline.writers(),
        chosen=pooled(faded, starts, np.array([by_rating])),
        credit=credit,
        near=np.zeros_like(ever),
        starts=starts,
        next_answers=timeline.following(answers),
        horizon=timeline.horizon,
    )


def _too_few(count: int) -> Answer:
    return Answer(abstention=f"Too few reviews answer this: {count:,} found, {MIN_ANSWERS} needed.")
