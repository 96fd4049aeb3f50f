"""A step is given what its edges show, and nothing from which it could reach other reviews."""

import dataclasses

import dagster as dg
import pytest
from pydantic import BaseModel

from pipelines.assets.lineage import IMPLIED_EDGES
from pipelines.config.settings import Settings
from pipelines.definitions import build_definitions
from pipelines.errors import RefusalError
from pipelines.evaluation import steps
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.inputs import load_inputs
from pipelines.evaluation.runner import run_steps
from pipelines.evaluation.step import step as declare_step
from pipelines.reviews.corpus import Corpus
from pipelines.reviews.heldout import HeldOutReviews
from pipelines.reviews.selection import Selection
from pipelines.scoring.frame import Frame
from pipelines.scoring.real_answers import RealAnswers
from pipelines.store.store import AudienceStore, Store
from tests.builders import AS_OF, app_reviews, load

WAYS_TO_ALL_REVIEWS = {Corpus, Evaluation, Store, AudienceStore, Frame}
LEARNING_STEPS = (steps.themes, steps.personas, steps.synthetic_answers, steps.baseline_answers, steps.unseen_answers)


@pytest.fixture
def evaluation(store):
    load(store, app_reviews(800))
    evaluation = dataclasses.replace(Evaluation.of(store, "app", AS_OF, Settings()), asks_unseen=True)
    list(run_steps(evaluation, steps.STEPS, [], print))
    return evaluation


def reachable_types(value):
    """The types of a value, and of everything that its public fields and properties hold."""
    if isinstance(value, BaseModel):
        parts = dict(value).values()
    elif isinstance(value, Selection) or dataclasses.is_dataclass(value):
        is_store = type(value) in WAYS_TO_ALL_REVIEWS
        parts = [] if is_store else [getattr(value, name) for name in dir(value) if name[0] != "_"]
    elif isinstance(value, dict):
        parts = value.values()
    elif isinstance(value, list | tuple):
        parts = value
    else:
        parts = []
    return {type(value)}.union(*map(reachable_types, parts))


def test_only_a_step_with_an_edge_from_the_reviews_can_reach_the_corpus(evaluation, home):
    graph = build_definitions(home).resolve_asset_graph()
    for step in steps.STEPS:
        edges = {key.to_user_string() for key in graph.get(dg.AssetKey(step.name)).parent_keys}
        edges |= {start for start, end in IMPLIED_EDGES if end == step.name}
        values = load_inputs(evaluation, step).values
        assets = {each.name: each.name for each in steps.STEPS}
        assets["raw_reviews"] = "reviews_as_of"
        assert {assets[name] for name in values.keys() & assets} == edges - {"expected_run"}
        reachable = reachable_types(values)
        assert bool(reachable & WAYS_TO_ALL_REVIEWS) == ("reviews_as_of" in edges), step.name
        if step in LEARNING_STEPS:
            assert not reachable & {HeldOutReviews, RealAnswers}
            assert not values.keys() & {"frozen_real_answers", "run_labels"}


def test_a_step_cannot_take_a_frames_real_answers_without_an_edge():
    def peeking(questions, frozen_real_answers):
        return frozen_real_answers

    with pytest.raises(TypeError, match="peeking takes frozen_real_answers"):
        declare_step("Peeking")(peeking)


def test_surveys_wait_for_scores_from_the_same_reviews(evaluation, store):
    assert load_inputs(evaluation, steps.external_scores).values["scores"] == evaluation.stored_run()
    load(store, "created_at,rating,text\n2026-01-05T00:00:00Z,1,late\n")
    later = Evaluation.of(store, "app", AS_OF, Settings())
    with pytest.raises(RefusalError, match="scores was made from earlier reviews"):
        load_inputs(later, steps.external_scores)
