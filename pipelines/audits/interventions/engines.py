"""The two engines behind one interface, which lets a probe choose each persona's evidence."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pipelines.config.llm import LlmMethod
from pipelines.config.retrieval import Retriever
from pipelines.method.answerers.evidence import retrieve
from pipelines.method.answerers.forecast.history import Timeline
from pipelines.method.answerers.forecast.model import forecast_questions
from pipelines.method.answerers.llm_engine import build_panel, open_question_panel
from pipelines.method.answerers.open_questions.engine import answer_openly
from pipelines.method.answerers.open_questions.evidence import find_evidence
from pipelines.method.answerers.panel import Panel
from pipelines.method.answerers.personas import Personas
from pipelines.method.labels.codebook import Codebook
from pipelines.method.llm.caller import Caller
from pipelines.method.questions.family import OpenQuestion, Question, Questionnaire, Shares
from pipelines.reviews.training import TrainingReviews

AnswersByQuestion = dict[str, Shares]
"""An array of personas × options for each question id. A row sums to 1, or is NaN to abstain."""


@dataclass(frozen=True)
class ProbeInputs:
    """Everything that an engine answers from. A probe replaces one part at a time."""

    training: TrainingReviews
    codebook: Codebook
    personas: Personas
    members: NDArray[np.intp]
    """Each review's persona."""
    questions: Sequence[Question]
    evidence_of: NDArray[np.intp]
    """For each persona, the persona whose retrieved reviews it is given. Normally itself."""

    @property
    def timeline(self) -> Timeline:
        return Timeline(self.training, self.members, len(self.personas.personas))


class ProbedEngine(Protocol):
    """What the probes need of an engine."""

    def answer(self, inputs: ProbeInputs) -> AnswersByQuestion:
        """Answer the inputs' questions, as a run does."""

    def answer_openly(
        self, inputs: ProbeInputs, questions: Sequence[OpenQuestion]
    ) -> AnswersByQuestion:
        """Answer as `hindcast ask` does, which takes the options in any order."""


@dataclass(frozen=True)
class LocalEngine:
    """The statistical engine.

    A persona is its ratings over time, and its evidence is the counts that a question retrieves.
    """

    retriever: Retriever

    def answer(self, inputs: ProbeInputs) -> AnswersByQuestion:
        history = retrieve(
            inputs.questions, inputs.timeline, inputs.codebook, inputs.training, self.retriever
        ).history
        reassigned = dataclasses.replace(history, chosen=history.chosen[:, :, inputs.evidence_of])
        forecasts = forecast_questions(reassigned, inputs.personas.weights)
        answers = {}
        for question, forecast in zip(inputs.questions, forecasts, strict=True):
            amounts = forecast.persona_answers
            answers[question.id] = amounts / amounts.sum(axis=1, keepdims=True)
        return answers

    def answer_openly(
        self, inputs: ProbeInputs, questions: Sequence[OpenQuestion]
    ) -> AnswersByQuestion:
        all_evidence = find_evidence(questions, inputs.codebook, inputs.training)
        answers = {}
        for question, evidence in zip(questions, all_evidence, strict=True):
            replies = answer_openly(evidence, inputs.timeline, inputs.personas).by_persona
            abstention = [np.nan] * len(question.options)
            answers[question.id] = np.array(
                [reply.answer.shares or abstention for reply in replies]
            )
        return answers


@dataclass(frozen=True)
class ModelEngine:
    """The language-model engine.

    A persona is the profile in the system prompt, and its evidence is the tallies and quotes.
    """

    method: LlmMethod
    caller: Caller

    def answer(self, inputs: ProbeInputs) -> AnswersByQuestion:
        asked = Questionnaire(questions=list(inputs.questions))
        panel, _ = build_panel(
            asked, inputs.personas, inputs.codebook, inputs.training, self.method, inputs.timeline
        )
        questions = [
            dataclasses.replace(each, briefings=[each.briefings[at] for at in inputs.evidence_of])
            for each in panel.questions
            if each.answerer == "audience"
        ]
        return self._ask(dataclasses.replace(panel, questions=questions))

    def answer_openly(
        self, inputs: ProbeInputs, questions: Sequence[OpenQuestion]
    ) -> AnswersByQuestion:
        evidence = find_evidence(questions, inputs.codebook, inputs.training)
        panel = open_question_panel(
            questions, evidence, inputs.personas, inputs.training, self.method, twin=False
        )
        return self._ask(panel)

    def _ask(self, panel: Panel) -> AnswersByQuestion:
        """Ask with the options in one order only, and average each persona's replies."""
        sums = {
            each.question.id: np.zeros((len(panel.personas), len(each.question.options)))
            for each in panel.questions
        }
        for reply in self.caller.ask(dataclasses.replace(panel, one_order=True).requests()):
            sums[reply.question][reply.persona] += reply.shares or 0
        with np.errstate(invalid="ignore"):
            return {name: total / total.sum(axis=1, keepdims=True) for name, total in sums.items()}
