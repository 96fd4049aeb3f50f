"""Which earlier windows a first run or night scores."""

import datetime as dt

import pytest

from pipelines.config.settings import Settings
from pipelines.operations.earlier_windows import configured_windows
from pipelines.operations.nightly import begin_night, partitions_after_delivery
from tests.builders import AS_OF, day, load, reviews
from tests.operations.test_missed import night, planned
from tests.publishing.reading import store_run

pytestmark = pytest.mark.usefixtures("with_earlier_windows")

MODEL = {"personas": {"engine": "llm"}, "llm": {"model": "m"}}


def load_days(store, ages):
    load(store, reviews(*((1, age, 1 + age % 5, "a") for age in ages)))


def chosen(store, age=0, **settings):
    days = configured_windows(store, "app", AS_OF - dt.timedelta(age), Settings.model_validate(settings))
    return [(AS_OF - day).days for day in days]


def test_up_to_eight_windows_are_chosen_and_none_overlap(store):
    load_days(store, range(1100))
    assert chosen(store) == list(range(90, 721, 90))
    assert chosen(store, holdout={"earlier_windows": 2, "test_days": 45}) == [45, 90]
    assert chosen(store, holdout={"earlier_windows": 0}) == []


def test_a_window_with_no_training_or_no_reviews_is_left_out(store):
    load_days(store, [*range(180), *range(270, 470)])
    assert chosen(store) == [90, 270]


def test_scored_windows_are_not_chosen_again_as_the_date_moves_on(store):
    load_days(store, range(-5, 400))
    for age in (0, 90, 270):
        store_run(store, age=age)
    assert chosen(store) == chosen(store, age=-5) == [180]
    store_run(store, age=180)
    assert chosen(store) == chosen(store, age=-5) == []


def test_a_stale_backtest_is_chosen_again_but_not_a_nights_own_run_and_not_by_an_ordinary_night(home, store):
    load_days(store, range(330))
    store_run(store, age=90, occasion="night")
    store_run(store, age=180)
    load(store, f"created_at,rating\n{day(200)},1\n")
    assert chosen(store) == [180]
    assert {("app", 0), ("app", 180)} & set(planned(home, night(0))) == {("app", 0)}


def test_a_date_that_would_not_end_the_track_record_adds_none(store):
    load_days(store, range(600))
    assert chosen(store, age=-200) == []
    store_run(store)
    assert chosen(store, age=30) == []


def test_the_first_night_adds_them_and_later_nights_do_not(home, store):
    load_days(store, range(-5, 330))
    assert [age for _, age in planned(home, night(0))] == [0, 90, 180]
    for age in (0, 90, 180):
        store_run(store, age=age)
    assert planned(home, night(-1)) == [("app", -1)]


def test_a_first_delivery_to_the_inbox_adds_them(store):
    load_days(store, range(330))
    partitions = partitions_after_delivery(store, "app", Settings(), night(-365))
    assert [(AS_OF - each.as_of).days for each in partitions] == [0, 90, 180]


def test_a_language_model_scores_them_only_when_the_settings_ask(home, store):
    load_days(store, range(330))
    assert chosen(store, **MODEL) == []
    assert chosen(store, **MODEL, holdout={"earlier_windows": 8}) == [90, 180]
    (note,) = begin_night(home, Settings.model_validate(MODEL), night(0)).notes()
    assert note.endswith("see what that would cost with `hindcast run --audience app --dry-run`.")
