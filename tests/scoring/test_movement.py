import numpy as np
import pytest
from scipy.stats import fisher_exact

from pipelines.method.answerers.answers import TrainingCounts
from pipelines.scoring.movement import SIGNIFICANCE, movement
from pipelines.scoring.summary import summarise
from tests.builders import by_id, evaluate, load, reviews, scored


def movement_of(before, after):
    counts = TrainingCounts(last_window=list(map(int, before)), ever=list(map(int, before)))
    return movement(scored([after], recent_prior=before).model_copy(update={"training_counts": counts}))


@pytest.mark.parametrize(("earlier", "later"), [(30, 3000), (3000, 30), (200, 200)])
def test_an_unchanged_opinion_rarely_moves(earlier, later):
    random, shares = np.random.default_rng(0), [0.3, 0.01, 0.04, 0.15, 0.5]
    found = [movement_of(random.multinomial(earlier, shares), random.multinomial(later, shares)) for _ in range(600)]
    assert found.count("moved") <= 600 * SIGNIFICANCE


@pytest.mark.parametrize("yes", range(60, 80, 2))
def test_the_p_value_is_that_of_fishers_exact_test(yes):
    one_sided = fisher_exact([[yes, 100 - yes], [50, 50]], "greater").pvalue
    assert (movement_of([50, 50], [yes, 100 - yes]) == "moved") == (2 * one_sided < SIGNIFICANCE / 2)


def test_a_certain_but_tiny_shift_is_steady_and_a_short_past_is_thin():
    assert movement_of([50_000, 50_000], [52_000, 48_000]) == "steady"
    assert (movement_of([29, 0], [0, 99]), movement_of([30, 0], [0, 99])) == ("thin_history", "moved")


def test_a_run_stores_the_training_counts(store):
    load(store, reviews((7, 180, 1, "a"), (40, 179, 5, "a"), (35, 1, 2, "a")))
    counts = by_id(evaluate(store))["rating"].training_counts
    assert (counts.last_window, counts.ever) == ([0, 0, 0, 0, 40], [7, 0, 0, 0, 40])


def test_the_interval_of_one_minus_mae_follows_from_ndams():
    weeks = np.random.default_rng(0).multinomial(40, [0.4, 0.1, 0.1, 0.4], 13)
    summary = summarise([scored(weeks)], 90, np.random.default_rng(0), draws=500)
    assert summary.one_minus_mae_interval == pytest.approx([1 - (1 - end) / 2 for end in summary.interval["audience"]])
