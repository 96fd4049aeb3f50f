"""Answers that somebody else's audience gave to a blind pack."""

import datetime as dt

from pipelines.method.answerers.answers import Answer, Evidence, SyntheticAnswers
from pipelines.method.questions.family import Questionnaire
from pipelines.store.files import Document

UNANSWERED = Answer(abstention="it gave no answer")


class Submission(Document):
    answers: dict[str, Answer]
    given_reviews_through: dt.date | None
    """The end of training in the latest pack that this home has exported from the same reviews."""


def answer_from_outside(
    submission: Submission, questionnaire: Questionnaire, ours: SyntheticAnswers
) -> SyntheticAnswers:
    """Take the submission as the audience's answers.

    Hindcast's own personas stay as the ungrounded baseline, so that every audience is compared with
    the same five baselines.
    """
    answers = {
        question.id: submission.answers.get(question.id, UNANSWERED)
        for question in questionnaire.questions
    }
    return SyntheticAnswers(
        by_answerer={"audience": answers, "ungrounded": ours.by_answerer["ungrounded"]},
        evidence=dict.fromkeys(answers, Evidence(matches=0, newest_match=None, near_matches=[])),
        personas=[],
        personas_built_through=max(
            ours.personas_built_through, submission.given_reviews_through or dt.date.min
        ),
    )
