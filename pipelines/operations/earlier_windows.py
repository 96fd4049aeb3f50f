"""The earlier test windows that give an audience a track record at its first run or night.

A window whose run is up to date is never chosen again, so later runs and nights seldom add any.
"""

import datetime as dt

import polars as pl

from pipelines.config.settings import Method, Settings
from pipelines.evaluation.context import Evaluation
from pipelines.operations.newest_reviews import was_turned_down
from pipelines.reviews.coverage import find_gap
from pipelines.scoring.archive import current_run_id, dates_in, load_run
from pipelines.store.store import Store

DEFAULT_COUNT = 8


def count_to_score(settings: Settings, method: Method, asked: int | None = None) -> int:
    """How many earlier windows to look at. A language model costs money, so it must be asked."""
    if asked is not None:
        return asked
    if settings.holdout.earlier_windows is not None:
        return settings.holdout.earlier_windows
    return 0 if method.llm else DEFAULT_COUNT


def unscored_windows(newest: Evaluation, count: int, *, with_stale: bool = True) -> list[dt.date]:
    """The as-of dates, newest first, that are missing from the `count` windows before this one.

    A window with too few reviews is left out. There are none for a date that is not the audience's
    newest, or that cannot be scored itself, since the track record would not end there.

    `with_stale` adds the backtests that later reviews or other settings have made out of date.
    Replacing a night's own run is left to a refresh.
    """
    scored = [] if newest.experiment else dates_in(newest.audience_store.scored)
    if not count or any(day > newest.as_of for day in scored):
        return []
    if newest.as_of not in scored and not _can_be_scored(newest):
        return []
    length = dt.timedelta(newest.method.test_days)
    first_review = newest.corpus.versions["day"].min()
    assert isinstance(first_review, dt.date)
    missing = []
    as_of = newest.as_of
    for _ in range(count):
        as_of -= length
        if as_of < first_review:
            break
        nearly_the_same = [day for day in scored if as_of - length < day <= as_of]
        as_of = max(nearly_the_same, default=as_of)
        window = newest.at(as_of)
        is_wanted = not nearly_the_same or (with_stale and _has_stale_backtest(window))
        if is_wanted and _can_be_scored(window):
            missing.append(as_of)
    return missing


def configured_windows(
    store: Store, audience: str, as_of: dt.date, settings: Settings, *, with_stale: bool = True
) -> list[dt.date]:
    """The unscored windows before a date, as many as the settings ask for."""
    evaluation = Evaluation.of(store, audience, as_of, settings)
    count = count_to_score(settings, evaluation.method)
    return unscored_windows(evaluation, count, with_stale=with_stale)


def _has_stale_backtest(evaluation: Evaluation) -> bool:
    audience_store = evaluation.audience_store
    run_id = current_run_id(audience_store, evaluation.as_of)
    return run_id != evaluation.run_id and load_run(audience_store, run_id).occasion == "backtest"


def _can_be_scored(evaluation: Evaluation) -> bool:
    """Whether the date seems to have the reviews for a run, judged without splitting them."""
    windows, versions = evaluation.windows, evaluation.corpus.versions
    day = pl.col("day")
    sizes = versions.select(
        training=(day <= windows.train_end).sum(),
        held_out=day.is_between(windows.test_start, windows.test_end).sum(),
    ).row(0)
    if min(sizes) < evaluation.method.questions.min_answers:
        return False
    return find_gap(versions, windows) is None and not was_turned_down(evaluation)
