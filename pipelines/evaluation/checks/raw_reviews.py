"""The check on each new batch of reviews, which runs before the batch is stored.

The readers set unusable rows aside, so a failure here means that one of them let a row through.
"""

import datetime as dt
from dataclasses import dataclass

import polars as pl

from pipelines.config.limits import EARLIEST
from pipelines.errors import RefusalError
from pipelines.evaluation.checks.archive import store_validation
from pipelines.evaluation.checks.suite import CheckResult, Expectation, Suite, run_suite
from pipelines.reviews.corpus import current_corpus
from pipelines.store.files import read_table
from pipelines.store.store import AudienceStore

_REQUIRED = ("version", "created_at", "rating")
_CURE = "so nothing was loaded. That is a fault in Hindcast; please report it."


def reviews_are_well_formed(batch: pl.DataFrame, scale: range, now: dt.datetime) -> Suite:
    """Every new review version is there once, with a possible time and a rating on the scale."""
    # The result quotes the earliest and latest value, so it is given no review's exact time.
    return Suite(
        batch.select(_REQUIRED).with_columns(pl.col("created_at").dt.truncate("1d")),
        [
            *(
                Expectation(
                    "ExpectColumnValuesToNotBeNull",
                    column=column,
                    failure=f"A review has no {column}, {_CURE}",
                )
                for column in _REQUIRED
            ),
            Expectation(
                "ExpectColumnValuesToBeUnique",
                column="version",
                failure=f"A review would be stored twice, {_CURE}",
            ),
            Expectation(
                "ExpectColumnValuesToBeInSet",
                column="rating",
                value_set=list(scale),
                failure=f"The rating {{rating}} is not on the audience's scale, {_CURE}",
            ),
            Expectation(
                "ExpectColumnMinToBeBetween",
                column="created_at",
                min_value=dt.datetime.combine(EARLIEST, dt.time.min),
                failure=f"A review is dated before {EARLIEST.year}, {_CURE}",
            ),
            Expectation(
                "ExpectColumnMaxToBeBetween",
                column="created_at",
                max_value=dt.datetime.combine(now.date(), dt.time.max),
                failure=f"A review is dated in the future, {_CURE}",
            ),
        ],
    )


def check_newest_batch(audience_store: AudienceStore, now: dt.datetime) -> CheckResult:
    """Run the check again on the batch that the audience stored last."""
    corpus = current_corpus(audience_store)
    batch = read_table(corpus.paths[-1], list(_REQUIRED))
    suite = reviews_are_well_formed(batch, corpus.catalogue.scale, now)
    return run_suite(reviews_are_well_formed.__name__, suite)


@dataclass
class BatchChecker:
    """Checks each batch that one run would add to an audience, and remembers the last result."""

    audience_store: AudienceStore
    result: CheckResult | None = None
    """None until a batch has been checked."""

    def __call__(self, batch: pl.DataFrame, scale: range, now: dt.datetime) -> None:
        name = reviews_are_well_formed.__name__
        result = run_suite(name, reviews_are_well_formed(batch, scale, now))
        about = {"audience": self.audience_store.audience}
        folder = self.audience_store.validations / "ingest"
        store_validation(folder, "raw_reviews", name, result, about)
        # A later batch that passes must not hide one that was refused.
        if self.result is None or self.result.passed:
            self.result = result
        if not result.passed:
            raise RefusalError(result.message)
