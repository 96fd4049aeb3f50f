"""The real answers: how the held-out reviews answer each question."""

import math

import numpy as np
from numpy.typing import NDArray

from pipelines.config.settings import QuestionSettings
from pipelines.method.labels.codebook import Codebook, label
from pipelines.method.labels.topics import Topic
from pipelines.method.questions.counting import count_answers
from pipelines.method.questions.family import Question, Questionnaire
from pipelines.method.questions.registry import Shortlist, shortlist
from pipelines.method.questions.theme_rating import theme_rating_questions
from pipelines.reviews.heldout import HeldOutReviews
from pipelines.reviews.windows import Holdout
from pipelines.scoring.changes import Changes
from pipelines.scoring.slices import Census, take_census
from pipelines.store.files import Document


class RealAnswer(Document):
    question: Question
    weekly_counts: list[list[int]]
    """Weeks × options. A week is a seven-day block, counted back from the as-of date."""

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.asarray(np.sum(self.weekly_counts, axis=0))


class Skipped(Document):
    """A question that had too few real answers to be scored."""

    id: str
    n: int
    reason: str
    text: str


class RealAnswers(Document):
    answers: list[RealAnswer]
    skipped: list[Skipped]
    over_limit: list[str]
    """The ids of the questions that `questions.max_per_family` left out."""
    themes: list[Topic]
    features: list[Topic]
    holdout: Holdout
    census: Census | None = None
    """Null if no review was held out."""
    warnings: list[str]
    changes: Changes | None = None
    unseen: list[RealAnswer] = []  # noqa: RUF012
    """The ratings of every theme that has enough hidden mentions, whatever the families."""

    def blind(self) -> Questionnaire:
        """The questions alone, without their answers or counts. Answerers get only this."""
        return Questionnaire(
            questions=[answer.question for answer in self.answers],
            unseen=[answer.question for answer in self.unseen],
        )


def count_real_answers(
    heldout: HeldOutReviews,
    codebook: Codebook,
    settings: QuestionSettings,
    fixed: Questionnaire | None = None,
) -> RealAnswers:
    """Choose the questions unless they are `fixed`, count their answers, and skip the thin ones."""
    if fixed:
        chosen = Shortlist(fixed.questions, over_limit=[])
    else:
        platforms = heldout.facts["platform"].drop_nulls().unique().to_list()
        chosen = shortlist(codebook, platforms, settings)
    counted = _count_by_week(chosen.questions, heldout, codebook) if chosen.questions else []
    answers, skipped = [], []
    for answer in counted:
        n = int(answer.counts.sum())
        if n >= settings.min_answers:
            answers.append(answer)
        else:
            question = answer.question
            reason = f"{n} real answers, where {settings.min_answers} are needed"
            skipped.append(Skipped(id=question.id, n=n, reason=reason, text=question.text))
    return RealAnswers(
        answers=answers,
        skipped=skipped,
        over_limit=[question.id for question in chosen.over_limit],
        themes=codebook.themes,
        features=codebook.features,
        holdout=heldout.windows,
        census=take_census(heldout, codebook.platforms) if len(heldout) else None,
        warnings=[*heldout.warnings, *_over_limit_warnings(codebook, chosen.over_limit)],
    )


def count_theme_ratings(
    heldout: HeldOutReviews, codebook: Codebook, min_answers: int
) -> list[RealAnswer]:
    """The real ratings of each theme that enough hidden reviews mention."""
    questions = theme_rating_questions(codebook)
    counted = _count_by_week(questions, heldout, codebook) if questions else []
    return [answer for answer in counted if answer.counts.sum() >= min_answers]


def _count_by_week(
    questions: list[Question], heldout: HeldOutReviews, codebook: Codebook
) -> list[RealAnswer]:
    age = np.datetime64(heldout.windows.test_end) - heldout.facts["day"].to_numpy()
    weeks = age.astype(int) // 7
    week_count = math.ceil(heldout.windows.test_days / 7)
    counts_by_week = count_answers(label(heldout, codebook), questions, weeks, week_count)
    weekly = counts_by_week.weighted(np.eye(week_count))
    return [
        RealAnswer(question=question, weekly_counts=counts.astype(int).tolist())
        for question, counts in zip(questions, weekly, strict=True)
    ]


def _over_limit_warnings(codebook: Codebook, over_limit: list[Question]) -> list[str]:
    """Warn if the limit on questions left out a topic that the user configured."""
    configured = {
        topic.name
        for topic in (*codebook.themes, *codebook.features)
        if topic.source == "configured"
    }
    lost = [
        question.id
        for question in over_limit
        if len(question.subjects) == 1 and question.subjects[0] in configured
    ]
    if not lost:
        return []
    return [
        f"questions.max_per_family left out {', '.join(lost)}; raise it to ask about every pattern."
    ]
