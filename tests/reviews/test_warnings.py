import datetime as dt

import numpy as np
import pytest

from tests.builders import app_reviews, day, evaluate, load, reviews, sides


def daily(ages, platform="ios", ratings=(1, 2, 3, 4, 5), text="a"):
    return [(1, age, rating, text, platform) for age in ages for rating in ratings]


def warnings(store, *groups):
    load(store, reviews(*groups))
    return sides(store).heldout.warnings


def test_only_a_platform_that_stops_unusually_early_is_warned_of(store):
    (warning,) = warnings(
        store, *daily(range(200), "android"), *daily(range(20, 200)), *daily(range(20, 200, 30), "web")
    )
    assert f"ios stop on {day(20)}" in warning


@pytest.mark.parametrize("strays", [[0], [10], [0, 30, 31, 60], range(0, 80, 2)])
def test_stray_reviews_do_not_hide_that_a_platform_has_stopped(store, strays):
    strays = daily(strays, ratings=[5])
    (warning,) = warnings(store, *daily(range(200), "android"), *daily(range(80, 200)), *strays)
    assert f"ios stop on {day(80)}, 80 days before the as-of date, apart from {len(strays)} since" in warning


def test_a_stray_review_does_not_hide_a_gap(store):
    (warning,) = warnings(store, *daily(range(10)), (1, 45, 5, "a", "ios"), *daily(range(80, 200)))
    assert f"ios have a gap of 70 days, from {day(79)} to {day(10)}, with only 1 in it;" in warning


def test_a_missing_month_is_a_gap(store):
    (warning,) = warnings(store, *daily(range(100)), *daily(range(130, 200)), *daily(range(200), "android"))
    assert f"ios have a gap of 30 days, from {day(129)} to {day(100)};" in warning


def test_a_platform_without_some_ratings_is_named(store):
    (warning,) = warnings(store, *daily(range(100), ratings=(1, 2, 5)), *daily(range(9), "web", ratings=(1, 5)))
    assert "ios have no rating of 3 or 4 among 300" in warning


def test_a_change_of_source_shows_in_the_textless_share(store):
    (warning,) = warnings(store, *daily(range(200)), *daily(range(50), text=None))
    assert f"ios go from 0% to 50% without text around {day(49)}" in warning


@pytest.mark.parametrize("per_day", [0.1, 0.5, 3, 20])
def test_steady_reviews_get_no_warning(store, per_day):
    random = np.random.default_rng(0)
    ages = [0, *random.integers(700, size=int(700 * per_day))]
    drawn = [(1, int(age), int(random.integers(1, 6)), "a" if random.random() < 0.6 else None) for age in ages]
    assert warnings(store, *drawn) == ()


def test_nothing_after_the_as_of_date_is_warned_of(store):
    load(store, reviews(*daily(range(10)), *daily(range(60, 200))))
    assert sides(store, as_of=dt.date.fromisoformat(day(60))).heldout.warnings == ()


def test_the_ingest_and_the_run_give_the_same_warnings(store):
    receipt = load(store, app_reviews(800).sql("SELECT * FROM self WHERE rating > 2"))
    assert "no rating of 1 or 2" in receipt.warnings[0]
    assert set(receipt.warnings) <= set(evaluate(store).warnings)
