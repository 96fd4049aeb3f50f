"""What the held-out reviews really said."""

import numpy as np
from numpy.typing import NDArray

from pipelines.config.settings import QuestionSettings
from pipelines.method.labels.codebook import Codebook, label
from pipelines.method.labels.topics import Topic
from pipelines.method.questions.counting import count_answers
from pipelines.method.questions.family import Question, Questionnaire
from pipelines.method.questions.registry import shortlist
from pipelines.reviews.heldout import HeldOutReviews
from pipelines.reviews.windows import Holdout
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
    id: str
    n: int
    reason: str
    text: str


class RealAnswers(Document):
    answers: list[RealAnswer]
    skipped: list[Skipped]
    over_limit: list[str]
    themes: list[Topic]
    features: list[Topic]
    holdout: Holdout
    census: Census | None = None
    warnings: list[str]

    def blind(self) -> Questionnaire:
        """The questions alone: not the answers, and not how many there were."""
        return Questionnaire(questions=[answer.question for answer in self.answers])


def count_real_answers(
    heldout: HeldOutReviews, codebook: Codebook, settings: QuestionSettings
) -> RealAnswers:
    chosen = shortlist(
        codebook, heldout.facts["platform"].drop_nulls().unique().to_list(), settings
    )
    counted = _count(chosen.questions, heldout, codebook) if chosen.questions else []
    asked = [answer for answer in counted if answer.counts.sum() >= settings.min_answers]
    return RealAnswers(
        answers=asked,
        skipped=[
            Skipped(
                id=answer.question.id,
                n=n,
                reason=f"{n} real answers, where {settings.min_answers} are needed",
                text=answer.question.text,
            )
            for answer in counted
            if (n := int(answer.counts.sum())) < settings.min_answers
        ],
        over_limit=[question.id for question in chosen.over_limit],
        themes=codebook.themes,
        features=codebook.features,
        holdout=heldout.windows,
        census=take_census(heldout, codebook.platforms) if len(heldout) else None,
        warnings=[*heldout.warnings, *_unasked(codebook, chosen.over_limit)],
    )


def _count(
    questions: list[Question], heldout: HeldOutReviews, codebook: Codebook
) -> list[RealAnswer]:
    weeks = (np.datetime64(heldout.windows.test_end) - heldout.facts["day"].to_numpy()).astype(
        int
    ) // 7
    week_count = -(-heldout.windows.test_days // 7)
    weekly = count_answers(label(heldout, codebook), questions, weeks, week_count).weighted(
        np.eye(week_count)
    )
    return [
        RealAnswer(question=question, weekly_counts=counts.astype(int).tolist())
        for question, counts in zip(questions, weekly, strict=True)
    ]


def _unasked(codebook: Codebook, over_limit: list[Question]) -> list[str]:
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
    return (
        [
            f"questions.max_per_family left out {', '.join(lost)}; raise it to ask about every pattern."
        ]
        if lost
        else []
    )
