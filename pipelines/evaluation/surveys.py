"""Putting a published survey to an audience that is built from the reviews before it."""

import datetime as dt
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pipelines.config.settings import Method
from pipelines.config.surveys import SurveySettings
from pipelines.errors import InputError, ModelError
from pipelines.method.answerers.answers import Answer, PersonaReply, abstained_weights
from pipelines.method.answerers.llm_engine import open_question_panel
from pipelines.method.answerers.open_questions.engine import answer_openly
from pipelines.method.answerers.open_questions.evidence import find_evidence
from pipelines.method.answerers.open_questions.votes import OpenEvidence
from pipelines.method.answerers.panel import Panel
from pipelines.method.answerers.personas import Personas, build_personas
from pipelines.method.labels.codebook import Codebook, build_codebook
from pipelines.method.labels.languages import ENGLISH
from pipelines.method.labels.nouns import word_table
from pipelines.method.llm.caller import Caller
from pipelines.method.questions.family import OpenQuestion
from pipelines.reviews.corpus import Corpus
from pipelines.reviews.split import all_reviews
from pipelines.reviews.training import TrainingReviews
from pipelines.reviews.windows import Windows
from pipelines.scoring.real_answers import Skipped
from pipelines.scoring.surveys.scores import (
    AnsweredQuestion,
    ExternalScores,
    SurveyContext,
    SurveyScore,
    answered,
    score_survey,
    stored_surveys,
)
from pipelines.scoring.surveys.survey_file import Fieldwork, Survey, SurveyItem, read_survey
from pipelines.store.files import digest, write_document
from pipelines.store.store import AudienceStore

_LANGUAGE_SAMPLE = 500
_ANSWERING_VERSION = "3"
"""Raise this when the same survey and reviews would get other answers. Stored ones turn stale."""


def content_of(survey: Survey) -> str:
    """A digest that changes with the survey's file, and with the way that surveys are answered."""
    return digest(survey.model_dump_json(), _ANSWERING_VERSION)


@dataclass
class SurveyScorer:
    """Builds an audience for one survey, asks it the survey's questions, and scores the answers."""

    entry: SurveySettings
    corpus: Corpus
    windows: Windows
    method: Method
    connect_model: Callable[[], Caller]

    @functools.cached_property
    def survey(self) -> Survey:
        return read_survey(self.entry)

    def panel(self) -> Panel | None:
        """The prompts for a language model, or None if the local engine answers."""
        llm = self.method.llm
        if llm is None:
            return None
        return open_question_panel(
            self._questions, self._evidence, self._personas, self._training, llm, twin=True
        )

    def score(self) -> SurveyScore:
        by_answerer, replies = self._ask()
        abstained = abstained_weights(replies, self._personas.weights.tolist())
        scored = []
        for item, question, evidence in zip(
            self._items, self._questions, self._evidence, strict=True
        ):
            answers = {name: given[question.id] for name, given in by_answerer.items()}
            answers["uniform"] = Answer.of(np.ones(len(question.options)))
            facts = {
                "group": item.group,
                "n": item.n,
                "real": item.real,
                "reviews": len(evidence.positions),
                "abstained_weight": abstained.get(question.id, {}),
            }
            fields = question.model_dump() | facts | answered(answers)
            scored.append(AnsweredQuestion.model_validate(fields))
        return score_survey(self._context(), scored)

    def _ask(self) -> tuple[Mapping[str, Mapping[str, Answer]], Sequence[PersonaReply]]:
        """The answers by answerer and question, and a language model's replies for each persona."""
        panel = self.panel()
        if panel is None:
            timeline = self._personas.timeline(self._training)
            answers = {
                question.id: answer_openly(evidence, timeline, self._personas).answer
                for question, evidence in zip(self._questions, self._evidence, strict=True)
            }
            return {"audience": answers}, []
        try:
            return panel.ask(self.connect_model())
        except ModelError as error:
            raise ModelError(
                f"The run is stored, but {self.survey.name} is not scored: {error}"
            ) from None

    @functools.cached_property
    def _training(self) -> TrainingReviews:
        """The reviews before the fieldwork or, if there are none, all the run's training reviews.

        They never go past the run's cut-off, so no hidden review reaches a model through a survey.
        """
        train_end = self.windows.train_end
        eve_of_fieldwork = self.survey.field_start - dt.timedelta(1)
        before_fieldwork = self._reviews_through(min(eve_of_fieldwork, train_end))
        return before_fieldwork if len(before_fieldwork) else self._reviews_through(train_end)

    def _reviews_through(self, day: dt.date) -> TrainingReviews:
        return all_reviews(self.corpus, self.windows.model_copy(update={"test_end": day}))

    @functools.cached_property
    def _codebook(self) -> Codebook:
        return build_codebook(self._training, self.method)

    @functools.cached_property
    def _personas(self) -> Personas:
        return build_personas(self._training, self._codebook, self.method.persona_count)

    @functools.cached_property
    def _items(self) -> list[SurveyItem]:
        """The survey's items that have enough respondents to be scored."""
        minimum = self.method.questions.min_answers
        items = [item for item in self.survey.items if item.n >= minimum]
        if not items:
            raise InputError(
                f"No question in {self.entry.file} has {minimum} respondents; "
                "check its n, or remove it."
            )
        return items

    @functools.cached_property
    def _questions(self) -> list[OpenQuestion]:
        """The items' questions, in their English wording if the reviews are in English."""
        texts = self._training.take(self._training.newest_with_text(_LANGUAGE_SAMPLE)).texts()
        if len(texts):
            _, language = word_table(texts)
            if language is ENGLISH:
                return [item.english for item in self._items]
        return [item.question for item in self._items]

    @functools.cached_property
    def _evidence(self) -> list[OpenEvidence]:
        return find_evidence(self._questions, self._codebook, self._training)

    def _context(self) -> SurveyContext:
        """What a reader needs to judge the score: which reviews were used, and what was skipped."""
        survey = self.survey
        llm = self.method.llm
        newest_day = self._training.facts["day"][-1]
        warnings = []
        if newest_day >= survey.field_start:
            warnings.append(
                "No review is older than the fieldwork, so the audience was built from later ones."
            )
        if llm and llm.knowledge_cutoff and llm.knowledge_cutoff >= survey.field_start:
            warnings.append(
                f"The knowledge cut-off of {llm.model} is after the fieldwork: "
                "it may have read the results."
            )
        skipped = [
            Skipped(
                id=item.question.id, n=item.n, text=item.question.text, reason="too few respondents"
            )
            for item in survey.items
            if item not in self._items
        ]
        return SurveyContext(
            **survey.model_dump(include=set(Fieldwork.model_fields)),
            audience=self._training.audience,
            entry=self.entry.key,
            content=content_of(survey),
            reviews=len(self._training),
            reviews_through=newest_day,
            reviews_precede_fieldwork=newest_day < survey.field_start,
            warnings=warnings,
            skipped=skipped,
        )


def score_surveys(
    scorers: Sequence[SurveyScorer], audience_store: AudienceStore, run_id: str
) -> ExternalScores:
    """Score each survey and store the scores with the run. An unchanged one is not asked again."""
    if not scorers:
        return ExternalScores(surveys=[])
    stored = {(each.entry, each.content): each for each in stored_surveys(audience_store, run_id)}
    scores = []
    for scorer in scorers:
        earlier = stored.get((scorer.entry.key, content_of(scorer.survey)))
        scores.append(earlier or scorer.score())
    external = ExternalScores(surveys=scores)
    write_document(audience_store.external / f"{run_id}.json", external)
    return external
