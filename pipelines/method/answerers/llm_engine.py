"""The llm engine: a language model answers for each persona, with what was retrieved for it and without."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.config.llm import LlmMethod
from pipelines.config.settings import MIN_ANSWERS
from pipelines.method.answerers.answers import Evidence, SyntheticAnswers
from pipelines.method.answerers.briefing import Briefing, first_of_each, quotes_at
from pipelines.method.answerers.evidence import retrieve
from pipelines.method.answerers.forecast.history import Timeline
from pipelines.method.answerers.forecast.model import forecast_questions
from pipelines.method.answerers.open_questions.engine import answer_openly
from pipelines.method.answerers.open_questions.evidence import OpenEvidence
from pipelines.method.answerers.panel import Panel, PanelQuestion
from pipelines.method.answerers.personas import Personas
from pipelines.method.answerers.profiles import tendencies
from pipelines.method.answerers.trend import HALF_LIVES, fading
from pipelines.method.labels.codebook import Codebook, label
from pipelines.method.llm.caller import Caller
from pipelines.method.questions.family import OpenQuestion, Questionnaire
from pipelines.method.questions.registry import FAMILIES
from pipelines.reviews.training import TrainingReviews

_HALF_LIFE = 90


def answer_by_model(
    questionnaire: Questionnaire,
    personas: Personas,
    codebook: Codebook,
    training: TrainingReviews,
    method: LlmMethod,
    caller: Caller,
) -> SyntheticAnswers:
    panel, evidence = convene(questionnaire, personas, codebook, training, method)
    answers, replies = panel.ask(caller)
    return SyntheticAnswers(
        by_answerer=answers,
        evidence=evidence,
        personas=personas.personas,
        personas_built_through=personas.built_through,
        replies=replies,
        usage=caller.usage(),
    )


def convene(
    questionnaire: Questionnaire,
    personas: Personas,
    codebook: Codebook,
    training: TrainingReviews,
    method: LlmMethod,
    timeline: Timeline | None = None,
) -> tuple[Panel, dict[str, Evidence]]:
    """A persona weighs as it does in the local engine, so that the engines differ only in what it says."""
    questions, size = questionnaire.questions, len(personas.personas)
    profiles = tendencies([persona.profile for persona in personas.personas])
    labelled, timeline = label(training, codebook), timeline or personas.timeline(training)
    chosen = []
    for question in questions:
        quotable = FAMILIES[question.family].quotable(*question.subjects) & pl.col("has_text")
        newest_first = np.flatnonzero(
            labelled.select(quotable.fill_null(False)).to_series().to_numpy()
        )[::-1]
        chosen.append(first_of_each(newest_first, timeline.members, size, method.quotes))
    quotes = quotes_at([positions for each in chosen for positions in each], training)

    sittings, evidence, found = [], {}, retrieve(questions, timeline, codebook, training)
    forecast = forecast_questions(found.history, personas.weights)
    for question, tally, record, outlook, picks in zip(
        questions, found.tallies, found.records, forecast, chosen, strict=True
    ):
        expected = FAMILIES[question.family].expectation(profiles, *question.subjects)
        briefings = [
            Briefing(_tallies(tally[:, at]), [quotes[p] for p in picks[at]]) for at in range(size)
        ]
        worded = question.model_copy(
            update={"options": FAMILIES[question.family].wording(question, codebook)}
        )
        sittings.append(
            PanelQuestion("audience", worded, outlook.persona_answers.sum(axis=1), briefings)
        )
        sittings.append(
            PanelQuestion(
                "ungrounded", worded, personas.weights * expected.sum(axis=1), [None] * size
            )
        )
        quoted = [quote.version for briefing in briefings for quote in briefing.quotes]
        evidence[question.id] = record.model_copy(update={"near_matches": [], "quoted": quoted})
    return Panel(training.audience, personas.personas, method, sittings), evidence


def open_question_panel(
    questions: Sequence[OpenQuestion],
    evidence: Sequence[OpenEvidence],
    personas: Personas,
    training: TrainingReviews,
    method: LlmMethod,
    *,
    twin: bool,
) -> Panel:
    """For questions outside the families, with the ungrounded twin or without."""
    timeline, size, fades = (
        personas.timeline(training),
        len(personas.personas),
        fading(training.ages),
    )
    members, weights, worded = (
        timeline.members,
        personas.weights,
        training.facts["has_text"].to_numpy(),
    )
    chosen = [
        first_of_each(each.positions[worded[each.positions]], members, size, method.quotes)
        for each in evidence
    ]
    quotes = quotes_at([positions for each in chosen for positions in each], training)
    sittings = []
    for question, found, picks in zip(questions, evidence, chosen, strict=True):
        briefings = []
        for at in range(size):
            own = members[found.positions] == at
            tallies = (
                {}
                if found.votes is None
                else _tallies(fades[found.positions[own]].T @ found.votes[own])
            )
            briefings.append(Briefing(tallies, [quotes[position] for position in picks[at]]))
        mixed = np.array(
            [voice.weight for voice in answer_openly(found, timeline, personas).by_persona]
        )
        counted = found.votes is not None and len(found.positions) >= MIN_ANSWERS
        sittings.append(
            PanelQuestion("audience", question, mixed if counted else weights, briefings)
        )
        sittings += [PanelQuestion("ungrounded", question, weights, [None] * size)] * twin
    return Panel(training.audience, personas.personas, method, sittings)


def _tallies(counts: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    """From counts under each weight of `fading`."""
    if not counts[0].any():
        return {}
    return {
        "How all the group's past reviews answered": counts[0],
        f"The same, with a review's weight halved every {_HALF_LIFE} days": counts[
            1 + HALF_LIVES.index(_HALF_LIFE)
        ],
    }
