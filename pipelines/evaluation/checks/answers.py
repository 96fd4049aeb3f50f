"""Checks on what the answerers saw and said."""

import math

import polars as pl

from pipelines.evaluation.checks.suite import CheckResult, expect
from pipelines.method.answerers.answers import Answer, Answers, SyntheticAnswers
from pipelines.method.questions.family import Question, Questionnaire
from pipelines.reviews.training import TrainingReviews
from pipelines.scoring.leak_alarm import LEAST_QUESTIONS, REFUSE_BELOW
from pipelines.scoring.run import Run


def evidence_is_from_training(
    synthetic_answers: SyntheticAnswers, training_reviews: TrainingReviews
) -> CheckResult:
    """Every review that was retrieved is a training review, in the version that training holds."""
    evidence, facts = synthetic_answers.evidence, training_reviews.facts
    cited = pl.Series(
        [version for found in evidence.values() for version in found.cited], dtype=pl.UInt64
    )
    strangers = set(cited.filter(~cited.is_in(facts["version"].implode())))
    train_end = training_reviews.windows.train_end
    rows = [
        {
            "subject": question,
            "outside_training": len(strangers.intersection(found.cited))
            + max(0, found.matches - facts.height),
            "days_after_cutoff": ((found.newest_match or train_end) - train_end).days,
        }
        for question, found in evidence.items()
    ]
    return expect(
        pl.DataFrame(rows),
        {"outside_training": (0, 0), "days_after_cutoff": (None, 0)},
        "The evidence for {subject} comes from outside the training window; correct the retriever and run again.",
    )


def answers_are_distributions(result: Answers, questions: Questionnaire) -> CheckResult:
    """Every question has shares that fit its options, are not negative and sum to 1, or a reason for abstaining."""
    rows = [
        {
            "subject": f"{answerer}'s answer to {question.id}",
            "fault": _fault(answers.get(question.id), question),
        }
        for answerer, answers in result.by_answerer.items()
        for question in questions.questions
    ]
    return expect(
        pl.DataFrame(rows, schema={"subject": pl.String, "fault": pl.Float64}),
        {"fault": (0, 1e-6)},
        "The {subject} is not a distribution over its options; correct that answerer and run again.",
    )


def _fault(answer: Answer | None, question: Question) -> float | None:
    """How far the shares are from a distribution, or None where they cannot be read as one."""
    if answer is None or (answer.shares is None) == (not answer.abstention):
        return None
    if answer.shares is None:
        return 0.0
    if len(answer.shares) != len(question.options) or not all(
        0 <= share < math.inf for share in answer.shares
    ):
        return None
    return abs(sum(answer.shares) - 1)


def no_suspected_leak(scores: Run) -> CheckResult:
    """The audience is not much closer to the real answers than someone who knew the true distribution would be."""
    alarm = scores.leak_alarm
    if alarm.ratio is None:
        return CheckResult(
            True, f"Not testable: it needs {LEAST_QUESTIONS} questions and has {alarm.questions}."
        )
    cure = "make sure that held-out reviews are not repeated in the training window under other ids or dates"
    cure = (
        "find out whether it saw the hidden reviews, or an earlier run's real answers"
        if scores.outside
        else cure
    )
    return expect(
        pl.DataFrame({"subject": ["audience"], "ratio": [alarm.ratio]}),
        {"ratio": (REFUSE_BELOW, None)},
        f"A leak is suspected, since the audience's error is only {alarm.ratio:.2f} of what sampling noise alone "
        f"gives; {cure}.",
    )
