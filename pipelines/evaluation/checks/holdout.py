"""Checks that the training and held-out reviews are apart, and that the real answers suffice."""

import datetime as dt

import polars as pl

from pipelines.config.limits import EARLIEST
from pipelines.config.settings import Method
from pipelines.evaluation.checks.suite import Expectation, Suite
from pipelines.reviews.corpus import Corpus
from pipelines.reviews.heldout import HeldOutReviews
from pipelines.reviews.training import TrainingReviews
from pipelines.scoring.real_answers import RealAnswers


def windows_do_not_overlap(training_reviews: TrainingReviews) -> Suite:
    """The training window, and every review in it, ends before the test window starts."""
    windows = training_reviews.windows
    test_start = dt.datetime.combine(windows.test_start, dt.time.min)
    overlap = (
        f"would overlap the test window, which starts on {windows.test_start}; "
        "give a --train-end before that day."
    )
    return Suite(
        training_reviews.facts.select(
            pl.col("day").unique(maintain_order=True), train_end=windows.train_end
        ),
        [
            Expectation(
                "ExpectColumnMaxToBeBetween",
                column="train_end",
                max_value=test_start,
                strict_max=True,
                failure=f"The training window {overlap}",
            ),
            Expectation(
                "ExpectColumnMaxToBeBetween",
                column="day",
                max_value=test_start,
                strict_max=True,
                failure=f"The training reviews {overlap}",
            ),
        ],
    )


def no_review_on_both_sides(heldout_reviews: HeldOutReviews, raw_reviews: Corpus) -> Suite:
    """No held-out review has a version in the training window."""
    windows = heldout_reviews.windows
    # The training side is selected afresh here, so that the check does not trust the split.
    training_versions = raw_reviews.versions.filter(
        pl.col("known_from").dt.date() <= windows.train_end,
        pl.col("day") >= (windows.train_start or EARLIEST),
    )
    both_sides = pl.concat([training_versions["review"].unique(), heldout_reviews.facts["review"]])
    return Suite(
        both_sides.to_frame("review"),
        [
            Expectation(
                "ExpectColumnValuesToBeUnique",
                column="review",
                failure="A review is on both sides of the split, which is a fault in Hindcast; "
                "please report it.",
            )
        ],
    )


def enough_real_answers(real_answers: RealAnswers, method: Method) -> Suite:
    """Every question that will be scored has at least `min_answers` real answers."""
    minimum = method.questions.min_answers
    rows = [(real.question.id, int(real.counts.sum())) for real in real_answers.answers]
    return Suite(
        pl.DataFrame(rows, schema={"question": pl.String, "n": pl.Int64}, orient="row"),
        [
            Expectation(
                "ExpectColumnValuesToBeBetween",
                column="n",
                min_value=minimum,
                failure=f"{{question}} would be scored on under {minimum} real answers, which is "
                "a fault in Hindcast; please report it.",
            )
        ],
    )
