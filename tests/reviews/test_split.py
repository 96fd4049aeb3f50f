import datetime as dt

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.reviews.corpus import spans_of
from pipelines.reviews.insufficient import too_few_reviews, uncovered_window
from pipelines.reviews.split import assign_sides
from pipelines.reviews.windows import Windows
from tests.builders import AS_OF, TEST_START, day, load, method, reviews, sides

START = dt.date(2025, 1, 1)
# Times crowd around midnight, where a window's edge is.
histories = st.lists(
    st.tuples(st.integers(0, 7), st.integers(0, 11), st.sampled_from([0, 1, 86_399])),
    min_size=1,
    max_size=25,
    unique=True,
)


@st.composite
def windows(draw):
    train_start, train_end, before_test, test_end = sorted(draw(st.lists(st.integers(0, 10), min_size=4, max_size=4)))
    return Windows(
        train_start=draw(st.sampled_from([None, START + dt.timedelta(train_start)])),
        train_end=START + dt.timedelta(train_end),
        test_start=START + dt.timedelta(before_test + 1),
        test_end=START + dt.timedelta(test_end + 1),
    )


def written(days, seconds):
    return dt.datetime.combine(START, dt.time()) + dt.timedelta(days, seconds)


def split_history(history, chosen):
    """The training and the held-out versions, as they appear in the history."""
    versions = pl.DataFrame(
        [{"review": r, "version": r * 10**7 + d * 10**5 + s, "created_at": written(d, s)} for r, d, s in history]
    ).with_columns(known_from="created_at", day=pl.col("created_at").dt.date())
    found = assign_sides(spans_of(versions.with_row_index("row")), chosen)
    return [[history[row] for row in found.filter(held_out=side)["row"]] for side in (False, True)]


def as_they_stood(history, last_day):
    """The newest version of each review at the end of a day."""
    return {review: (review, *time) for review, *time in sorted(history) if written(*time).date() <= last_day}


@given(histories, windows())
def test_each_side_has_its_reviews_as_they_stood_and_none_is_on_both(history, chosen):
    training, heldout = split_history(history, chosen)
    at_cutoff, at_end = as_they_stood(history, chosen.train_end), as_they_stood(history, chosen.test_end)
    assert sorted(training) == sorted(
        v for v in at_cutoff.values() if written(*v[1:]).date() >= (chosen.train_start or START)
    )
    others = [version for review, version in at_end.items() if review not in {v[0] for v in training}]
    assert sorted(heldout) == sorted(v for v in others if written(*v[1:]).date() >= chosen.test_start)


@given(histories, windows(), st.randoms())
def test_training_ignores_row_order_and_everything_after_its_cutoff(history, chosen, random):
    past = [version for version in history if written(*version[1:]).date() <= chosen.train_end]
    random.shuffle(past)
    assert split_history([*past, (0, 99, 0)], chosen)[0] == split_history(history, chosen)[0]


def test_the_test_window_includes_both_its_ends(store):
    load(store, reviews((1, 90, 5, "training"), (1, 89, 5, "first"), (1, 0, 5, "last"), (1, -1, 5, "later")))
    both = sides(store)
    assert both.heldout.texts().to_list() == [" first", " last"]
    assert (both.heldout.windows.test_start, both.heldout.windows.train_reviews) == (TEST_START, 1)


def test_the_suggested_window_is_the_shortest_that_would_do(store):
    load(store, reviews((40, 300, 5, "a"), (1, 119, 5, "b"), (29, 3, 5, "c")))
    outcome = too_few_reviews(sides(store), method())
    assert outcome.suggested_test_days == 120
    assert "29 held-out reviews" in outcome.reason


def test_a_young_app_is_offered_a_shorter_window(store):
    load(store, reviews((30, 50, 5, "a"), (30, 5, 5, "b")))
    assert too_few_reviews(sides(store), method()).suggested_test_days == 50


def test_no_window_is_suggested_when_none_would_do(store):
    load(store, reviews((70, 5, 5, "all on one day")))
    assert too_few_reviews(sides(store), method()).suggested_test_days is None


def test_a_window_that_is_mostly_past_the_newest_review_is_not_scored(store):
    load(store, reviews((40, 200, 5, "a"), (40, 46, 5, "b")))
    assert f"--as-of {AS_OF - dt.timedelta(46)}" in uncovered_window(sides(store)).reason
    assert uncovered_window(sides(store, as_of=AS_OF - dt.timedelta(1))) is None


def daily(ages, count=5):
    return [(count, age, 5, "a") for age in ages]


@pytest.mark.parametrize(
    ("groups", "empty_days", "last_good_age"),
    [
        pytest.param(daily(range(43, 300)), 43, 43, id="the end"),
        pytest.param([*daily(range(80, 300)), (1, 0, 5, "stray")], 79, 80, id="a stray review"),
        pytest.param([*daily(range(80, 105)), *daily((0, 20, 40, 60), 1)], 79, 80, id="strays in a young app"),
        pytest.param([*daily(range(43, 300), 20), *daily(range(43), 1)], 43, 43, id="a trickle"),
        pytest.param([*daily(range(100, 300), 20), *daily(range(100), 1)], 90, 100, id="only a trickle"),
        pytest.param(daily([*range(30), *range(60, 300)]), 30, 60, id="the middle"),
        pytest.param(daily([*range(15), *range(29, 50), *range(65, 300)]), 29, 65, id="two gaps"),
        pytest.param(daily([*range(50), *range(400, 500)]), 40, 400, id="the start"),
    ],
)
def test_a_window_with_many_nearly_empty_days_is_not_scored(store, groups, empty_days, last_good_age):
    load(store, reviews(*groups))
    reason = uncovered_window(sides(store)).reason
    assert f"on {empty_days} of the 90 days" in reason
    assert reason.endswith(f"--as-of {day(last_good_age)}.")


AGES = np.arange(400)


@pytest.mark.parametrize(
    "per_day",
    [
        pytest.param(np.full(400, 0.4), id="quiet"),
        pytest.param(np.where(AGES % 7 == 3, 30, 0), id="weekly batches"),
        pytest.param(np.where(AGES % 30 == 25, 90, 0), id="monthly batches"),
        pytest.param(1 + 100 * 0.5 ** (AGES[:120][::-1] / 7), id="a launch that fades"),
        pytest.param(np.where(AGES[:110] >= 80, 100, 2), id="a launch that ends at once"),
        pytest.param(np.where(AGES < 30, 50, 0.2), id="a launch in the window"),
        pytest.param(np.where((AGES > 70) & (AGES < 100), 50, 1), id="a burst"),
        pytest.param(np.where(AGES < 60, 3, 10), id="a fall"),
        pytest.param(np.where(AGES < 200, 1, 20), id="a collapse long ago"),
        pytest.param(np.where(AGES < 14, 0, 10), id="a late fortnight"),
    ],
)
def test_a_quiet_or_uneven_app_is_scored(store, per_day):
    counts = np.random.default_rng(0).poisson(per_day)
    load(store, reviews(*((count, age, 5, "a") for age, count in enumerate(counts.tolist()))))
    assert uncovered_window(sides(store)) is None


def test_many_short_outages_add_up(store):
    load(store, reviews(*daily([age for age in range(300) if age >= 90 or age % 10 < 2])))
    assert "has next to no reviews" in uncovered_window(sides(store)).reason


def test_later_reviews_do_not_cover_a_window(store):
    load(store, reviews(*daily(range(43, 300)), *daily([-1])))
    assert "ingest newer ones" in uncovered_window(sides(store)).reason


def test_a_longer_window_is_not_suggested_where_it_would_be_refused(store):
    load(store, reviews(*daily(range(88, 300))))
    outcome = too_few_reviews(sides(store), method())
    assert (outcome.suggested_test_days, outcome.reason.endswith(f"--as-of {day(88)}.")) == (None, True)
