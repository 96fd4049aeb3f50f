"""The two engines, as a probe needs them: what each persona says, and from whose evidence."""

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
from pipelines.method.answerers.llm_engine import convene, open_question_panel
from pipelines.method.answerers.open_questions.engine import answer_openly
from pipelines.method.answerers.open_questions.evidence import find_evidence
from pipelines.method.answerers.panel import Panel
from pipelines.method.answerers.personas import Personas
from pipelines.method.labels.codebook import Codebook
from pipelines.method.llm.caller import Caller
from pipelines.method.questions.family import OpenQuestion, Question, Questionnaire, Shares
from pipelines.reviews.training import TrainingReviews

Voices = dict[str, Shares]
"""By question id, personas × options. A row sums to 1, or is NaN where the persona abstains."""


@dataclass(frozen=True)
class Scene:
    training: TrainingReviews
    codebook: Codebook
    personas: Personas
    members: NDArray[np.intp]
    """Each review's persona."""
    questions: Sequence[Question]
    evidence_of: NDArray[np.intp]
    """For each persona, the one whose retrieved reviews it is given."""

    @property
    def timeline(self) -> Timeline:
        return Timeline(self.training, self.members, len(self.personas.personas))


class ProbedEngine(Protocol):
    def answer(self, scene: Scene) -> Voices: ...

    def answer_openly(self, scene: Scene, questions: Sequence[OpenQuestion]) -> Voices:
        """As `hindcast ask` does, which takes options in any order."""


@dataclass(frozen=True)
class LocalEngine:
    """Here a persona is its record of ratings over time, and its evidence is the counts that a question retrieves."""

    retriever: Retriever

    def answer(self, scene: Scene) -> Voices:
        history = retrieve(
            scene.questions, scene.timeline, scene.codebook, scene.training, self.retriever
        ).history
        lent = dataclasses.replace(history, chosen=history.chosen[:, :, scene.evidence_of])
        found = zip(scene.questions, forecast_questions(lent, scene.personas.weights), strict=True)
        return {
            question.id: each.persona_answers / each.persona_answers.sum(axis=1, keepdims=True)
            for question, each in found
        }

    def answer_openly(self, scene: Scene, questions: Sequence[OpenQuestion]) -> Voices:
        voices = {}
        for question, evidence in zip(
            questions, find_evidence(questions, scene.codebook, scene.training), strict=True
        ):
            said = (
                each.answer.shares
                for each in answer_openly(evidence, scene.timeline, scene.personas).voices
            )
            voices[question.id] = np.array(
                [shares or [np.nan] * len(question.options) for shares in said]
            )
        return voices


@dataclass(frozen=True)
class ModelEngine:
    """Here a persona is the profile in the system prompt, and its evidence is the tallies and quotes."""

    method: LlmMethod
    caller: Caller

    def answer(self, scene: Scene) -> Voices:
        asked = Questionnaire(questions=list(scene.questions))
        panel, _ = convene(
            asked, scene.personas, scene.codebook, scene.training, self.method, scene.timeline
        )
        sittings = [
            dataclasses.replace(each, briefings=[each.briefings[at] for at in scene.evidence_of])
            for each in panel.sittings
            if each.answerer == "audience"
        ]
        return self._voices(dataclasses.replace(panel, sittings=sittings))

    def answer_openly(self, scene: Scene, questions: Sequence[OpenQuestion]) -> Voices:
        evidence = find_evidence(questions, scene.codebook, scene.training)
        return self._voices(
            open_question_panel(
                questions, evidence, scene.personas, scene.training, self.method, twin=False
            )
        )

    def _voices(self, panel: Panel) -> Voices:
        sums = {
            each.question.id: np.zeros((len(panel.personas), len(each.question.options)))
            for each in panel.sittings
        }
        for reply in self.caller.ask(dataclasses.replace(panel, one_order=True).requests()):
            sums[reply.question][reply.persona] += reply.shares or 0
        with np.errstate(invalid="ignore"):
            return {name: each / each.sum(axis=1, keepdims=True) for name, each in sums.items()}
