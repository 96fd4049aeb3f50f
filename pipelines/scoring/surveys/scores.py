"""A survey's scores, and where they are stored."""

import datetime as dt
from collections.abc import Sequence

import numpy as np
from pydantic import Field

from pipelines.config.settings import Settings
from pipelines.method.answerers.answers import Answer
from pipelines.scoring.metrics import family_mean, ndam
from pipelines.scoring.real_answers import Skipped
from pipelines.scoring.references import human_ceiling, noise_limit
from pipelines.scoring.surveys.survey_file import Fieldwork
from pipelines.store.files import Document, read_document
from pipelines.store.store import AudienceStore


class AnsweredQuestion(Document):
    """One question with the real answer, and each answerer's."""

    id: str
    group: str
    text: str
    options: list[str]
    n: int
    real: list[float]
    reviews: int
    """How many reviews were retrieved as evidence."""
    answers: dict[str, list[float] | None]
    abstentions: dict[str, str]
    abstained_weight: dict[str, float] = Field(default_factory=dict)
    """The share of an answerer's personas, by weight, that abstained. Left out where none did."""


class SurveyQuestion(AnsweredQuestion):
    """An answered question with its scores."""

    ndam: dict[str, float | None]
    ceiling: float
    noise_limit: float


class SurveyContext(Fieldwork):
    """A survey's fieldwork, and the audience and reviews that answered it."""

    audience: str
    entry: str
    """The key of the survey's `[[surveys]]` entry in the settings."""
    content: str
    """A hash of the survey's contents."""
    reviews: int
    reviews_through: dt.date
    reviews_precede_fieldwork: bool
    warnings: list[str]
    skipped: list[Skipped]


class SurveyScore(SurveyContext):
    """An audience's scores on one survey.

    A score is the mean over the survey's items of the mean over their questions. In `ndam`, an
    unanswered question scores 0.
    """

    coverage: float
    """The mean over questions of the share of the audience's weight that answered."""
    answered: int
    ndam: float
    when_answered: dict[str, float] | None
    """Each answerer's NDAM, the `ceiling` and the `noise_limit`, where the audience answered."""
    questions: list[SurveyQuestion]


class ExternalScores(Document):
    surveys: list[SurveyScore]


def answered(answers: dict[str, Answer]) -> dict[str, object]:
    """The `answers` and `abstentions` fields of an `AnsweredQuestion`."""
    return {
        "answers": {name: answer.shares for name, answer in answers.items()},
        "abstentions": {
            name: answer.abstention for name, answer in answers.items() if answer.abstention
        },
    }


def score_survey(asked: SurveyContext, given: Sequence[AnsweredQuestion]) -> SurveyScore:
    questions = [_score(each) for each in given]
    answered_questions = [each for each in questions if each.answers["audience"]]
    answered_weight = sum(
        1 - each.abstained_weight.get("audience", 0) for each in answered_questions
    )
    return SurveyScore(
        **{name: getattr(asked, name) for name in SurveyContext.model_fields},
        coverage=answered_weight / len(questions),
        answered=len(answered_questions),
        ndam=_mean_over_items(questions, [each.ndam["audience"] for each in questions]),
        when_answered=_mean_scores(answered_questions) if answered_questions else None,
        questions=questions,
    )


def stored_surveys(audience_store: AudienceStore, run_id: str) -> list[SurveyScore]:
    """The survey scores that are stored beside a run."""
    path = audience_store.external / f"{run_id}.json"
    return read_document(path, ExternalScores).surveys if path.exists() else []


def configured_surveys(
    audience_store: AudienceStore, run_id: str, settings: Settings
) -> list[SurveyScore]:
    """A run's stored survey scores, without the surveys that the settings no longer list."""
    entries = {entry.key for entry in settings.surveys_of(audience_store.audience)}
    if not entries:
        return []
    return [each for each in stored_surveys(audience_store, run_id) if each.entry in entries]


def _mean_scores(questions: Sequence[SurveyQuestion]) -> dict[str, float]:
    """The mean NDAM of each answerer, and the means of the two references."""
    columns = {name: [each.ndam[name] for each in questions] for name in questions[0].answers}
    columns["ceiling"] = [each.ceiling for each in questions]
    columns["noise_limit"] = [each.noise_limit for each in questions]
    return {name: _mean_over_items(questions, scores) for name, scores in columns.items()}


def _mean_over_items(questions: Sequence[SurveyQuestion], scores: Sequence[float | None]) -> float:
    """Average so that a tick-all item counts once, however many questions it became."""
    groups = np.array([question.group for question in questions])
    return float(family_mean(np.array([score or 0.0 for score in scores]), groups))


def _score(question: AnsweredQuestion) -> SurveyQuestion:
    real = np.array(question.real)
    counts = np.rint(real * question.n).astype(np.int64)
    return SurveyQuestion(
        **{name: getattr(question, name) for name in AnsweredQuestion.model_fields},
        ndam={
            name: float(ndam(np.array(shares), real)) if shares else None
            for name, shares in question.answers.items()
        },
        ceiling=human_ceiling(counts),
        noise_limit=noise_limit(counts),
    )
