"""Checks that the two sides are apart, and that the real answers are enough."""

import polars as pl

from pipelines.config.limits import EARLIEST
from pipelines.config.settings import Method
from pipelines.evaluation.checks.suite import CheckResult, expect
from pipelines.reviews.heldout import HeldOutReviews
from pipelines.reviews.training import TrainingReviews
from pipelines.scoring.real_answers import RealAnswers


def windows_do_not_overlap(training_reviews: TrainingReviews) -> CheckResult:
    """The training window, and every review in it, ends before the test window starts."""
    windows = training_reviews.windows
    ends = {
        "The training window": windows.train_end,
        "The training reviews": training_reviews.facts["day"].max(),
    }
    frame = pl.DataFrame({"subject": list(ends), "end": list(ends.values())})
    return expect(
        frame.select("subject", days_apart=(windows.test_start - pl.col("end")).dt.total_days()),
        {"days_apart": (1, None)},
        f"{{subject}} would overlap the test window, which starts on {windows.test_start}; "
        "give a --train-end before that day.",
    )


def no_review_on_both_sides(heldout_reviews: HeldOutReviews) -> CheckResult:
    """No held-out review has a version in the training window. This is recounted, and does not trust the split."""
    windows = heldout_reviews.windows
    training = heldout_reviews.corpus.versions.filter(
        pl.col("known_from").dt.date() <= windows.train_end,
        pl.col("day") >= (windows.train_start or EARLIEST),
    )
    shared = heldout_reviews.facts["review"].is_in(training["review"].implode()).sum()
    return expect(
        pl.DataFrame({"subject": ["held-out reviews"], "also_in_training": [shared]}),
        {"also_in_training": (0, 0)},
        f"{shared} reviews are on both sides of the split, which is a fault in Hindcast; please report it.",
    )


def enough_real_answers(real_answers: RealAnswers, method: Method) -> CheckResult:
    """Every question that will be scored has at least `min_answers` real answers."""
    least = method.questions.min_answers
    return expect(
        pl.DataFrame(
            [
                {"subject": real.question.id, "n": int(real.counts.sum())}
                for real in real_answers.answers
            ]
        ),
        {"n": (least, None)},
        f"{{subject}} would be scored on under {least} real answers, which is a fault in Hindcast; please report it.",
    )
