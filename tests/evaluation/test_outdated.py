"""A run of some steps never reads results from other reviews or settings."""

import shutil

import pytest

from pipelines.config.settings import Settings
from pipelines.errors import RefusalError
from pipelines.evaluation import steps
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.outdated import has_stored_results
from pipelines.evaluation.runner import run_steps
from tests.builders import AS_OF, app_reviews, day, evaluate, load

UP_TO_SCORES = [step.name for step in steps.SCORING[: steps.SCORING.index(steps.scores) + 1]]


def evaluation_of(store, **settings):
    return Evaluation.of(store, "app", AS_OF, Settings.model_validate(settings))


def make(evaluation, *to_make):
    return {result.step.name: result.value for result in run_steps(evaluation, to_make, [], print)}


@pytest.fixture(autouse=True)
def _scored(store):
    load(store, app_reviews(400))
    make(evaluation_of(store), *steps.SCORING)


def test_only_outdated_inputs_are_made_again(store):
    load(store, f"created_at,rating,text\n{day(-1)},1,after the date\n")
    assert list(make(evaluation_of(store), steps.scores)) == ["scores"]
    assert has_stored_results(evaluation_of(store), [steps.scores])

    load(store, f"created_at,rating,text\n{day(1)},1,late\n")
    assert not has_stored_results(evaluation_of(store), [steps.scores])
    assert list(make(evaluation_of(store), steps.personas)) == ["training_reviews", "themes", "personas"]
    made = make(evaluation_of(store), steps.scores)
    assert set(UP_TO_SCORES) - made.keys() == {"training_reviews", "themes", "personas"}
    assert made["scores"].summary == evaluate(store).summary


@pytest.mark.parametrize("folder", ["steps", "work"])
def test_a_stored_run_whose_working_files_are_gone_can_still_be_run_in_part(store, folder):
    shutil.rmtree(getattr(store.for_audience("app"), folder))
    assert list(make(evaluation_of(store), steps.external_scores)) == ["external_scores"]
    assert list(make(evaluation_of(store), steps.personas)) == ["training_reviews", "themes", "personas"]


def test_a_language_model_is_never_called_for_a_step_that_was_not_selected(store):
    with_model = evaluation_of(store, personas={"engine": "llm"}, llm={"model": "any"})
    with pytest.raises(RefusalError, match="synthetic_answers is out of date, and making it again would call"):
        make(with_model, steps.scores)
