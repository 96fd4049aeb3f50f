"""The llm engine: a language model answers for each persona, with and without its reviews."""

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
from pipelines.method.answerers.open_questions.votes import OpenEvidence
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
    """Answer as the audience and as its ungrounded baseline, by asking the model."""
    panel, evidence = build_panel(questionnaire, personas, codebook, training, method)
    answers, replies = panel.ask(caller)
    return SyntheticAnswers(
        by_answerer=answers,
        evidence=evidence,
        personas=personas.personas,
        personas_built_through=personas.built_through,
        replies=replies,
        usage=caller.usage(),
    )


def build_panel(
    questionnaire: Questionnaire,
    personas: Personas,
    codebook: Codebook,
    training: TrainingReviews,
    method: LlmMethod,
    timeline: Timeline | None = None,
) -> tuple[Panel, dict[str, Evidence]]:
    """Prepare the questions for the model, and record the evidence that it will be shown.

    Personas are weighted as in the local engine, so that the engines differ only in the answers.
    """
    questions = questionnaire.questions
    size = len(personas.personas)
    profiles = tendencies([persona.profile for persona in personas.personas])
    labelled = label(training, codebook)
    timeline = timeline or personas.timeline(training)
    to_quote = []  # For each question and persona, the positions of the reviews to quote.
    for question in questions:
        quotable = FAMILIES[question.family].quotable(*question.subjects) & pl.col("has_text")
        is_quotable = labelled.select(quotable.fill_null(False)).to_series().to_numpy()
        newest_first = np.flatnonzero(is_quotable)[::-1]
        to_quote.append(first_of_each(newest_first, timeline.members, size, method.quotes))
    quotes = quotes_at([positions for each in to_quote for positions in each], training)

    retrieved = retrieve(questions, timeline, codebook, training)
    forecasts = forecast_questions(retrieved.history, personas.weights)
    panel_questions, evidence = [], {}
    for question, tally, record, forecast, picks in zip(
        questions, retrieved.tallies, retrieved.records, forecasts, to_quote, strict=True
    ):
        family = FAMILIES[question.family]
        briefings = [
            Briefing(_tallies(tally[:, persona]), [quotes[position] for position in picks[persona]])
            for persona in range(size)
        ]
        worded = question.model_copy(update={"options": family.wording(question, codebook)})
        weights = forecast.persona_answers.sum(axis=1)
        chance_of_answering = family.expectation(profiles, *question.subjects).sum(axis=1)
        ungrounded_weights = personas.weights * chance_of_answering
        panel_questions += [
            PanelQuestion("audience", worded, weights, briefings),
            PanelQuestion("ungrounded", worded, ungrounded_weights, [None] * size),
        ]
        quoted = [quote.version for briefing in briefings for quote in briefing.quotes]
        evidence[question.id] = record.model_copy(update={"near_matches": [], "quoted": quoted})
    return Panel(training.audience, personas.personas, method, panel_questions), evidence


def open_question_panel(
    questions: Sequence[OpenQuestion],
    evidence: Sequence[OpenEvidence],
    personas: Personas,
    training: TrainingReviews,
    method: LlmMethod,
    *,
    twin: bool,
) -> Panel:
    """Prepare open questions for the model. With `twin`, the ungrounded baseline is asked too."""
    size = len(personas.personas)
    timeline = personas.timeline(training)
    age_weights = fading(training.ages)
    has_text = training.facts["has_text"].to_numpy()
    to_quote = []
    for found in evidence:
        quotable = found.positions[has_text[found.positions]][::-1]
        to_quote.append(first_of_each(quotable, timeline.members, size, method.quotes))
    quotes = quotes_at([positions for each in to_quote for positions in each], training)

    panel_questions = []
    for question, found, picks in zip(questions, evidence, to_quote, strict=True):
        briefings = []
        for persona in range(size):
            tallies = {}
            if found.votes is not None:
                own = timeline.members[found.positions] == persona
                tallies = _tallies(age_weights[found.positions[own]].T @ found.votes[own])
            briefings.append(Briefing(tallies, [quotes[position] for position in picks[persona]]))
        weights = personas.weights
        if found.votes is not None and len(found.positions) >= MIN_ANSWERS:
            local = answer_openly(found, timeline, personas)
            weights = np.array([vote.weight for vote in local.by_persona])
        panel_questions.append(PanelQuestion("audience", question, weights, briefings))
        if twin:
            ungrounded = PanelQuestion("ungrounded", question, personas.weights, [None] * size)
            panel_questions.append(ungrounded)
    return Panel(training.audience, personas.personas, method, panel_questions)


def _tallies(counts: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    """The two tallies that a model is shown, picked from counts under each weight of `fading`."""
    ever, recent = counts[0], counts[1 + HALF_LIVES.index(_HALF_LIFE)]
    if not ever.any():
        return {}
    return {
        "How all the group's past reviews answered": ever,
        f"The same, with a review's weight halved every {_HALF_LIFE} days": recent,
    }
