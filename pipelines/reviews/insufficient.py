"""Explaining why a split is too small or too patchy to score, and what the user can change."""

import datetime as dt

import polars as pl

from pipelines.config.limits import MAX_TEST_DAYS
from pipelines.config.settings import Method
from pipelines.reviews.coverage import CoverageGap, find_gap
from pipelines.reviews.heldout import HeldOutReviews
from pipelines.reviews.random_split import ShuffledCorpus
from pipelines.reviews.split import Split, assign_sides
from pipelines.reviews.windows import Insufficient, Windows


def too_few_reviews(sides: Split, method: Method) -> Insufficient:
    """The outcome when one side of the split has fewer reviews than `min_answers`."""
    holdout = sides.heldout.windows
    needed = method.questions.min_answers
    if holdout.train_reviews < needed:
        cause = f"{holdout.train_reviews} training reviews up to {holdout.train_end}"
    else:
        cause = (
            f"{holdout.test_reviews} held-out reviews from {holdout.test_start} "
            f"to {holdout.test_end}"
        )
    test_days = _suggest_test_days(sides, method)
    advice = _advice_for_too_few(sides, method, test_days)
    return _outcome(sides.heldout, f"has {cause} and needs {needed}; {advice}", test_days)


def no_question(heldout: HeldOutReviews, method: Method) -> Insufficient:
    """The outcome when there are enough reviews, but no question has enough real answers."""
    return _outcome(
        heldout,
        f"has no question with {method.questions.min_answers} real answers as of "
        f"{heldout.windows.test_end}; add the rating family to questions.families, "
        "or raise --test-days",
    )


def uncovered_window(sides: Split) -> Insufficient | None:
    """The outcome when much of the test window has almost no reviews. None if it is covered."""
    heldout = sides.heldout
    gap = _gap_in(sides)
    if gap is None:
        return None
    return _outcome(
        heldout,
        f"has next to no reviews on {gap.empty_days} of the {heldout.windows.test_days} days of "
        f"its test window, with {gap.reviews or 'none'} from {gap.first} to {gap.last}; "
        f"{_advice_for_gap(gap)}",
    )


def _advice_for_too_few(sides: Split, method: Method, test_days: int | None) -> str:
    heldout = sides.heldout
    if sides.corpus.versions.is_empty():
        return f"no review has what audiences.{heldout.audience} asks for, so change that"
    if test_days:
        return (
            f"a test window of {test_days} days would do "
            f"(test_days in the settings, or `run --test-days {test_days}`)"
        )
    if heldout.windows.train_reviews >= method.questions.min_answers:
        gap = _gap_in(sides)
        if gap:
            return f"it has next to none from {gap.first} to {gap.last}, so {_advice_for_gap(gap)}"
    if method.train_start or method.train_end:
        return "choose other dates for --train-start, --train-end or --as-of"
    return "give another --as-of date, or ingest more reviews"


def _gap_in(sides: Split) -> CoverageGap | None:
    corpus = sides.corpus
    if isinstance(corpus, ShuffledCorpus):
        # Use the true dates, so that a random split is scored only where the split by time is.
        corpus = corpus.original
    return find_gap(corpus.versions, sides.heldout.windows)


def _advice_for_gap(gap: CoverageGap) -> str:
    missing = "newer ones" if gap.is_ongoing else "those days' reviews if any are missing"
    return f"ingest {missing}, or give --as-of {gap.first - dt.timedelta(1)}"


def _outcome(heldout: HeldOutReviews, reason: str, test_days: int | None = None) -> Insufficient:
    """`reason` completes a sentence that starts with the audience's name."""
    return Insufficient(
        audience=heldout.audience,
        as_of=heldout.windows.test_end,
        simulated=heldout.simulated,
        holdout=heldout.windows,
        reason=f"{heldout.audience} {reason}.",
        suggested_test_days=test_days,
    )


def _suggest_test_days(sides: Split, method: Method) -> int | None:
    """The test window length nearest to the present one that could be scored, if there is one."""
    windows = sides.heldout.windows
    as_of = windows.test_end
    versions = sides.corpus.versions
    needed = method.questions.min_answers
    first_days = versions.group_by("review").agg(pl.col("day").min())["day"]
    days = first_days.filter(first_days <= as_of).sort()
    if len(days) < 2 * needed:
        return None
    earliest_start = days[needed - 1] + dt.timedelta(1)
    latest_start = days[-needed]
    start: dt.date = min(latest_start, max(windows.test_start, earliest_start))
    train_end = method.train_end or start - dt.timedelta(1)
    candidate = Windows(
        train_start=method.train_start, train_end=train_end, test_start=start, test_end=as_of
    )
    if train_end >= start or candidate.test_days > MAX_TEST_DAYS:
        return None
    held_out = assign_sides(sides.corpus.spans, candidate)["held_out"]
    has_enough = min(held_out.sum(), (~held_out).sum()) >= needed
    return candidate.test_days if has_enough and not find_gap(versions, candidate) else None
