"""Saying that a split is too small or too patchy to score, and what would do."""

import datetime as dt

import polars as pl

from pipelines.config.limits import MAX_TEST_DAYS
from pipelines.config.settings import Method
from pipelines.reviews.coverage import CoverageGap, find_gap
from pipelines.reviews.heldout import HeldOutReviews
from pipelines.reviews.random_split import ShuffledCorpus
from pipelines.reviews.split import sides_of
from pipelines.reviews.windows import Insufficient, Windows


def too_few_reviews(heldout: HeldOutReviews, method: Method) -> Insufficient:
    """One side has fewer reviews than a question needs answers."""
    holdout, needed = heldout.windows, method.questions.min_answers
    days = _test_days_that_would_do(heldout, method)
    if holdout.train_reviews < needed:
        cause = f"{holdout.train_reviews} training reviews up to {holdout.train_end}"
    else:
        cause = f"{holdout.test_reviews} held-out reviews from {holdout.test_start} to {holdout.test_end}"
    if heldout.corpus.versions.is_empty():
        cure = f"no review has what audiences.{heldout.corpus.audience_store.audience} asks for, so change that"
    elif holdout.train_reviews >= needed and not days and (gap := _gap_in(heldout)):
        cure = f"it has next to none from {gap.first} to {gap.last}, so {_cure_for(gap)}"
    elif days:
        cure = f"a test window of {days} days would do (test_days in the settings, or `run --test-days {days}`)"
    elif method.train_start or method.train_end:
        cure = "choose other dates for --train-start, --train-end or --as-of"
    else:
        cure = "give another --as-of date, or ingest more reviews"
    return _outcome(heldout, f"has {cause} and needs {needed}; {cure}", days)


def no_question(heldout: HeldOutReviews, method: Method) -> Insufficient:
    """There are reviews enough, but none of the configured families has a question that enough of them answer."""
    cause = f"has no question with {method.questions.min_answers} real answers as of {heldout.windows.test_end}"
    return _outcome(
        heldout, f"{cause}; add the rating family to questions.families, or raise --test-days", None
    )


def uncovered_window(heldout: HeldOutReviews) -> Insufficient | None:
    """Too many of the test window's days have next to no reviews, so the others must not pass for a whole window."""
    gap = _gap_in(heldout)
    if gap is None:
        return None
    cause = (
        f"has next to no reviews on {gap.empty_days} of the {heldout.windows.test_days} days of its test window, with "
        f"{gap.reviews or 'none'} from {gap.first} to {gap.last}"
    )
    return _outcome(heldout, f"{cause}; {_cure_for(gap)}", None)


def _gap_in(heldout: HeldOutReviews) -> CoverageGap | None:
    """A random split is judged on the true dates, so that it is scored only where the split by time is."""
    corpus = (
        heldout.corpus.original if isinstance(heldout.corpus, ShuffledCorpus) else heldout.corpus
    )
    return find_gap(corpus.versions, heldout.windows)


def _cure_for(gap: CoverageGap) -> str:
    missing = "newer ones" if gap.is_closing else "those days' reviews if any are missing"
    return f"ingest {missing}, or give --as-of {gap.first - dt.timedelta(1)}"


def _outcome(heldout: HeldOutReviews, why: str, test_days: int | None) -> Insufficient:
    audience_store = heldout.corpus.audience_store
    return Insufficient(
        audience=audience_store.audience,
        as_of=heldout.windows.test_end,
        simulated=audience_store.store.manifest.simulated,
        holdout=heldout.windows,
        reason=f"{audience_store.audience} {why}.",
        suggested_test_days=test_days,
    )


def _test_days_that_would_do(heldout: HeldOutReviews, method: Method) -> int | None:
    """The length nearest the present one that leaves enough on both sides, tried before it is offered."""
    as_of, versions, needed = (
        heldout.windows.test_end,
        heldout.corpus.versions,
        method.questions.min_answers,
    )
    first_days = versions.group_by("review").agg(pl.col("day").min())["day"]
    days = first_days.filter(first_days <= as_of).sort()
    if len(days) < 2 * needed:
        return None
    start: dt.date = min(
        days[-needed], max(heldout.windows.test_start, days[needed - 1] + dt.timedelta(1))
    )
    train_end = method.train_end or start - dt.timedelta(1)
    trial = Windows(
        train_start=method.train_start, train_end=train_end, test_start=start, test_end=as_of
    )
    if train_end >= start or trial.test_days > MAX_TEST_DAYS:
        return None
    held_out = sides_of(versions, trial)["held_out"]
    enough = min(held_out.sum(), (~held_out).sum()) >= needed
    return trial.test_days if enough and not find_gap(versions, trial) else None
