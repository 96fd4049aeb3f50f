import numpy as np
import pytest

from pipelines.audits.agreement.agreement import alpha
from pipelines.audits.agreement.planning import Aim, can_stop, for_width
from tests.audits.raters import from_grid, in_categories
from tests.builders import app_reviews, load, only_patterns
from tests.publishing.reading import store_run


def aim(**given):
    usual = {"effect": None, "width": None, "power": 0.8, "significance": 0.05, "agreement": 0.64, "prevalence": 0.3}
    return Aim(**usual | given, batch=200)


@pytest.mark.parametrize(("effect", "each", "buffered"), [(0.2, 394, 473), (0.5, 64, 77), (0.8, 26, 32)])
def test_sample_sizes_match_the_textbook_and_the_buffer_adds_a_fifth(hindcast, effect, each, buffered):
    need = hindcast("audit", "plan", "--effect", effect, "--agreement", 0.5, "--json").documents[0]["for_effect"]
    assert (need["per_group"], need["per_group_with_buffer"], need["raters_per_item"]) == (each, buffered, 4)
    assert need["raters"] == max(4, -(-8 * buffered // 200))


def test_the_planned_items_give_the_planned_width():
    items, random = for_width(aim(width=0.2)).items, np.random.default_rng(0)
    grids = (in_categories(random, items, 2, shares=(0.7, 0.3))[1] for _ in range(10))
    assert np.mean([np.ptp(alpha(from_grid(grid), "nominal").interval) for grid in grids]) == pytest.approx(0.2, 0.1)


def test_a_round_stops_by_count_by_precision_or_by_settling():
    grid = in_categories(np.random.default_rng(1), 600, 3)[1]
    early, late = from_grid(grid[:40]), from_grid(grid)
    for given in ({"effect": 0.5}, {"width": 0.15}, {}):
        assert [can_stop(each, "nominal", aim(**given)).stop for each in (early, late)] == [False, True]
    unmet = can_stop(late, "nominal", aim(width=0.01))
    assert (unmet.by_settling.met, unmet.stop) == (True, False)


def test_more_reviews_detect_a_smaller_difference(hindcast, store):
    limits = []
    for name, size in (("few", 600), ("many", 6000)):
        load(store, app_reviews(size, bad_release=400), name)
        flags = "audit", "plan", "--audience", name, "--matters", 0.001, "--json"
        assert "no scored run" in hindcast(*flags).documents[0]["detectable"]["reason"]
        low, high = store_run(store, name, chosen=only_patterns({})).summary.versus["recent_prior"].interval
        limit = hindcast(*flags).documents[0]["detectable"]
        limits.append(limit)
        assert limit["difference"] == pytest.approx(1.4 * (high - low) / 2, rel=0.01)
        assert (limit["enough"], limit["windows_needed"] > 1) == (False, True)
    assert limits[1]["difference"] < limits[0]["difference"]


def test_a_plan_needs_an_aim(hindcast):
    assert [hindcast("audit", "plan", *flags).status for flags in ((), ("--effect", "nan"))] == [2, 2]
