"""Checks on what the answerers read and what they answered."""

import datetime as dt
from collections.abc import Sequence

import polars as pl

from pipelines.evaluation.checks.suite import Expectation, NotTestable, Suite
from pipelines.method.answerers.answers import Answer, Answers, SyntheticAnswers
from pipelines.method.questions.family import Questionnaire
from pipelines.reviews.training import TrainingReviews
from pipelines.scoring.leak_alarm import LEAST_QUESTIONS, REFUSE_BELOW
from pipelines.scoring.run import Run

_TOTAL_TOLERANCE = 1e-6


def evidence_is_from_training(
    synthetic_answers: SyntheticAnswers, training_reviews: TrainingReviews
) -> Suite:
    """Every review that was retrieved is a training review, in the version that training holds."""
    train_end = dt.datetime.combine(training_reviews.windows.train_end, dt.time.min)
    failure = (
        "The evidence for {question} comes from outside the training window; "
        "correct the retriever and run again."
    )
    return Suite(
        _citations(synthetic_answers, training_reviews),
        [
            Expectation(
                "ExpectColumnPairValuesToBeEqual",
                column_A="cited_version",
                column_B="training_version",
                ignore_row_if="both_values_are_missing",
                failure=failure,
            ),
            Expectation(
                "ExpectColumnValuesToBeBetween",
                column="matches",
                max_value=len(training_reviews),
                failure=failure,
            ),
            Expectation(
                "ExpectColumnValuesToBeBetween",
                column="newest_match",
                max_value=train_end,
                failure=failure,
            ),
        ],
    )


def _citations(answers: SyntheticAnswers, training: TrainingReviews) -> pl.DataFrame:
    """One row per question and version that it cites, beside that version if training holds it."""
    schema = pl.Schema(
        {
            "question": pl.String(),
            "matches": pl.Int64(),
            "newest_match": pl.Date(),
            "cited_version": pl.UInt64(),
        }
    )
    nothing_cited: Sequence[int | None] = [None]
    rows = [
        (question, evidence.matches, evidence.newest_match, version)
        for question, evidence in answers.evidence.items()
        for version in evidence.cited or nothing_cited
    ]
    citations = pl.DataFrame(rows, schema=schema, orient="row").join(
        training.facts.select(training_version="version"),
        left_on="cited_version",
        right_on="training_version",
        how="left",
        coalesce=False,
        maintain_order="left",
    )
    # pandas would round 64-bit ids to floats in a column that has nulls.
    return citations.cast({"cited_version": pl.String, "training_version": pl.String})


def answers_are_distributions(result: Answers, questions: Questionnaire) -> Suite:
    """Each answer is an abstention, or one share per option, none negative, that sum to 1."""
    failure = (
        "The {answerer}'s answer to {question} is not a distribution over its options; "
        "correct that answerer and run again."
    )
    return Suite(
        _answer_rows(result, questions),
        [
            Expectation(
                "ExpectColumnValuesToBeInSet",
                column="given",
                value_set=["shares", "abstention"],
                failure=failure,
            ),
            Expectation(
                "ExpectColumnPairValuesToBeEqual",
                column_A="shares",
                column_B="options",
                ignore_row_if="either_value_is_missing",
                failure=failure,
            ),
            Expectation(
                "ExpectColumnValuesToBeBetween", column="smallest", min_value=0, failure=failure
            ),
            Expectation(
                "ExpectColumnValuesToBeBetween",
                column="total",
                min_value=1 - _TOTAL_TOLERANCE,
                max_value=1 + _TOTAL_TOLERANCE,
                failure=failure,
            ),
        ],
    )


def unseen_answers_are_distributions(
    result: Answers, questions: Questionnaire
) -> Suite | NotTestable:
    """Each answer about an unseen theme is an abstention, or shares that sum to 1."""
    if not questions.unseen:
        return NotTestable("no theme has enough hidden reviews.")
    return answers_are_distributions(result, Questionnaire(questions=questions.unseen))


def _answer_rows(answers: Answers, questionnaire: Questionnaire) -> pl.DataFrame:
    """One row per answerer and question: the number of shares, their smallest and their total."""
    rows = []
    for answerer, by_question in answers.by_answerer.items():
        for question in questionnaire.questions:
            answer = by_question.get(question.id, Answer())
            row = (answerer, question.id, _given(answer), len(question.options), answer.shares)
            rows.append(row)
    schema = pl.Schema(
        {
            "answerer": pl.String(),
            "question": pl.String(),
            "given": pl.String(),
            "options": pl.Int64(),
            "shares": pl.List(pl.Float64),
        }
    )
    shares = pl.col("shares").list
    return pl.DataFrame(rows, schema=schema, orient="row").with_columns(
        shares=shares.len(), smallest=shares.min(), total=shares.sum()
    )


def _given(answer: Answer) -> str:
    if answer.shares is None:
        return "abstention" if answer.abstention else "nothing"
    return "shares and abstention" if answer.abstention else "shares"


def no_suspected_leak(scores: Run) -> Suite | NotTestable:
    """The audience is not much closer to the real answers than sampling noise allows."""
    alarm = scores.leak_alarm
    if alarm.ratio is None:
        return NotTestable(f"it needs {LEAST_QUESTIONS} questions and has {alarm.questions}.")
    if scores.outside:
        cure = "find out whether it saw the hidden reviews, or an earlier run's real answers"
    else:
        cure = (
            "make sure that held-out reviews are not repeated in the training window under other "
            "ids or dates"
        )
    errors = _weighted_errors(scores)
    return Suite(
        errors,
        [
            Expectation(
                "ExpectColumnSumToBeBetween",
                column="audience_error",
                min_value=REFUSE_BELOW * float(errors["noise_error"].sum()),
                failure=f"A leak is suspected, since the audience's error is only "
                f"{alarm.ratio:.2f} of what sampling noise alone gives; {cure}.",
            )
        ],
    )


def _weighted_errors(run: Run) -> pl.DataFrame:
    """One row per answered question: √n(1 − NDAM), and the same for the noise limit."""
    rows = [(each.id, each.n, each.ndam["audience"], each.noise_limit) for each in run.questions]
    schema = {"question": pl.String, "n": pl.Int64, "ndam": pl.Float64, "noise_limit": pl.Float64}
    answered = pl.DataFrame(rows, schema=schema, orient="row").drop_nulls("ndam")
    weight = pl.col("n").sqrt()
    return answered.with_columns(
        audience_error=weight * (1 - pl.col("ndam")),
        noise_error=weight * (1 - pl.col("noise_limit")),
    )
