"""Great Expectations is given the real columns, and its results are stored for people to read."""

import dataclasses
import datetime as dt
import json
import re
from pathlib import Path

import dagster as dg
import polars as pl
import pytest
from great_expectations.core import ExpectationSuiteValidationResultSchema

from pipelines.assets.partitions import AUDIENCES
from pipelines.config.settings import Overrides, Settings
from pipelines.definitions import build_definitions
from pipelines.evaluation.checks.suite import Expectation, Suite
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import run_steps
from pipelines.evaluation.steps import SCORING, personas, production_personas
from pipelines.method.answerers.personas import Personas
from pipelines.operations.cleanup import collect_garbage
from pipelines.reviews.ingestion import ingest
from tests.builders import AS_OF, NOW, app_reviews, erase, load, save


def validate(store, overrides=None):
    evaluation = dataclasses.replace(Evaluation.of(store, "app", AS_OF, Settings(), overrides), asks_unseen=True)
    list(run_steps(evaluation, SCORING, [], print))
    return evaluation


def test_each_check_leaves_a_result_that_great_expectations_reads(store):
    reviews = app_reviews(800)
    load(store, reviews)
    evaluation = validate(store)
    stored = {path.stem: path.read_text() for path in evaluation.validations.iterdir()}
    assert stored.keys() == {f"{step.name}.{check.__name__}" for step in SCORING for check in step.checks}
    results = {name: ExpectationSuiteValidationResultSchema().loads(text) for name, text in stored.items()}
    assert all(result.success for result in results.values())
    both_sides = results["heldout_reviews.no_review_on_both_sides"]
    assert both_sides.results[1].result["element_count"] == 800
    assert both_sides.meta["hindcast"]["reviews_id"] == evaluation.reviews_digest
    texts = [text for text in reviews["text"] if text]
    assert [text for text in texts if text in "".join(stored.values())] == []


def test_the_leak_check_and_the_runs_alarm_use_the_same_ratio(store):
    load(store, app_reviews(800))
    evaluation = validate(store)
    stored = json.loads((evaluation.validations / "scores.no_suspected_leak.json").read_text())
    errors = stored["results"][1]
    multiple_of_limit = errors["result"]["observed_value"] / errors["expectation_config"]["kwargs"]["min_value"]
    assert multiple_of_limit == pytest.approx(evaluation.stored_run().leak_alarm.ratio / 0.3)


def test_clean_up_removes_the_results_of_experiments_alone(home, store):
    load(store, app_reviews(800))
    partition, experiment = validate(store), validate(store, Overrides(test_days=120))
    assert experiment.validations.is_dir()
    collect_garbage(home, NOW)
    assert list(store.for_audience("app").validations.iterdir()) == [partition.validations]


def test_an_erasure_removes_the_results_since_they_can_quote_a_reviews_day(home, store, app_file):
    run_ingest(home, paths=[str(app_file)])
    validate(store)
    newest = app_reviews().sort("created_at").row(-1, named=True)
    folder = store.for_audience("app").validations
    (of_batch,) = (folder / "ingest").iterdir()
    day, time = str(newest["created_at"])[:10], str(newest["created_at"])[11:19]
    assert day in of_batch.read_text()
    assert time not in of_batch.read_text(), "Dagster's log gets the same values, and erasure cannot reach it"
    erase(store, newest["review_id"])
    assert not folder.exists()


def spoil_batches(monkeypatch, change):
    """Act as a reader that lets a bad row through."""
    plan_merge = ingest.plan_merge

    def spoilt(*arguments):
        merge = plan_merge(*arguments)
        return dataclasses.replace(merge, batch=change(merge.batch))

    monkeypatch.setattr(ingest, "plan_merge", spoilt)


def with_first(column, value):
    is_first = pl.int_range(pl.len()) == 0
    return lambda batch: batch.with_columns(
        pl.when(is_first).then(pl.lit(value, batch.schema[column])).otherwise(column).alias(column)
    )


def run_ingest(home, **config):
    job = build_definitions(home).resolve_job_def("ingest")
    with dg.DagsterInstance.ephemeral() as instance:
        instance.add_dynamic_partitions(AUDIENCES, ["app"])
        run_config = {"ops": {"raw_reviews": {"config": config}}}
        return job.execute_in_process(run_config, instance, "app", raise_on_error=False)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (with_first("rating", 6), "The rating 6 is not on"),
        (with_first("rating", None), "has no rating"),
        (with_first("created_at", None), "has no created_at"),
        (with_first("created_at", dt.datetime.fromisoformat("1970-01-01")), "before 1995"),
        (with_first("created_at", dt.datetime.fromisoformat("2999-01-01")), "in the future"),
        (lambda batch: pl.concat([batch, batch.head(1)]), "stored twice"),
    ],
)
def test_a_malformed_batch_is_refused_before_it_is_stored(home, store, app_file, monkeypatch, change, cause):
    spoil_batches(monkeypatch, change)
    result = run_ingest(home, paths=[str(app_file)])
    (check,) = result.get_asset_check_evaluations()
    assert (result.success, check.passed, store.audiences()) == (False, False, [])
    assert cause in check.description
    assert not store.for_audience("app").batches.exists()


def test_the_inbox_is_checked_too(home, store, app_file, monkeypatch):
    dropped = home.inbox / "app" / "app.csv"
    dropped.parent.mkdir(parents=True)
    app_file.rename(dropped)
    save("[inbox]\nsettle_seconds = 0", home.settings)
    with monkeypatch.context() as patch:
        spoil_batches(patch, with_first("rating", 6))
        assert (run_ingest(home, inbox=True).success, store.audiences()) == (False, [])
    (check,) = run_ingest(home, inbox=True).get_asset_check_evaluations()
    assert (check.passed, check.partition, store.audiences()) == (True, "app", ["app"])
    assert check.description == "8 expectations hold on 2,000 rows."
    (again,) = run_ingest(home, inbox=True).get_asset_check_evaluations()
    assert again.description == "Not testable: there were no new reviews."


def test_the_examples_in_the_docs_work(store, capsys):
    page = (Path(__file__).parents[2] / "docs" / "checks.md").read_text()
    reading, new_check, _ = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    load(store, app_reviews(800))
    evaluation = validate(store)
    exec(reading, {})
    assert f"{AS_OF} no_suspected_leak True" in capsys.readouterr().out

    names = {"pl": pl, "Personas": Personas, "Suite": Suite, "Expectation": Expectation}
    exec(new_check, names)
    for step in (personas, production_personas):
        checked = dataclasses.replace(step, checks=[names["personas_have_weight"]])
        (result,) = run_steps(evaluation, [checked], [], print)
        assert result.checks["personas_have_weight"].message == "2 expectations hold on 10 rows."
