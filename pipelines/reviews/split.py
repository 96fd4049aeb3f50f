"""Splitting an audience's reviews by time."""

import datetime as dt
import functools
from dataclasses import dataclass

import polars as pl

from pipelines.reviews.corpus import Corpus
from pipelines.reviews.heldout import HeldOutReviews
from pipelines.reviews.training import TrainingReviews
from pipelines.reviews.warnings import data_warnings
from pipelines.reviews.windows import Holdout, Windows
from pipelines.threads import DATES_AT_ONCE


@dataclass(frozen=True)
class Split:
    corpus: Corpus
    training: TrainingReviews
    heldout: HeldOutReviews


@functools.lru_cache(maxsize=DATES_AT_ONCE)
def split(corpus: Corpus, windows: Windows) -> Split:
    """Divide a corpus into its training reviews and its held-out reviews."""
    sides = assign_sides(corpus.spans, windows)
    training = TrainingReviews(corpus, sides.filter(~pl.col("held_out"))["row"], windows)
    held_out = sides.filter("held_out")["row"]
    holdout = Holdout(
        train_start=windows.train_start or training.facts.select(pl.min("day")).item(),
        train_end=windows.train_end,
        test_start=windows.test_start,
        test_end=windows.test_end,
        method=corpus.order,
        train_reviews=len(training),
        test_reviews=len(held_out),
    )
    warnings: tuple[str, ...] = ()
    if corpus.order == "time":
        warnings = data_warnings(corpus.versions, corpus.catalogue.scale, windows.test_end)
    return Split(corpus, training, HeldOutReviews(corpus, held_out, holdout, warnings))


def assign_sides(spans: pl.DataFrame, windows: Windows) -> pl.DataFrame:
    """For each review in either window, the `row` of its version and whether it is `held_out`.

    Training has each review as it stood at the cut-off, so no later edit reaches it. The test
    window has the other reviews, as they stood at its end. `spans` is as `Corpus.spans`.
    """
    day = pl.col("day")
    is_training = _counts_on(windows.train_end) & (day >= (windows.train_start or dt.date.min))
    # Only a version that was replaced can be in training while another is in the test window.
    edited_since = pl.col("review").filter(is_training & pl.col("replaced_on").is_not_null())
    is_held_out = (
        _counts_on(windows.test_end)
        & (day >= windows.test_start)
        & ~is_training
        & ~pl.col("review").is_in(edited_since.implode())
    )
    sides = spans.select("row", training=is_training, held_out=is_held_out)
    return sides.filter(pl.col("training") | pl.col("held_out")).drop("training")


def _counts_on(day: dt.date) -> pl.Expr:
    """Whether a version is its review's newest at the end of a day."""
    return (pl.col("known_on") <= day) & (pl.col("replaced_on") > day).fill_null(True)


def all_reviews(corpus: Corpus, windows: Windows) -> TrainingReviews:
    """All reviews up to the as-of date as training reviews, for use when nothing is held out."""
    tomorrow = windows.test_end + dt.timedelta(1)
    extended = Windows(
        train_start=windows.train_start,
        train_end=windows.test_end,
        test_start=tomorrow,
        test_end=tomorrow,
    )
    sides = assign_sides(corpus.spans, extended)
    return TrainingReviews(corpus, sides.filter(~pl.col("held_out"))["row"], extended)
