"""Seeded worlds in which the right answer is known."""

import functools
import itertools

import numpy as np
import pytest

from pipelines.scoring.intervals import mean_interval, t_interval
from pipelines.scoring.leak_alarm import leak_alarm
from pipelines.scoring.metrics import ndam
from pipelines.scoring.summary import summarise
from tests.builders import scored

STARS = np.array([0.25, 0.06, 0.07, 0.12, 0.5])
HARSHER = np.array([0.33, 0.07, 0.07, 0.11, 0.42])
TRIALS = 300


def window(random, mood_swings=0.35):
    """Questions × weeks × stars. Every question shares its reviews with the first, and each week
    has its own mood.
    """
    shares = STARS * np.exp(random.normal(0, mood_swings, (13, 1)) * np.linspace(-1, 1, 5))
    everyone = random.multinomial(random.poisson(60, 13), shares / shares.sum(axis=1, keepdims=True))
    return np.array([everyone, *(random.binomial(everyone, rate) for rate in (0.5, 0.3, 0.2))])


def expected_score(said, random):
    counts = np.array([window(random).sum(axis=1) for _ in range(4000)])
    scores = ndam(said, counts / counts.sum(axis=-1, keepdims=True))
    return (scores[:, 0].mean() + scores[:, 1:].mean()) / 2


@functools.cache
def summaries():
    random, families = np.random.default_rng(0), ["rating", *["theme_rating"] * 3]
    said = {"audience": STARS, "recent_prior": HARSHER, "corpus_prior": STARS}
    return [
        summarise([scored(*each, **said) for each in zip(window(random), families, strict=True)], 90, random, 1000)
        for _ in range(TRIALS)
    ]


def coverage(intervals, truth):
    return np.mean([low <= truth <= high for low, high in intervals])


# A true coverage of 95% falls under 92% in 300 trials about one time in a hundred.
@pytest.mark.parametrize(("answerer", "said"), [("audience", STARS), ("recent_prior", HARSHER)])
@pytest.mark.slow
def test_a_scores_interval_covers_its_expectation(answerer, said):
    intervals = [summary.interval[answerer] for summary in summaries()]
    assert coverage(intervals, expected_score(said, np.random.default_rng(1))) >= 0.92
    spread = np.std([summary.ndam[answerer] for summary in summaries()])
    assert np.mean(np.diff(intervals)) < 2 * 3.92 * spread, "it must not cover merely by being wide"


def test_a_differences_interval_covers_for_one_audience_and_for_the_mean_of_two():
    truth = expected_score(STARS, np.random.default_rng(1)) - expected_score(HARSHER, np.random.default_rng(1))
    against = [summary.versus["recent_prior"] for summary in summaries()]
    assert coverage([each.interval for each in against], truth) >= 0.92
    pairs = itertools.pairwise(against)
    assert coverage([mean_interval([a.interval, b.interval]) for a, b in pairs], truth) >= 0.92


def test_verdicts_are_called_only_where_there_is_a_difference():
    assert {summary.versus["corpus_prior"].verdict for summary in summaries()} == {"the same"}
    assert {summary.versus["corpus_prior"].interval for summary in summaries()} == {(0, 0)}
    assert {summary.versus["uniform"].verdict for summary in summaries()} == {"beats"}


def test_the_track_records_interval_covers():
    samples = np.random.default_rng(0).normal(0.01, 0.02, (2000, 4))
    assert coverage([t_interval(list(sample)) for sample in samples], 0.01) == pytest.approx(0.95, abs=0.015)


def alarm(random, answer, questions=12):
    counts = [random.multinomial(random.integers(30, 600), STARS) for _ in range(questions)]
    return leak_alarm([scored([each], audience=answer(each / each.sum())) for each in counts])


def test_a_copy_of_the_truth_is_refused_and_knowing_the_distribution_is_not():
    random = np.random.default_rng(0)
    assert {alarm(random, lambda real: real).status for _ in range(30)} == {"refused"}
    assert {alarm(random, lambda real: np.round(real, 2)).status for _ in range(30)} == {"refused"}
    assert {alarm(random, lambda real: STARS).status for _ in range(100)} == {"clear"}
    assert alarm(random, lambda real: 0.6 * real + 0.4 * STARS, 60).status == "warning"


def test_too_few_questions_are_not_testable():
    found = alarm(np.random.default_rng(0), lambda real: real, questions=9)
    assert (found.status, found.ratio) == ("not testable", None)


@pytest.mark.parametrize(("decimals", "verdict"), [(4, "the same"), (2, "too close to call")])
def test_a_rounded_copy_of_a_baseline_is_the_same(decimals, verdict):
    random, baseline = np.random.default_rng(0), np.array([1, 1, 2, 3, 10]) / 17
    question = scored(random.multinomial(40, baseline, 13), audience=baseline.round(decimals), recent_prior=baseline)
    assert summarise([question], 90, random, 1000).versus["recent_prior"].verdict == verdict
