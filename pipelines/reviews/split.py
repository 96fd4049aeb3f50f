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
from pipelines.store.queries import query


@dataclass(frozen=True)
class Split:
    training: TrainingReviews
    heldout: HeldOutReviews


@functools.lru_cache(maxsize=1)
def split(corpus: Corpus, windows: Windows) -> Split:
    sides = sides_of(corpus.versions, windows)
    training = TrainingReviews(corpus, sides.filter(~pl.col("held_out"))["row"], windows)
    held_out = sides.filter("held_out")["row"]
    holdout = Holdout(
        **dict(windows) | {"train_start": windows.train_start or training.facts["day"].min()},
        method=corpus.order,
        train_reviews=len(training),
        test_reviews=len(held_out),
    )
    warnings = (
        data_warnings(corpus.versions, corpus.catalogue.scale, windows.test_end)
        if corpus.order == "time"
        else ()
    )
    return Split(training, HeldOutReviews(corpus, held_out, holdout, warnings))


def sides_of(versions: pl.DataFrame, windows: Windows) -> pl.DataFrame:
    return query("split_reviews", {"versions": versions}, **dict(windows))


def all_reviews(corpus: Corpus, windows: Windows) -> TrainingReviews:
    """Everything up to the as-of date, as production would train on it. Nothing is held out."""
    tomorrow = windows.test_end + dt.timedelta(1)
    through = Windows(
        train_start=windows.train_start,
        train_end=windows.test_end,
        test_start=tomorrow,
        test_end=tomorrow,
    )
    return TrainingReviews(
        corpus, sides_of(corpus.versions, through).filter(~pl.col("held_out"))["row"], through
    )
