"""Which dates count as missed, and which dates a night scores."""

import datetime as dt

import pytest

from pipelines.config.settings import Settings
from pipelines.evaluation.step_records import StepRecord, StepRecords
from pipelines.operations.missed import missed_dates
from pipelines.operations.nightly import NightProgress, Partition, begin_night
from pipelines.operations.staleness import stale_dates
from pipelines.reviews.insufficient import too_few_reviews
from pipelines.scoring.archive import store_outcome
from tests.builders import AS_OF, load, method, reviews, sides
from tests.publishing.reading import SMALL, store_run

DEFAULTS = Settings()


def night(age, hour=3):
    """When the night begins that scores the date so many days before the as-of date."""
    return dt.datetime.combine(AS_OF + dt.timedelta(3 - age), dt.time(hour), dt.UTC)


def missed(store, now, settings=DEFAULTS, audience="app"):
    return [(AS_OF - each.as_of).days for each in missed_dates(store.for_audience(audience), settings.nightly, now)]


def planned(home, now, settings=DEFAULTS):
    """Each audience that a night would score, with the date as days before the as-of date."""
    partitions = begin_night(home, settings, now).partitions()
    return [(each.audience, (AS_OF - each.as_of).days) for each in partitions]


@pytest.fixture(autouse=True)
def _reviews(store):
    load(store, SMALL)


def test_a_home_that_never_had_a_night_has_missed_none(home, store):
    store_run(store)
    assert (missed(store, night(-30)), planned(home, night(-30))) == ([], [("app", -30)])


def test_a_first_night_that_was_killed_is_missed_as_are_the_days_after_it(home, store):
    begin_night(home, DEFAULTS, night(5))
    assert missed(store, night(5)) == [5]
    assert (missed(store, night(3, hour=3)), missed(store, night(3, hour=5))) == ([4, 5], [3, 4, 5])
    assert planned(home, night(2)) == [("app", age) for age in (2, 3, 4, 5)]


def test_a_night_that_cron_starts_late_in_the_day_is_not_missed_before_then(home, store):
    begin_night(home, DEFAULTS, night(1, hour=22))
    store_run(store, age=1)
    assert (missed(store, night(0, hour=12)), missed(store, night(-1, hour=0))) == ([], [0])


def test_a_run_too_few_reviews_and_a_refusal_are_outcomes_but_a_half_done_date_is_not(home, store):
    audience_store = store.for_audience("app")
    begin_night(home, DEFAULTS, night(4))
    store_run(store, age=1)
    store_outcome(
        audience_store, too_few_reviews(sides(store, as_of=AS_OF - dt.timedelta(2)), method()), experiment=False
    )
    for age, status in ((3, "refused"), (4, "done")):
        entry = StepRecord(status=status, result="", method="", reviews="", inputs={})
        StepRecords(audience_store.steps / str(AS_OF - dt.timedelta(age)), "").record("training_reviews", entry)
    assert planned(home, night(0)) == [("app", 0), ("app", 4)]


def test_dates_older_than_the_catch_up_limit_stay_missed(home, store):
    settings = Settings.model_validate({"nightly": {"catch_up_days": 2}})
    begin_night(home, settings, night(4))
    listed = missed_dates(store.for_audience("app"), settings.nightly, night(1, hour=12))
    assert [each.next_night for each in listed] == [True, True, False, False]
    assert planned(home, night(0), settings) == [("app", 0), ("app", 1), ("app", 2)]
    assert missed(store, night(0), settings) == [0, 1, 2, 3, 4]


def test_every_audiences_newest_date_comes_first_and_a_new_audience_has_missed_nothing(home, store):
    borrowing = {"app-ios": {"app": "app"}}
    (home.inbox / "late").mkdir(parents=True)
    before = Settings.model_validate({"audiences": borrowing})
    begin_night(home, before, night(1)).record_ingest_end("late", succeeded=True)
    load(store, SMALL, "late")
    after = Settings.model_validate({"audiences": borrowing | {"app-new": {"app": "app"}}})
    headlines = [(name, 0) for name in ("app", "app-ios", "app-new", "late")]
    assert planned(home, night(0), after) == [*headlines, ("app", 1), ("app-ios", 1)]


def test_a_shorter_lag_skips_no_date_and_a_longer_one_scores_none_early(home, store):
    def lag(days):
        return Settings.model_validate({"nightly": {"lag_days": days}})

    begin_night(home, DEFAULTS, night(1))
    store_run(store, age=1)
    assert planned(home, night(0), lag(1)) == [("app", -2), ("app", -1), ("app", 0)]
    assert missed(store, night(0, hour=12), lag(7)) == []
    assert planned(home, night(-1), lag(7)) == [("app", 3)]


def test_a_missing_night_log_is_rebuilt_from_the_runs(home, store):
    for age in (1, -1):
        store_run(store, age=age, occasion="night")
    assert missed(store, night(-2, hour=14)) == [-2, 0]
    assert planned(home, night(-3)) == [("app", -3), ("app", -2), ("app", 0)]


def test_an_earlier_releases_runs_on_empty_days_are_stale_and_the_night_scores_them_again(home, store):
    load(store, reviews(*((2, age, 1 + age % 5, "a") for age in range(43, 300))), "dead")
    for age in (40, 1, 0):
        store_run(store, "dead", age)
    stale = stale_dates(store, "dead", DEFAULTS)
    assert [((AS_OF - each.as_of).days, each.changed) for each in stale] == [(0, "coverage"), (1, "coverage")]
    assert planned(home, night(-1)) == [("app", -1), ("dead", 0), ("dead", 1)]


@pytest.mark.parametrize(
    ("progress", "own_date_starts", "earlier_date_starts"),
    [
        (NightProgress(frozenset({"other"}), is_ingesting=True), False, False),
        (NightProgress(frozenset({"app"}), is_ingesting=True), True, False),
        (NightProgress(frozenset({"app"}), model_stopped=True), True, False),
        (NightProgress(frozenset({"app"})), True, True),
    ],
)
def test_an_earlier_date_waits_for_every_ingest_and_a_working_model(
    home, progress, own_date_starts, earlier_date_starts
):
    tonight = begin_night(home, Settings.model_validate({"audiences": {"app-ios": {"app": "app"}}}), night(0))
    for audience in ("app", "app-ios"):
        assert tonight.may_start(Partition(audience, AS_OF), progress) == own_date_starts
        assert tonight.may_start(Partition(audience, AS_OF - dt.timedelta(1)), progress) == earlier_date_starts
