import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pipelines.scoring.metrics import family_mean, gap_closed, ndam, one_minus_mae
from pipelines.scoring.references import human_ceiling, noise_limit
from pipelines.scoring.summary import summarise
from tests.builders import scored


def counts_of(size):
    return st.lists(st.integers(0, 400), min_size=size, max_size=size).filter(lambda c: sum(c) > 1).map(np.array)


@given(st.integers(2, 11).flatmap(lambda size: st.tuples(counts_of(size), counts_of(size))))
def test_one_minus_mae_is_ndam_rescaled_by_the_number_of_options(pair):
    said, real = (counts / counts.sum() for counts in pair)
    assert 0 <= ndam(said, real) == ndam(real, said) <= 1 + 1e-12
    assert ndam(real, real) == pytest.approx(1)
    assert one_minus_mae(said, real) == pytest.approx(1 - 2 * (1 - ndam(said, real)) / len(real))


@given(counts_of(5))
def test_the_noise_limit_is_the_binomial_expectation(counts):
    n = counts.sum()
    x = np.arange(n + 1)[:, None]
    expected = 1 - (stats.binom.pmf(x, n, counts / n) * abs(x - counts) / n).sum() / 2
    assert noise_limit(counts) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("counts", [[4, 3, 1], [5, 0, 4], [7, 0, 0]])
def test_the_ceiling_is_the_mean_over_every_halving(counts):
    answers, counts = np.repeat(range(3), counts), np.array(counts)
    halves = [np.bincount(half, minlength=3) for half in itertools.combinations(answers, len(answers) // 2)]
    overlaps = [ndam(half / half.sum(), (counts - half) / (counts - half).sum()) for half in halves]
    assert human_ceiling(counts) == pytest.approx(np.mean(overlaps))


def test_the_noise_limit_is_half_as_far_from_one_as_the_ceiling():
    counts = np.array([30_000, 5_000, 5_000, 10_000, 50_000])
    assert (1 - noise_limit(counts)) / (1 - human_ceiling(counts)) == pytest.approx(0.5, abs=1e-3)


def test_families_weigh_equally_and_a_missing_score_is_ignored():
    scores = np.array([[1, 1, 1, 0.5], [1, np.nan, 0, np.nan]])
    assert family_mean(scores, np.array(["a", "a", "a", "b"])).tolist() == [0.75, 0.5]


def test_a_gap_too_small_to_measure_is_null():
    assert gap_closed(0.94, 0.93, 0.97) == pytest.approx(0.25)
    assert gap_closed(0.99, 0.961, 0.97) is None


def test_abstaining_lowers_the_headline_and_stays_out_of_the_comparison():
    weeks = [[3, 1]] * 13
    questions = [
        scored(weeks, name="a", audience=[3, 1], corpus_prior=None),
        scored(weeks, name="b", audience=None, recent_prior=[3, 1]),
    ]
    summary = summarise(questions, 90, np.random.default_rng(0))
    assert (summary.ndam["audience"], summary.ndam_when_answered["audience"], summary.coverage["audience"]) == (
        0.5,
        1,
        0.5,
    )
    against = summary.versus["recent_prior"]
    assert (against.questions, against.difference, against.verdict) == (1, 0.25, "beats")
    assert summary.versus["corpus_prior"] is None


@pytest.mark.parametrize(("weeks", "test_days"), [([[9, 3]] * 5 + [[0, 0]] * 8, 90), ([[9, 3]] * 6, 36)])
def test_under_six_weeks_there_is_no_interval_and_no_verdict(weeks, test_days):
    summary = summarise([scored(weeks, audience=[3, 1])], test_days, np.random.default_rng(0))
    assert summary.interval["audience"] is summary.versus["recent_prior"].verdict is None
    assert "under 6 weeks" in summary.no_interval_reason


def test_a_difference_too_small_to_print_is_no_verdict():
    questions = [scored([[9, 0]] * 13, audience=[1, miss], recent_prior=[1, 0]) for miss in (0.002, *[0] * 9)]
    assert summarise(questions, 90, np.random.default_rng(0)).versus["recent_prior"].verdict == "too close to call"
