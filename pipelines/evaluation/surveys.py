"""Putting a survey to an audience that is built from the reviews before it."""

import datetime as dt
import functools
from dataclasses import dataclass

import numpy as np

from pipelines.config.surveys import SurveySettings
from pipelines.errors import InputError, ModelError
from pipelines.evaluation.context import Evaluation
from pipelines.method.answerers.answers import Answer, abstained_weights
from pipelines.method.answerers.llm_engine import open_question_panel
from pipelines.method.answerers.open_questions.engine import answer_openly
from pipelines.method.answerers.open_questions.evidence import OpenEvidence, find_evidence
from pipelines.method.answerers.panel import Panel
from pipelines.method.answerers.personas import Personas, build_personas
from pipelines.method.labels.codebook import Codebook, build_codebook
from pipelines.method.labels.languages import ENGLISH
from pipelines.method.labels.nouns import word_table
from pipelines.method.questions.family import OpenQuestion
from pipelines.reviews.corpus import Corpus
from pipelines.reviews.split import all_reviews
from pipelines.reviews.training import TrainingReviews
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

_LANGUAGE_SAMPLE = 500
_ANSWERING_VERSION = "2"
"""Raise this whenever the same survey and reviews would get other answers, so that stored ones turn stale."""


def score_surveys(corpus: Corpus, evaluation: Evaluation) -> ExternalScores:
    """A survey that this run has been asked before is not asked again."""
    audience_store, run_id = evaluation.audience_store, evaluation.run_id
    if not evaluation.surveys:
        return ExternalScores(surveys=[])
    stored = {(each.entry, each.content): each for each in stored_surveys(audience_store, run_id)}
    sittings = [SurveyScorer(entry, corpus, evaluation) for entry in evaluation.surveys]
    external = ExternalScores(
        surveys=[stored.get((each.entry.key, each.content)) or each.score() for each in sittings]
    )
    write_document(audience_store.external / f"{run_id}.json", external)
    return external


def content_of(survey: Survey) -> str:
    return digest(survey.model_dump_json(), _ANSWERING_VERSION)


@dataclass
class SurveyScorer:
    entry: SurveySettings
    corpus: Corpus
    evaluation: Evaluation

    @functools.cached_property
    def survey(self) -> Survey:
        return read_survey(self.entry)

    @property
    def content(self) -> str:
        return content_of(self.survey)

    def panel(self) -> Panel | None:
        if (llm := self.evaluation.method.llm) is None:
            return None
        return open_question_panel(
            self._questions, self._evidence, self._personas, self._training, llm, twin=True
        )

    def score(self) -> SurveyScore:
        abstained = {}
        if panel := self.panel():
            try:
                by_answerer, replies = panel.ask(self.evaluation.caller())
            except ModelError as error:
                raise ModelError(
                    f"The run is stored, but {self.survey.name} is not scored: {error}"
                ) from None
            abstained = abstained_weights(replies, self._personas.weights.tolist())
        else:
            timeline = self._personas.timeline(self._training)
            said = (
                answer_openly(found, timeline, self._personas).answer for found in self._evidence
            )
            by_answerer = {
                "audience": dict(zip((each.id for each in self._questions), said, strict=True))
            }
        given = [
            AnsweredQuestion.model_validate(
                question.model_dump()
                | {
                    "group": item.group,
                    "n": item.n,
                    "real": item.real,
                    "reviews": len(found.positions),
                }
                | {"abstained_weight": abstained.get(question.id, {})}
                | answered(
                    {name: answers[question.id] for name, answers in by_answerer.items()}
                    | {"uniform": Answer.of(np.ones(len(question.options)))}
                )
            )
            for item, question, found in zip(
                self._items, self._questions, self._evidence, strict=True
            )
        ]
        return score_survey(self._asked(), given)

    @functools.cached_property
    def _training(self) -> TrainingReviews:
        """Never past the run's own training, so that no hidden review reaches a model through a survey."""
        windows = self.evaluation.windows
        ends = (
            min(self.survey.field_start - dt.timedelta(1), windows.train_end),
            windows.train_end,
        )
        return next(
            reviews
            for end in ends
            if len(
                reviews := all_reviews(self.corpus, windows.model_copy(update={"test_end": end}))
            )
        )

    @functools.cached_property
    def _codebook(self) -> Codebook:
        return build_codebook(self._training, self.evaluation.method)

    @functools.cached_property
    def _personas(self) -> Personas:
        return build_personas(self._training, self._codebook, self.evaluation.method.persona_count)

    @functools.cached_property
    def _items(self) -> list[SurveyItem]:
        least = self.evaluation.method.questions.min_answers
        if not (items := [item for item in self.survey.items if item.n >= least]):
            raise InputError(
                f"No question in {self.entry.file} has {least} respondents; check its n, or remove it."
            )
        return items

    @functools.cached_property
    def _questions(self) -> list[OpenQuestion]:
        texts = self._training.take(self._training.newest_with_text(_LANGUAGE_SAMPLE)).texts()
        english = len(texts) and word_table(texts)[1] is ENGLISH
        return [item.english if english else item.question for item in self._items]

    @functools.cached_property
    def _evidence(self) -> list[OpenEvidence]:
        return find_evidence(self._questions, self._codebook, self._training)

    def _asked(self) -> SurveyContext:
        survey, llm, through = (
            self.survey,
            self.evaluation.method.llm,
            self._training.facts["day"][-1],
        )
        warnings = []
        if through >= survey.field_start:
            warnings.append(
                "No review is older than the fieldwork, so the audience was built from later ones."
            )
        if llm and llm.knowledge_cutoff and llm.knowledge_cutoff >= survey.field_start:
            warnings.append(
                f"The knowledge cut-off of {llm.model} is after the fieldwork: it may have read the results."
            )
        return SurveyContext(
            **survey.model_dump(include=set(Fieldwork.model_fields)),
            audience=self.evaluation.audience,
            entry=self.entry.key,
            content=self.content,
            reviews=len(self._training),
            reviews_through=through,
            reviews_precede_fieldwork=through < survey.field_start,
            warnings=warnings,
            skipped=[
                Skipped(
                    id=item.question.id,
                    n=item.n,
                    text=item.question.text,
                    reason="too few respondents",
                )
                for item in survey.items
                if item not in self._items
            ],
        )
