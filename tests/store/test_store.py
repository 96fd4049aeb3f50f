import datetime as dt

import pytest

from pipelines.errors import InputError, RefusalError
from pipelines.evaluation.step_records import StepRecord, StepRecords
from tests.builders import AS_OF, load, reviews, sides


def finished_step(result, reviews="r1", **inputs):
    return StepRecord(status="done", result=result, method="m", reviews=reviews, inputs=inputs)


@pytest.fixture
def step_records(tmp_path):
    step_records = StepRecords(tmp_path, "m")
    step_records.record("training", finished_step("t1"))
    step_records.record("heldout", finished_step("h1"))
    step_records.record("themes", finished_step("c1", training="t1"))
    step_records.record("personas", finished_step("p1", themes="c1"))
    assert step_records.trusted("personas", "heldout")["personas"].result == "p1"
    return step_records


def test_a_changed_ancestor_names_the_step_to_redo(step_records):
    step_records.record("training", finished_step("t2"))
    with pytest.raises(RefusalError, match="themes was made from an earlier training"):
        step_records.trusted("personas")


def test_sides_from_different_reviews_are_never_joined(step_records):
    step_records.record("heldout", finished_step("h2", reviews="r2"))
    with pytest.raises(RefusalError, match="training and heldout were made from different reviews"):
        step_records.trusted("personas", "heldout")


def test_results_of_other_settings_are_not_trusted(step_records):
    with pytest.raises(RefusalError, match="training was made under other settings"):
        StepRecords(step_records.folder, "other").trusted("personas")


def test_the_calendar_starts_two_years_back_and_only_grows(store):
    load(store, reviews((1, 0, 5, "a")))
    store.extend_calendar(AS_OF)
    assert store.manifest.calendar_start == AS_OF - dt.timedelta(730)
    store.extend_calendar(dt.date(2020, 1, 1))
    assert store.manifest.calendar_start == dt.date(2020, 1, 1)


def test_a_newer_format_is_refused_before_anything_is_written(store):
    store.root.mkdir(parents=True)
    (store.root / "store.json").write_text('{"format": 3}')
    with pytest.raises(InputError, match="upgrade Hindcast"):
        load(store, reviews((1, 0, 5, "a")))
    assert [path.name for path in store.root.iterdir()] == ["store.json"]


def test_real_and_simulated_reviews_never_share_a_store(store):
    load(store, reviews((1, 0, 5, "a")))
    with pytest.raises(InputError, match="holds real reviews"):
        store.admit(simulated=True)


def test_a_damaged_file_is_named(store):
    load(store, reviews((1, 0, 5, "a")))
    store.for_audience("app").catalogue.write_text("{")
    with pytest.raises(InputError, match=r"reviews\.json is missing or damaged"):
        sides(store)
