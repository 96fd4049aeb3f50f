"""Each check is made to fail in the real graph. Nothing downstream may run, then or in a later run."""

import dataclasses
import datetime as dt
import json
import shutil

import dagster as dg
import polars as pl
import pytest

from pipelines.assets.partitions import AUDIENCES
from pipelines.definitions import build_definitions
from pipelines.evaluation import steps as evaluation
from pipelines.evaluation.checks.answers import answers_are_distributions
from pipelines.evaluation.checks.suite import Expectation, Suite, run_suite
from pipelines.method.answerers.answers import Answer, Answers
from pipelines.method.questions.family import Question, Questionnaire
from pipelines.reviews.windows import Windows
from pipelines.scoring.archive import current_run_ids
from tests.builders import AS_OF, app_reviews, evaluate, load, sides

KEY = dg.MultiPartitionKey({"audience": "app", "as_of": str(AS_OF)})


def corrupt(monkeypatch, name, change):
    """Let a domain function do its work, then spoil its result."""
    original = getattr(evaluation, name)
    monkeypatch.setattr(evaluation, name, lambda *arguments: change(original(*arguments)))


def overlap_by_a_day(monkeypatch, store):
    ending = Windows.ending

    def overlapping(as_of, method):
        windows = ending(as_of, method)
        return windows.model_copy(update={"train_end": windows.test_start})

    monkeypatch.setattr(Windows, "ending", overlapping)


def share_a_review(monkeypatch, store):
    def change(both):
        rows = pl.concat([both.training.rows.tail(1), both.heldout.rows])
        return dataclasses.replace(both, heldout=dataclasses.replace(both.heldout, rows=rows))

    corrupt(monkeypatch, "split_without", change)


def keep_a_thin_question(monkeypatch, store):
    def change(real):
        thin = real.answers[0].model_copy(update={"weekly_counts": [[9, 5, 5, 5, 5]]})
        return real.model_copy(update={"answers": [thin, *real.answers[1:]]})

    corrupt(monkeypatch, "count_real_answers", change)


def with_evidence(monkeypatch, **spoilt):
    def change(answers):
        answers.evidence["rating"] = answers.evidence["rating"].model_copy(update=spoilt)
        return answers

    corrupt(monkeypatch, "answer_as_audience", change)


def retrieve_a_held_out_review(monkeypatch, store):
    with_evidence(monkeypatch, near_matches=[sides(store).heldout.facts["version"][0]])


def count_a_later_day(monkeypatch, store):
    with_evidence(monkeypatch, newest_match=AS_OF - dt.timedelta(89))


def count_more_than_training_holds(monkeypatch, store):
    with_evidence(monkeypatch, matches=len(sides(store).training) + 1)


def train_on_a_held_out_review(monkeypatch, store):
    def change(both):
        rows = pl.concat([both.training.rows, both.heldout.rows.head(1)])
        return dataclasses.replace(both, training=dataclasses.replace(both.training, rows=rows))

    corrupt(monkeypatch, "split_without", change)


def answering(monkeypatch, function, answerer, shares):
    def change(answers):
        answers.by_answerer[answerer].update({question: Answer(shares=said) for question, said in shares.items()})
        return answers

    corrupt(monkeypatch, function, change)


def overshoot(monkeypatch, store):
    answering(monkeypatch, "answer_as_audience", "audience", {"rating": [0.3] * 5})


def give_nan(monkeypatch, store):
    answering(monkeypatch, "answer_as_baselines", "trend_prior", {"rating": [float("nan")] * 5})


def copy_the_truth(monkeypatch, store):
    answering(monkeypatch, "answer_as_audience", "audience", {q.id: q.real for q in evaluate(store).questions})


@pytest.fixture
def launch(home, store):
    load(store, app_reviews(800))
    job = build_definitions(home).resolve_job_def("evaluate")
    with dg.DagsterInstance.ephemeral() as instance:
        instance.add_dynamic_partitions(AUDIENCES, ["app"])

        def launch(*assets):
            selection = [dg.AssetKey(asset) for asset in assets] or None
            return job.execute_in_process(
                instance=instance, partition_key=KEY, asset_selection=selection, raise_on_error=False
            )

        yield launch


def materialised(result):
    return {event.asset_key.to_user_string() for event in result.get_asset_materialization_events()}


def failure(result):
    return result.get_step_failure_events()[0].step_failure_data.user_failure_data.description


AFTER_QUESTIONS = {"synthetic_answers", "baseline_answers", "scores"}


@pytest.mark.parametrize(
    ("fault", "asset", "check", "blocked"),
    [
        (overlap_by_a_day, "training_reviews", "windows_do_not_overlap", {"themes", "personas", *AFTER_QUESTIONS}),
        (share_a_review, "heldout_reviews", "no_review_on_both_sides", {"real_answers", *AFTER_QUESTIONS}),
        (keep_a_thin_question, "real_answers", "enough_real_answers", {"questions", *AFTER_QUESTIONS}),
        (retrieve_a_held_out_review, "synthetic_answers", "evidence_is_from_training", {"scores"}),
        (count_a_later_day, "synthetic_answers", "evidence_is_from_training", {"scores"}),
        (count_more_than_training_holds, "synthetic_answers", "evidence_is_from_training", {"scores"}),
        (train_on_a_held_out_review, "training_reviews", "windows_do_not_overlap", {"themes", "scores"}),
        (overshoot, "synthetic_answers", "answers_are_distributions", {"scores"}),
        (give_nan, "baseline_answers", "answers_are_distributions", {"scores"}),
    ],
)
def test_a_failed_check_blocks_now_and_later(launch, store, monkeypatch, fault, asset, check, blocked):
    assert launch().success, "good results from before must not let a later run slip past the failure"
    shutil.rmtree(store.for_audience("app").runs)  # A stored run is not computed again.
    with monkeypatch.context() as patch:
        fault(patch, store)
        refused = launch()
    (failed,) = (result for result in refused.get_asset_check_evaluations() if not result.passed)
    assert (failed.asset_key.to_user_string(), failed.check_name, failed.blocking) == (asset, check, True)
    assert failed.partition == KEY
    stored = store.for_audience("app").validations / str(AS_OF) / f"{asset}.{check}.json"
    assert json.loads(stored.read_text())["success"] is False
    assert not materialised(refused) & {asset, *blocked}

    later = launch("scores")
    assert not materialised(later)
    assert f"{asset} failed its check" in failure(later)


def test_a_copy_of_the_truth_is_never_stored_or_published(launch, store, monkeypatch, home):
    with monkeypatch.context() as patch:
        copy_the_truth(patch, store)
        refused = launch()
    assert [result.check_name for result in refused.get_asset_check_evaluations() if not result.passed] == [
        "no_suspected_leak"
    ]
    assert "leak is suspected" in failure(launch("scores"))
    assert not store.for_audience("app").runs.exists()
    published = build_definitions(home).resolve_job_def("publish").execute_in_process()
    assert published.asset_materializations_for_node("accuracy_report")[0].metadata["status"].value == "pending"

    assert launch().success
    assert list(current_run_ids(store.for_audience("app"))) == [AS_OF]


def test_a_missing_input_says_to_materialise_the_whole_partition(launch):
    assert "has no result for this audience and date; materialise the whole partition" in failure(launch("personas"))


@pytest.mark.slow
def test_a_check_that_fails_on_a_stored_runs_inputs_withdraws_it_until_it_passes(launch, store, monkeypatch):
    assert launch().success
    original = evaluation.split_without
    share_a_review(monkeypatch, store)
    assert not launch("heldout_reviews").success
    assert current_run_ids(store.for_audience("app")) == {}, "the run has left the report"
    assert "heldout_reviews failed its check" in failure(launch("external_scores"))
    assert "on both sides" in failure(launch())
    monkeypatch.setattr(evaluation, "split_without", original)
    assert launch().success
    assert list(current_run_ids(store.for_audience("app"))) == [AS_OF]


@pytest.mark.parametrize(
    ("values", "passes"), [([], False), ([1.0, float("nan")], False), ([2.0], False), ([1.0], True)]
)
def test_neither_an_empty_table_nor_nan_passes_a_range(values, passes):
    rows = pl.DataFrame({"value": pl.Series(values, dtype=pl.Float64)})
    in_range = Expectation("ExpectColumnValuesToBeBetween", column="value", min_value=0, max_value=1, failure="no")
    assert run_suite("range", Suite(rows, [in_range])).passed is passes


def test_an_expectation_that_cannot_be_computed_fails():
    misspelt = Expectation("ExpectColumnValuesToBeBetween", column="m", min_value=0, failure="{question} fails")
    result = run_suite("range", Suite(pl.DataFrame({"question": ["a"], "n": [1]}), [misspelt]))
    assert (result.passed, result.message) == (False, "an unknown question fails")


@pytest.mark.parametrize(
    ("answers", "passes"),
    [
        ({"rating": Answer(shares=[0.4, 0.6])}, True),
        ({"rating": Answer(abstention="cannot tell")}, True),
        ({"rating": Answer(shares=[1.2, -0.2])}, False),
        ({"rating": Answer(shares=[1.0])}, False),
        ({"rating": Answer(shares=[])}, False),
        ({"rating": Answer(shares=[1.0, float("nan")])}, False),
        ({"rating": Answer(shares=[float("inf"), -float("inf")])}, False),
        ({"rating": Answer(shares=[0.4, 0.6], abstention="cannot tell")}, False),
        ({"rating": Answer()}, False),
        ({}, False),
    ],
)
def test_what_counts_as_a_distribution(answers, passes):
    question = Question(id="rating", family="rating", subjects=(), text="?", options=("1", "2"))
    given = Answers(by_answerer={"audience": answers})
    finding = run_suite("answers", answers_are_distributions(given, Questionnaire(questions=[question])))
    assert finding.passed is passes
    assert passes or "answer to rating" in finding.message


def test_a_check_run_alone_judges_the_stored_result_and_makes_nothing(launch, home, store):
    assert launch().success
    load(store, "created_at,rating,text\n2026-06-05T00:00:00Z,1,late\n")
    pointer = store.for_audience("app").steps / str(AS_OF) / "heldout_reviews.json"
    before, definitions = pointer.read_bytes(), build_definitions(home)
    tags = {"dagster/partition": KEY, "dagster/partition/audience": "app", "dagster/partition/as_of": str(AS_OF)}
    alone = dg.AssetSelection.checks_for_assets("heldout_reviews")
    with dg.DagsterInstance.ephemeral() as instance:
        instance.add_dynamic_partitions(AUDIENCES, ["app"])
        result = dg.materialize(
            definitions.assets, selection=alone, tags=tags, instance=instance, resources=definitions.resources
        )
    assert [check.passed for check in result.get_asset_check_evaluations()] == [True]
    assert (materialised(result), pointer.read_bytes()) == (set(), before)
