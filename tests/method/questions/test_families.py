import numpy as np
import pytest

from tests.builders import by_id, evaluate, load, only_patterns, reviews

PATTERNS = {"price": "costs?", "ads": r"\bads\b", "rare": "zebra"}
TRAINING = [(40, 100, 1, "ads", "ios"), (25, 100, 2, "cost", "android"), (5, 100, 2, "zebra", "android")]
HELD_OUT = [
    (20, 1, 1, "ADS", "ios"),
    (12, 9, 2, "ads and costs", "ios"),
    (11, 20, 4, "cost", "android"),
    (7, 30, 5, "roads", None),
    (30, 40, 5, None, "web"),
]


@pytest.fixture
def run(store):
    load(store, reviews(*TRAINING, *HELD_OUT))
    return evaluate(store, only_patterns(PATTERNS))


@pytest.mark.parametrize(
    ("question", "options", "counts"),
    [
        ("rating", ["1", "2", "3", "4", "5"], [20, 12, 0, 11, 37]),
        ("theme_rating:ads", ["1", "2", "3", "4", "5"], [20, 12, 0, 0, 0]),
        ("theme_prevalence:ads", ["mentions it", "does not"], [32, 18]),
        ("pairwise:ads:price", ["ads", "price"], [20, 11]),
        ("platform:ios", ["1", "2", "3", "4", "5"], [20, 12, 0, 0, 0]),
        ("platform:web", ["1", "2", "3", "4", "5"], [0, 0, 0, 0, 30]),
    ],
)
def test_each_family_counts_the_right_reviews_and_options(run, question, options, counts):
    asked = by_id(run)[question]
    assert (asked.options, np.sum(asked.weekly_counts, axis=0).tolist(), asked.n) == (options, counts, sum(counts))


def test_weeks_are_counted_back_from_the_as_of_date(run):
    assert np.sum(by_id(run)["rating"].weekly_counts, axis=1).tolist() == [20, 12, 11, 0, 7, 30, *[0] * 7]


def test_a_thin_question_is_listed_with_its_count(run):
    skipped = {question.id: question.n for question in run.skipped}
    assert skipped.items() >= {"theme_rating:price": 23, "theme_rating:rare": 0, "platform:android": 11}.items()
    assert not skipped.keys() & by_id(run).keys()


def test_history_abstains_on_a_platform_that_it_never_saw(run):
    web = by_id(run)["platform:web"]
    assert web.abstentions.keys() == {"corpus_prior", "recent_prior", "trend_prior"}
    assert web.answers["corpus_prior"] is web.ndam["corpus_prior"] is None


def test_max_per_family_ranks_by_training_and_reports_what_it_left_out(store):
    load(store, reviews(*TRAINING, (99, 1, 5, "zebra")))
    run = evaluate(store, only_patterns(PATTERNS, max_per_family=2, families=["theme_rating", "theme_prevalence"]))
    assert list(by_id(run)) == ["theme_prevalence:ads", "theme_prevalence:price"]
    assert run.over_limit == ["theme_rating:rare", "theme_prevalence:rare"]
    assert "theme_rating:rare" in run.warnings[-1]


def test_one_platform_in_training_is_no_platform_question(store):
    load(store, reviews((40, 100, 1, "a", "ios"), (40, 1, 1, "a", "ios"), (40, 1, 1, "a", "android")))
    assert list(by_id(evaluate(store, only_patterns({})))) == ["rating"]
