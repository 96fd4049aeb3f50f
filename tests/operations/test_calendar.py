import datetime as dt

from hypothesis import given
from hypothesis import strategies as st

from pipelines.definitions import build_definitions
from pipelines.operations.calendar import MAX_PARTITION_KEYS, calendar_start
from tests.builders import load, reviews, save

TODAY = dt.date(2026, 7, 2)


@given(st.dates(dt.date(1993, 1, 1), TODAY), st.integers(1, 5000), st.dates(TODAY, dt.date(2040, 1, 1)))
def test_the_calendar_is_cut_only_to_stay_within_dagsters_limit(wanted, audiences, today):
    start = calendar_start(wanted, audiences, today)
    assert wanted <= start <= today
    assert ((today - start).days + 1) * audiences <= MAX_PARTITION_KEYS
    assert start == wanted or ((today - wanted).days + 1) * audiences > MAX_PARTITION_KEYS


def test_thirty_audiences_get_nine_years_and_a_reload_only_each_month():
    starts = {calendar_start(dt.date(2016, 1, 1), 30, TODAY + dt.timedelta(days)) for days in range(30)}
    assert starts == {dt.date(2017, 6, 1), dt.date(2017, 7, 1)}


def test_a_home_with_no_reviews_can_score_old_ones_at_once():
    assert calendar_start(None, 0, TODAY) == dt.date(2016, 1, 1)


def test_audiences_that_borrow_reviews_count_towards_the_limit(home, store):
    load(store, reviews((1, 4000, 5, "a")))
    save("".join(f"[audiences.part-{n}]\napp = 'app'\n" for n in range(29)), home.settings)
    scores = next(spec for spec in build_definitions(home).resolve_all_asset_specs() if spec.key.path == ["scores"])
    days = scores.partitions_def.get_partitions_def_for_dimension("as_of").get_num_partitions()
    assert 0.99 * MAX_PARTITION_KEYS < days * 30 <= MAX_PARTITION_KEYS
