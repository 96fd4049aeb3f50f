"""A range of dates as one run, and runs that are not computed twice."""

import datetime as dt

import dagster as dg
import pytest

from pipelines.assets import partition_scorer
from pipelines.assets.partitions import AUDIENCES, dates_tag, partitions_of
from pipelines.definitions import build_definitions
from pipelines.evaluation import steps as evaluation
from pipelines.scoring.archive import current_run_ids, load_run
from tests.builders import AS_OF, app_reviews, day, evaluate, load, save

DATES = [AS_OF - dt.timedelta(age) for age in (2, 1, 0)]
POINTER = "dagster/input_event_pointer/expected_run"
RANGE = {"dagster/asset_partition_range_start": f"{day(2)}|app", "dagster/asset_partition_range_end": f"{day(0)}|app"}
RANGE |= {"dagster/partition/as_of": day(9), "dagster/partition/audience": "other"}  # As a job's backfill adds them.


@pytest.fixture
def launch(home, store):
    load(store, app_reviews(800))
    definitions = build_definitions(home)
    with dg.DagsterInstance.ephemeral() as instance:
        instance.add_dynamic_partitions(AUDIENCES, ["app", "other"])

        def launch(job="evaluate", tags=RANGE, **config):
            job = definitions.resolve_job_def(job)
            return job.execute_in_process(config, instance, tags=tags, raise_on_error=False)

        yield launch


def scores(result):
    made = (event.materialization for event in result.get_asset_materialization_events())
    return {each.partition[:10]: each.metadata for each in made if each.asset_key == dg.AssetKey("scores")}


@pytest.mark.slow
def test_each_date_of_a_range_has_its_own_figures_and_checks(launch, store):
    result = launch()
    for date, run_id in current_run_ids(store.for_audience("app")).items():
        run, shown = load_run(store.for_audience("app"), run_id), scores(result)[str(date)]
        assert run.summary == evaluate(store, as_of=date).summary
        assert (shown["ndam/audience"].value, shown["test_reviews"].value) == (
            run.summary.ndam["audience"],
            run.holdout.test_reviews,
        )
    assert "no_suspected_leak" in shown["checks"].value
    checks = result.get_asset_check_evaluations()
    assert [sum(each.passed and each.partition == f"{date}|app" for each in checks) for date in DATES] == [8] * 3
    assert all(each.target_materialization_data for each in checks)


def test_a_range_may_also_run_across_audiences():
    tags = {f"dagster/asset_partition_range_{end}": f"{AS_OF}|{name}" for end, name in (("start", "z"), ("end", "b"))}
    assert partitions_of(tags, ["a", "z", "m", "b", "c"]) == [("z", AS_OF), ("m", AS_OF), ("b", AS_OF)]


def test_a_list_of_dates_applies_only_to_the_partition_that_it_was_made_for():
    days = [AS_OF, AS_OF - dt.timedelta(7)]
    listed = dates_tag(days)
    assert partitions_of(listed | {"dagster/partition": f"{AS_OF}|app"}, []) == [("app", each) for each in days]
    assert partitions_of(listed | {"dagster/partition": f"{day(1)}|app"}, []) == [("app", DATES[1])]


def test_a_refused_date_fails_the_run_and_stops_no_other_date(launch, store, monkeypatch):
    ending = evaluation.Windows.ending

    def overlapping(as_of, method):
        return ending(as_of, method).model_copy(update={"train_end": as_of} if as_of == DATES[1] else {})

    monkeypatch.setattr(evaluation.Windows, "ending", overlapping)
    result = launch()
    assert (result.success, list(scores(result))) == (False, [day(2), day(0)])
    assert list(current_run_ids(store.for_audience("app"))) == [DATES[0], DATES[2]]
    failure = result.get_step_failure_events()[0].step_failure_data.user_failure_data
    assert f"1 of 3 partitions failed, the first being app as of {day(1)}" in failure.description
    assert failure.metadata["as_of"].value == day(1)


@pytest.mark.slow
def test_a_stored_run_is_not_computed_again_even_after_other_settings(launch, home, store, monkeypatch):
    first = launch()
    before = current_run_ids(store.for_audience("app"))
    save("[personas]\ncount = 2", home.settings)
    launch()
    assert not set(current_run_ids(store.for_audience("app")).values()) & set(before.values())
    home.settings.unlink()
    monkeypatch.setattr(evaluation, "split_without", None)
    again = launch()
    assert (again.success, current_run_ids(store.for_audience("app"))) == (True, before)
    assert scores(again)[day(0)]["ndam/audience"] == scores(first)[day(0)]["ndam/audience"]
    assert "is stored" in scores(again)[day(0)]["reused"].value


@pytest.mark.slow
@pytest.mark.parametrize("spare_cores", [0, 1])
def test_an_ingest_in_the_middle_of_a_date_does_not_split_its_steps(launch, store, monkeypatch, spare_cores):
    monkeypatch.setattr(partition_scorer, "spare_cores", lambda: spare_cores)
    split = evaluation.split_without

    def split_then_ingest(*arguments):
        load(store, f"created_at,rating\n{day(100)},1\n")
        return split(*arguments)

    monkeypatch.setattr(evaluation, "split_without", split_then_ingest)
    result = launch()
    counts = [shown["train_reviews"].value + shown["test_reviews"].value for shown in scores(result).values()]
    assert result.success
    # In threads, the last date may have read the reviews before the first one's ingest.
    assert counts[-1] in ((800, 801) if spare_cores else (801,))


def test_an_experiment_from_the_launchpad_is_typed_and_writes_its_page(launch, home, store):
    def experiment(**config):
        return launch("experiment", None, resources={"experiment": {"config": config}})

    assert experiment(test_days=120, personas="production").success
    assert (len(list(home.experiments.iterdir())), current_run_ids(store.for_audience("app"))) == (1, {})
    with pytest.raises(dg.DagsterInvalidConfigError, match="leakage-safe"):
        experiment(personas="safe")
    failure = experiment(train_end="26/05/2025").get_step_failure_events()[0].step_failure_data.user_failure_data
    assert "train_end cannot be '26/05/2025'" in failure.description


@pytest.mark.slow
def test_an_experiment_that_names_no_audience_tries_each_and_words_a_shortage_for_the_launchpad(launch, store):
    load(store, f"created_at,rating\n{day(1)},5\n", "tiny")
    output = next(event for event in launch("experiment", None).all_events if event.is_successful_output)
    shown = output.step_output_data.metadata
    assert (shown["app/outcome"].value, shown["tiny/outcome"].value) == ("scored", "insufficient")
    assert shown["tiny/reason"].value.endswith("`as_of` is in the Launchpad, under resources.experiment.config.")


@pytest.mark.slow
def test_the_report_follows_a_range_in_the_same_run(home, store):
    load(store, app_reviews(800))
    definitions = build_definitions(home)
    tags = {name: value for name, value in RANGE.items() if "range" in name}
    with dg.DagsterInstance.ephemeral() as instance:
        instance.add_dynamic_partitions(AUDIENCES, ["app"])
        definitions.resolve_job_def("evaluate").execute_in_process(instance=instance, partition_key=f"{AS_OF}|app")
        result = dg.materialize(
            definitions.assets,
            selection="*accuracy_report",
            tags=tags,
            instance=instance,
            resources=definitions.resources,
        )
        (newest_observation,) = instance.fetch_observations(dg.AssetKey("expected_run"), limit=1).records
    made = [(each.asset_key.to_user_string(), each.partition) for each in result.get_asset_materialization_events()]
    assert sorted(made[-4:-1]) == [("external_scores", f"{date}|app") for date in DATES]
    assert made[-1] == ("accuracy_report", None)
    assert len(made) == len(set(made))
    events = [(each.asset_key.to_user_string(), each) for each in result.get_asset_materialization_events()]
    pointers = {each.materialization.tags[POINTER] for name, each in events if name == "external_scores"}
    assert pointers == {str(newest_observation.storage_id)}, "an older one would make a date unsynced at once"


def test_one_date_of_a_jobs_backfill_is_not_reported_under_the_backfills_first_partition(launch):
    result = launch(tags=RANGE | {"dagster/asset_partition_range_start": f"{day(0)}|app"})
    assert {each.partition for each in result.get_asset_materialization_events()} == {f"{day(0)}|app"}
