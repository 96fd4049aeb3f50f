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
    """How many were retrieved."""
    answers: dict[str, list[float] | None]
    abstentions: dict[str, str]
    abstained_weight: dict[str, float] = Field(default_factory=dict)
    """The share of an answerer's personas, by weight, that abstained. Left out where none did."""


class SurveyQuestion(AnsweredQuestion):
    ndam: dict[str, float | None]
    ceiling: float
    noise_limit: float


class SurveyContext(Fieldwork):
    """Who was asked, and from what."""

    audience: str
    entry: str
    """Identifies its `[[surveys]]` entry."""
    content: str
    """Identifies what its file said."""
    reviews: int
    reviews_through: dt.date
    reviews_precede_fieldwork: bool
    warnings: list[str]
    skipped: list[Skipped]


class SurveyScore(SurveyContext):
    """Means over the survey's items of the mean over their questions. `ndam` is end-to-end."""

    coverage: float
    """The mean over questions of the share of the audience's weight that answered."""
    answered: int
    ndam: float
    when_answered: dict[str, float] | None
    """On the questions that the audience answered: by answerer, with the `ceiling` and the `noise_limit`."""
    questions: list[SurveyQuestion]


class ExternalScores(Document):
    surveys: list[SurveyScore]


def answered(answers: dict[str, Answer]) -> dict[str, object]:
    return {
        "answers": {name: answer.shares for name, answer in answers.items()},
        "abstentions": {
            name: answer.abstention for name, answer in answers.items() if answer.abstention
        },
    }


def score_survey(asked: SurveyContext, given: Sequence[AnsweredQuestion]) -> SurveyScore:
    questions = [_score(each) for each in given]
    ours = [each for each in questions if each.answers["audience"]]

    def mean(among: Sequence[SurveyQuestion], scores: Sequence[float | None]) -> float:
        return float(
            family_mean(
                np.array([each or 0.0 for each in scores]), np.array([each.group for each in among])
            )
        )

    columns = {name: [each.ndam[name] for each in ours] for name in given[0].answers}
    columns |= {name: [getattr(each, name) for each in ours] for name in ("ceiling", "noise_limit")}
    return SurveyScore(
        **{name: getattr(asked, name) for name in SurveyContext.model_fields},
        coverage=sum(1 - each.abstained_weight.get("audience", 0) for each in ours)
        / len(questions),
        answered=len(ours),
        ndam=mean(questions, [each.ndam["audience"] for each in questions]),
        when_answered={name: mean(ours, scores) for name, scores in columns.items()}
        if ours
        else None,
        questions=questions,
    )


def stored_surveys(audience_store: AudienceStore, run_id: str) -> list[SurveyScore]:
    path = audience_store.external / f"{run_id}.json"
    return read_document(path, ExternalScores).surveys if path.exists() else []


def configured_surveys(
    audience_store: AudienceStore, run_id: str, settings: Settings
) -> list[SurveyScore]:
    """Those of a run's that the settings still attach."""
    entries = {entry.key for entry in settings.surveys_of(audience_store.audience)}
    return (
        [each for each in stored_surveys(audience_store, run_id) if each.entry in entries]
        if entries
        else []
    )


def _score(question: AnsweredQuestion) -> SurveyQuestion:
    real = np.array(question.real)
    counts = np.rint(real * question.n).astype(np.int64)
    return SurveyQuestion(
        **{name: getattr(question, name) for name in AnsweredQuestion.model_fields},
        ndam={
            name: float(ndam(np.array(said), real)) if said else None
            for name, said in question.answers.items()
        },
        ceiling=human_ceiling(counts),
        noise_limit=noise_limit(counts),
    )
