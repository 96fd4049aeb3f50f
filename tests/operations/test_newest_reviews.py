"""When an audience is scored as of its newest review, by a night or after a delivery to its inbox."""

import datetime as dt

import pytest

from pipelines.config.settings import Settings
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.step_records import StepRecord
from pipelines.operations.inbox import Inbox
from pipelines.operations.nightly import NightProgress, begin_night, partitions_after_delivery
from pipelines.reviews.insufficient import too_few_reviews
from pipelines.scoring.archive import store_outcome
from tests.builders import AS_OF, day, load, method, reviews, save, sides
from tests.operations.test_missed import DEFAULTS, missed, night, planned
from tests.publishing.reading import store_run

NEXT_YEAR = -365
OTHER_METHOD = Settings.model_validate({"personas": {"count": 3}})


@pytest.fixture(autouse=True)
def _reviews_until_the_as_of_date(store):
    load(store, reviews(*((1, age, 1 + age % 5, "a") for age in range(200))))


def add_review(store, age):
    load(store, f"created_at,rating,text\n{day(age)},1,late\n")


def after_delivery(store, now, settings=DEFAULTS):
    return [(AS_OF - each.as_of).days for each in partitions_after_delivery(store, "app", settings, now)]


def turn_down(store, age, status):
    """Store what a date leaves behind when it has too few reviews, or a check refuses it."""
    evaluation = Evaluation.of(store, "app", AS_OF - dt.timedelta(age), DEFAULTS)
    lineage = {"method": evaluation.method.digest, "reviews": evaluation.reviews_digest, "inputs": {}}
    evaluation.step_records.record("scores", StepRecord(status=status, result="", **lineage))
    if status == "insufficient":
        shortage = too_few_reviews(sides(store, as_of=evaluation.as_of), method())
        store_outcome(evaluation.audience_store, shortage, experiment=False)


def test_a_night_tries_its_own_date_for_as_long_as_the_reviews_cover_its_window(home):
    assert planned(home, night(-22)) == [("app", -22)]
    assert planned(home, night(-23)) == [("app", -22), ("app", 0)]


def test_reviews_that_ended_are_scored_once_and_again_only_when_they_change(home, store):
    def dates(settings=DEFAULTS):
        by_night = [age for _, age in planned(home, night(NEXT_YEAR), settings)]
        assert by_night == after_delivery(store, night(NEXT_YEAR), settings)
        return by_night

    store_run(store, age=50)
    assert dates() == [0]
    store_run(store)
    assert (dates(), dates(OTHER_METHOD)) == ([], [])
    add_review(store, 5)
    assert dates() == [0]
    add_review(store, -1)
    assert dates() == [-1]
    store_run(store, age=-12)
    assert dates() == []


@pytest.mark.parametrize("status", ["insufficient", "refused"])
def test_a_date_that_was_turned_down_is_tried_again_only_with_other_reviews_or_settings(store, status):
    turn_down(store, 0, status)
    assert after_delivery(store, night(NEXT_YEAR)) == []
    assert after_delivery(store, night(NEXT_YEAR), OTHER_METHOD) == [0]
    add_review(store, 5)
    assert after_delivery(store, night(NEXT_YEAR)) == [0]


@pytest.mark.parametrize("succeeded", [True, False])
def test_the_nights_that_pass_an_audience_over_are_not_missed(home, store, succeeded):
    begin_night(home, DEFAULTS, night(-21))
    tonight = begin_night(home, DEFAULTS, night(-25))
    tonight.record_ingest_end("app", succeeded=succeeded)
    assert missed(store, night(-25, hour=12)) == [-22, -21]
    assert [((AS_OF - each.as_of).days, tonight.is_catching_up(each)) for each in tonight.partitions()] == [
        (-22, True),
        (-21, True),
        (0, False),
    ]
    assert not tonight.may_start(tonight.partitions()[-1], NightProgress(frozenset({"app"}), model_stopped=True))
    assert [note.split(",")[0] for note in tonight.notes()] == ["The reviews of app have ended"]


def test_a_live_audience_whose_reviews_end_fails_one_night_and_resumes_with_new_ones(home, store):
    store_run(store, age=-22, occasion="night")
    assert planned(home, night(-23)) == [("app", -23)]
    turn_down(store, -23, "insufficient")
    tonight = begin_night(home, DEFAULTS, night(-24))
    tonight.record_ingest_end("app", succeeded=True)
    assert tonight.partitions() == []
    recent = reviews(*((1, age, 5, "b") for age in range(-25, 0))).drop("review_id")
    save(recent.write_csv(), home.inbox / "app/recent.csv")
    Inbox(home, DEFAULTS, "app").load(dt.datetime.now(dt.UTC) + dt.timedelta(minutes=1))
    assert planned(home, night(-25)) == [("app", -25)]


def test_a_delivery_of_recent_reviews_takes_no_date_from_a_night(store):
    before_the_night, during, after = (after_delivery(store, night(1, hour)) for hour in (2, 3, 12))
    assert (before_the_night, during, after) == ([2], [2], [1])
    store_run(store, age=1, occasion="night")
    add_review(store, 5)
    assert after_delivery(store, night(1, hour=12)) == []


def test_a_delivery_leaves_a_slow_nights_own_date_to_that_night(home, store):
    began = night(0)
    assert after_delivery(store, began + dt.timedelta(hours=2)) == [0]
    begin_night(home, DEFAULTS, began)
    assert after_delivery(store, began + dt.timedelta(hours=2)) == []
