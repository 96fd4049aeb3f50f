"""The pooled verdict: its rules, and its error rates in seeded worlds whose true lead is known."""

import datetime as dt
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from pipelines.method.questions.registry import FAMILIES
from pipelines.publishing.verdict_wording import evidence, task_groups, verdict_sentence
from pipelines.scoring.conclusion import conclude
from pipelines.scoring.findings import finding_of_interval
from pipelines.scoring.metrics import ndam
from pipelines.scoring.point import Point
from pipelines.scoring.pooling import WindowLead, pool
from pipelines.scoring.verdicts import Comparison
from tests.builders import AS_OF

WINS = ("beats", "barely beats")
STARS = np.array([0.25, 0.06, 0.07, 0.12, 0.5])


def window(age, lead, interval=None, **changes):
    as_of = AS_OF - dt.timedelta(age)
    fields = {
        "as_of": as_of,
        "test_start": as_of - dt.timedelta(89),
        "series_id": "one",
        "leakage_safe": True,
        "leakage_reason": None,
        "questions": 10,
        "coverage": 1,
        "answered_share": 1,
        "no_interval_reason": None if interval else "the window is short",
        "versus_trend_prior": Comparison.of(10, 0.9 + lead, 0.9, 0.96, interval, same_answers=False),
        "task_leads": {"rating": lead},
    }
    return Point.model_construct(**fields | changes)


def record(*leads):
    return [window(90 * position, lead) for position, lead in enumerate(leads)]


def pooled(leads):
    return pool([[WindowLead(lead) for lead in leads]])


def rates(samples):
    found = Counter(pooled(leads).finding for leads in samples)
    return Counter({finding: count / len(samples) for finding, count in found.items()})


@pytest.mark.parametrize(
    ("interval", "finding"),
    [
        ((0.002, 0.02), "beats"),
        ((0.002, 0.009), "barely beats"),
        ((0.0004, 0.009), "no better"),
        ((-0.03, 0.009), "no better"),
        ((-0.03, -0.001), "loses"),
        ((-0.001, 0.0096), "not enough evidence"),
        (None, "not enough evidence"),
    ],
)
def test_a_finding_is_what_the_interval_rules_out(interval, finding):
    assert finding_of_interval(interval) == finding


def test_the_interval_is_students_and_overlapping_dates_and_other_methods_add_nothing():
    leads = [0.004, -0.002, 0.011, 0.006]
    ignored = [window(1, 0.5), window(179, 0.5), window(360, 0.5, series_id="other")]
    overall = conclude({"app": record(*leads) + ignored}).overall
    assert (overall.windows, overall.lead) == (4, pytest.approx(np.mean(leads)))
    assert overall.interval == pytest.approx(tuple(stats.ttest_1samp(leads, 0).confidence_interval()))


def test_an_audience_equal_to_history_is_rarely_called_a_winner():
    """Each window's opinion drifts, and two forecasts err about it alike, on the same 600 reviews."""
    random = np.random.default_rng(0)
    shares = random.dirichlet(STARS * 300, (3000, 9))
    real = random.multinomial(600, shares) / 600
    audience, history = (ndam(random.dirichlet(STARS * 3000, (3000, 9)), real) for _ in range(2))
    found = rates(audience - history)
    assert sum(found[win] for win in WINS) < 0.03
    assert found["no better"] > 0.3, "it must not be safe merely by never deciding"


@pytest.mark.parametrize(("lead", "spread"), [(0.01, 0.008), (0.01, 0.016), (0.02, 0.016)])
def test_a_known_lead_is_found_as_often_as_theory_says_and_is_seldom_ruled_out(lead, spread):
    found = rates(np.random.default_rng(0).normal(lead, spread, (2000, 9)))
    power = stats.nct.sf(stats.t.ppf(0.975, 8), 8, (lead - 0.0005) / spread * 3)
    assert sum(found[win] for win in WINS) == pytest.approx(power, abs=0.03)
    assert found["no better"] + found["barely beats"] + found["loses"] < 0.033


@pytest.mark.parametrize("count", [1, 2])
def test_without_a_track_record_a_lucky_window_is_rarely_called_a_win_but_a_large_lead_is(count):
    """A window's own weeks give a narrow interval, while the lead swings widely between windows."""

    def found(true_lead):
        samples = np.random.default_rng(0).normal(true_lead, 0.016, (2000, count))
        windows = ([WindowLead(lead, (lead - 0.004, lead + 0.004)) for lead in leads] for leads in samples)
        return np.mean([pool([each]).finding in WINS for each in windows])

    assert found(0) < 0.03 < 0.95 < found(0.07)


def test_trying_six_tasks_finds_no_more_false_wins_than_trying_one():
    random, any_win, uncorrected = np.random.default_rng(0), [], []
    for leads in random.normal(0, 0.02, (600, 9, len(FAMILIES))):
        windows = [window(90 * n, 0, task_leads=dict(zip(FAMILIES, row, strict=True))) for n, row in enumerate(leads)]
        any_win.append(any(task.finding in WINS for task in conclude({"app": windows}).by_task))
        uncorrected.append(any(pooled(column).finding in WINS for column in leads.T))
    assert np.mean(any_win) < 0.035 < 0.09 < np.mean(uncorrected)


def test_a_real_lead_on_one_task_is_found_there_alone():
    noise = np.random.default_rng(0).normal(0, 0.004, (9, 2))
    windows = [window(90 * n, 0, task_leads={"rating": 0.03 + a, "pairwise": b}) for n, (a, b) in enumerate(noise)]
    windows[0].task_leads["platform"] = 0.5
    groups = task_groups(conclude({"app": windows}))
    assert [(group.finding, [task.family for task in group.tasks]) for group in groups] == [
        ("beats", ["rating"]),
        ("no better", ["pairwise"]),
    ]


def test_the_windows_that_are_named_decide_if_the_lead_and_its_spread_stay():
    def with_the_same_spread(count):
        pattern = np.arange(count) - (count - 1) / 2
        return pooled(0.004 + 0.02 * pattern / pattern.std(ddof=1))

    more = with_the_same_spread(6).more_windows
    assert [with_the_same_spread(6 + extra).finding for extra in (more - 1, more)] == [
        "not enough evidence",
        "no better",
    ]


def test_audiences_weigh_equally_and_a_copy_adds_no_certainty():
    long, short = record(0.02, 0.03, 0.04, 0.03, 0.03), record(-0.01, 0, -0.02)
    both = conclude({"long": long, "short": short})
    assert both.overall.lead == pytest.approx((0.03 - 0.01) / 2)
    assert [each.finding for each in both.by_audience.values()] == ["beats", "not enough evidence"]
    assert verdict_sentence(both).startswith("Over 8 windows of 2 audiences, ")
    assert evidence(both).endswith("more windows of each audience to decide.")
    twins = conclude({"long": long, "copy": long})
    assert twins.overall.interval == pytest.approx(both.by_audience["long"].interval)


@pytest.mark.parametrize(
    ("windows", "words"),
    [
        (record(0.001, -0.001, 0), "which rules out the 0.01 that is worth having."),
        (record(0.02, -0.01, 0.01, 0), "It may take about 31 more windows to decide."),
        (record(0.2, -0.2, 0.01), "It may take over 40 more windows to decide."),
        (record(0.02), "no interval because the window is short. A track record needs at least 2 more windows."),
        ([window(0, 0.06, (0.05, 0.07))], "That is not a track record, and another window may differ."),
    ],
)
def test_the_evidence_says_how_sure_the_verdict_is(windows, words):
    assert evidence(conclude({"app": windows})).endswith(words)


def test_a_window_that_was_left_unanswered_lowers_the_coverage_of_a_win():
    silent = window(270, 0, versus_trend_prior=None, task_leads={}, coverage=0, answered_share=0)
    sentence = verdict_sentence(conclude({"app": [*record(0.03, 0.031, 0.032), silent]}))
    assert sentence.endswith("beats recency-weighted history, on the 75% of questions that it answered.")


def test_windows_that_each_lose_alone_lose_together_however_unequal_they_are():
    def windows(*leads):
        return [[WindowLead(lead, (lead - 0.02, lead + 0.02)) for lead in leads]]

    assert pool(windows(-0.1, -0.1, -0.5)).finding == "loses"
    assert pool(windows(0.05, 0.05, 0.3)).finding == "beats"
    assert pool(windows(0.02, 0.05, 0.3)).finding == "not enough evidence"
