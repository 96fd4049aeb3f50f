"""The figures for groups of questions, and the charts' axes and lines."""

import datetime as dt
from statistics import fmean
from types import SimpleNamespace

import numpy as np
import pytest

from pipelines.method.answerers.answers import TrainingCounts
from pipelines.publishing.axes import Axis, DateAxis, line_path
from pipelines.publishing.breakdown import break_down, overall
from pipelines.publishing.trend import thin_out, trend
from pipelines.publishing.trust import WeakLabels
from pipelines.scoring.summary import Summary, summarise
from pipelines.scoring.verdicts import Comparison
from tests.builders import scored


def run_of(audience, *questions):
    summary = summarise(questions, 90, np.random.default_rng(0), draws=200)
    return SimpleNamespace(audience=audience, run_id=audience, questions=questions, summary=summary)


def after(earlier, question):
    return question.model_copy(update={"training_counts": TrainingCounts(last_window=earlier, ever=earlier)})


def test_one_runs_figures_are_those_that_scoring_gave_it():
    run = run_of(
        "app",
        scored([[5, 1, 4]] * 13, audience=[1, 1, 3]),
        scored([[9, 1]] * 13, "pairwise", "a", audience=None),
        scored([[6, 4]] * 13, "pairwise", "b", audience=[1, 2], recent_prior=None),
    )
    figures = overall([run])
    for name in set(Summary.model_fields) - {"versus", "interval"}:
        assert getattr(figures, name) == pytest.approx(getattr(run.summary, name))
    assert figures.answered == 2
    assert [(each.options, each.questions) for each in break_down([run], WeakLabels()).by_options] == [(2, 2), (3, 1)]
    assert [each.id for each in break_down([run], WeakLabels()).worst_misses] == ["rating:q", "pairwise:b"]


def test_each_audience_weighs_the_same_in_a_group_and_few_answers_make_it_thin():
    many = run_of("many", *(scored([[50, 50]], name=str(at), audience=[1, 1]) for at in range(3)))
    one = run_of("one", scored([[30, 0]], audience=[1, 1]))
    (group,) = break_down([many, one], WeakLabels()).families
    assert (group.ndam["audience"], group.fewest_answers, group.most_answers, group.thin) == (0.75, 30, 100, False)
    assert break_down([one], WeakLabels()).families[0].thin
    assert group.one_minus_mae_ceiling == pytest.approx(fmean(run.summary.ceiling for run in (many, one)))


def test_what_moved_and_what_had_no_history_are_scored_apart():
    moved = after([200, 800], scored([[800, 200]], name="moved", audience=[3, 7], recent_prior=[2, 8]))
    thin = after([9, 9], scored([[900, 100]], name="thin", audience=[6, 4]))
    steady = after([500, 500], scored([[505, 495]], name="steady"))
    found = break_down([run_of("app", moved, thin, steady)], WeakLabels())
    scores = {each.movement: each.ndam["audience"] for each in found.by_movement}
    assert scores == pytest.approx({"moved": 0.5, "thin_history": 0.7, "steady": 0.995})
    assert [each.id for each in found.biggest_moves] == ["rating:moved"]
    assert all(each.thin for each in found.by_movement)


def point(day, score, method="a", themes="x"):
    return SimpleNamespace(
        as_of=dt.date(2026, 1, day),
        series_id=method,
        themes_id=themes,
        versus_trend_prior=Comparison.of(1, score, 0.5, 1, None, same_answers=False),
    )


def test_a_trend_draws_each_dates_own_lead_in_one_line_that_only_a_new_method_breaks():
    dates = trend(
        [point(1, 0.9), point(2, 0.8), point(3, 0.7, themes="y"), point(4, 0.4, "b", "y"), point(5, 0.8, "b", "y")]
    )
    assert [date.lead for date in dates] == pytest.approx([0.4, 0.3, 0.2, -0.1, 0.3])
    assert [date.method for date in dates] == [0, 0, 0, 1, 1]
    across = DateAxis(dt.date(2026, 1, 1), dt.date(2026, 1, 5))
    assert line_path(dates, across, Axis([-0.5, 0.5])) == "M0 10 25 20 50 30M75 60 100 20"
    assert [date.point.as_of.day for date in thin_out(dates, 3)] == [1, 3, 5]


@pytest.mark.parametrize("values", [[1, 1], [0, 0], [0.61, 1], [-0.0004, 0.0002], [-0.9, 0.95], [0.9301, 0.9302]])
def test_an_axis_holds_every_value(values):
    axis = Axis.around(values)
    assert axis.holds(values)
    assert 2 <= len(axis.ticks) <= 6
    assert axis.ticks[-1] <= 1
