import re

import numpy as np
import pytest
from scipy.special import expit

from pipelines.audits.agreement.consensus import consensus
from pipelines.audits.agreement.panel import describe_panel
from pipelines.audits.agreement.rasch import fit_rasch
from pipelines.publishing.label_wording import rater_findings
from tests.audits.raters import from_grid, in_categories, on_a_scale
from tests.builders import save

ITEMS, RATERS = 200, 6


def flagged_raters(panel):
    flags = {
        "bias": lambda rater: rater.bias.found,
        "drift": lambda rater: rater.drift.found,
        "tired": lambda rater: rater.fatigue.tired,
    }
    return {name: [rater.name for rater in panel.raters if flag(rater)] for name, flag in flags.items()}


def ratings_with_faults(seed):
    """r0 rates a point high, r1 drifts by two points, and from item 120 r2 hurries and mostly answers 4."""
    random, shift = np.random.default_rng(seed), np.zeros((ITEMS, RATERS))
    shift[:, 0], shift[:, 1] = 1, np.linspace(-1, 1, ITEMS)
    grid = on_a_scale(random, ITEMS, RATERS, shift)[1]
    seconds = random.lognormal(3, 0.4, grid.shape)
    grid[120:, 2] = np.where(random.random(ITEMS - 120) < 0.7, 4, grid[120:, 2])
    seconds[120:, 2] /= 2
    return from_grid(grid, seconds)


def test_a_biased_a_drifting_and_a_tired_rater_are_recovered():
    panels = [describe_panel(ratings_with_faults(seed), [], scale=True) for seed in range(10)]
    assert [flagged_raters(panel) for panel in panels] == [{"bias": ["r0"], "drift": ["r1"], "tired": ["r2"]}] * 10
    biased, drifting, tired = zip(*(panel.raters[:3] for panel in panels), strict=True)
    assert np.mean([each.bias.value for each in biased]) == pytest.approx(1, abs=0.1)
    assert np.mean([each.drift.value for each in drifting]) == pytest.approx(2, abs=0.15)
    windows = np.mean([[window.shift for window in each.drift.windows] for each in drifting], axis=0)
    assert windows == pytest.approx(np.linspace(-0.75, 0.75, 7), abs=0.15)
    assert {(each.fatigue.default_label, each.fatigue.seconds.found) for each in tired} == {("4", True)}
    assert all(re.search(r"at most 1[0-3]0,", rater_findings(each)[0]) for each in tired)


def test_bias_drift_and_fatigue_are_recovered_among_categories_too():
    random = np.random.default_rng(0)
    grid = in_categories(random, 300, RATERS)[1]
    grid[random.random(300) < 0.3, 0] = 2
    slide, draws = np.linspace(-0.6, 0.6, 300), random.random(300)
    grid[:, 1] = np.where(draws < -slide, 2, np.where(draws < slide, 1, grid[:, 1]))
    grid[200:, 2] = np.where(random.random(100) < 0.7, 0, grid[200:, 2])
    biased, drifting, tired, *sound = describe_panel(from_grid(grid), [], scale=False).raters
    assert (biased.bias.found, biased.bias.toward, drifting.drift.found, tired.fatigue.tired) == (True, "2", True, True)
    assert not [line for rater in sound for line in rater_findings(rater)]


def test_sound_raters_are_seldom_accused_even_when_later_items_are_alike():
    accused = 0
    for seed in range(30):
        random = np.random.default_rng(seed)
        truth = np.append(random.normal(4, 1.3, 60), np.full(30, 4))
        grid = np.rint(truth[:, None] + random.normal(0, 0.5, (90, 4))) + 0
        accused += any(rater_findings(rater) for rater in describe_panel(from_grid(grid), [], scale=True).raters)
    assert accused <= 2


def test_the_consensus_on_a_scale_corrects_bias_and_discounts_noise():
    random = np.random.default_rng(1)
    truth, grid = on_a_scale(random, 400, 5, np.array([1.2, 0, 0, 0, 0]), np.array([0.4, 1.8, 0.4, 0.4, 0.4]))
    grid[random.random(grid.shape) < np.array([0, 0.3, 0.5, 0.5, 0.5])] = np.nan
    agreed = consensus(from_grid(grid), scale=True)
    assert np.abs(agreed.score - truth).mean() < 0.7 * np.abs(np.nanmean(grid, axis=1) - truth).mean()
    assert agreed.weights[1] < 0.3 * np.delete(agreed.weights, 1).min()


def test_the_consensus_among_categories_beats_a_vote_and_keeps_a_lone_label():
    truth, grid = in_categories(np.random.default_rng(2), 600, 5, np.array([0.9, 0.9, 0.2, 0.2, 0.2]))
    grid[0] = [np.nan, np.nan, 2, np.nan, np.nan]
    agreed = consensus(from_grid(grid), scale=False)
    vote = np.array([(grid == label).sum(axis=1) for label in range(3)]).argmax(axis=0)
    assert (agreed.code == truth).mean() > (vote == truth).mean() + 0.05
    assert (agreed.code[0], agreed.weights[:2].min() > 5 * agreed.weights[2:].max()) == (2, True)


def test_two_equally_good_raters_who_disagree_are_a_tie():
    grid = np.array([[0, 0], [1, 1], [0, 1], [1, 0]] * 5, float)
    for scale in (False, True):
        assert consensus(from_grid(grid), scale=scale).code[:4].tolist() == [0, 1, -1, -1]


def test_of_two_raters_the_one_who_always_says_no_is_not_taken_to_be_right():
    grid = np.array([[0, 0]] * 85 + [[1, 0]] * 15, float)
    panel = describe_panel(from_grid(grid), [], scale=False)
    assert ([each.share_right for each in panel.raters], panel.items[-1].consensus) == ([None, None], None)


def test_the_published_rasch_fit(hindcast, real_data):
    (panel,) = hindcast(
        "audit", "raters", real_data / "labelled/lsat6.csv", "--transpose", "--marked", "--json"
    ).documents
    assert [round(item["difficulty"], 3) for item in panel["items"]] == [-3.615, -1.322, -0.318, -1.730, -2.780]
    assert (round(panel["model"]["slope"], 3), round(panel["model"]["log_likelihood"], 2)) == (0.755, -2466.94)
    assert (panel["model"]["recommended"], panel["next_items"][0]) == ("rasch", "item3")


def test_rasch_recovers_a_few_raters_abilities_from_many_items():
    random, abilities = np.random.default_rng(3), np.array([-1, 0, 0.5, 1, 2])
    difficulties = random.normal(size=10_000)
    right = random.random((5, 10_000)) < expit(1.5 * (abilities[:, None] - difficulties))
    fitted = fit_rasch(*(each.ravel() for each in np.indices(right.shape)), right.ravel())
    assert (fitted.abilities, fitted.slope) == (pytest.approx(abilities, abs=0.12), pytest.approx(1.5, abs=0.08))
    assert np.corrcoef(fitted.difficulties, difficulties)[0, 1] > 0.7


def test_a_small_panel_is_told_to_use_plain_shares_and_nothing_is_guessed(hindcast):
    file = save("item,a,b,c\n1,x,x,y\n2,y,y,y\n3,x,x,x\n4,y,x,y")
    (panel,) = hindcast("audit", "raters", file, "--json").documents
    always = panel["raters"][0]
    assert (panel["model"]["recommended"], always["share_right"], always["ability"]) == ("classical", 1, None)
    assert (always["bias"], always["fatigue"], "20 shared items" in always["pending"]) == (None, None, True)
    assert "Pending for 3 raters" in hindcast("audit", "raters", file).out
