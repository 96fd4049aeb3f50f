"""The chart of the score by as-of date that the Dagster UI shows."""

import datetime as dt
import re
from xml.etree import ElementTree

import pytest

from pipelines.assets.score_over_time import score_over_time
from pipelines.publishing.score_chart import MAX_DATES, score_chart
from pipelines.scoring.archive import CurrentRun, store_outcome
from pipelines.store.files import write_document
from pipelines.store.store import Store
from tests.builders import AS_OF, day, evaluate, load, only_patterns, reviews, save


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("chart"))
        load(Store(folder / "store"), reviews((40, 100, 5, "a"), (40, 1, 4, "a")))
        return evaluate(Store(folder / "store"), only_patterns({}))


@pytest.fixture
def app(store):
    return store.for_audience("app")


@pytest.fixture
def score(app, template):
    """Store a run of this age, with these scores for the audience and for recency-weighted history."""

    def score(age, audience=0.9, history=0.8, **changes):
        as_of = AS_OF - dt.timedelta(age)
        ndam = {name: value for name, value in {"audience": audience, "trend_prior": history}.items() if value}
        fields = {
            "run_id": f"run{age}",
            "as_of": as_of,
            "holdout": template.holdout.model_copy(update={"test_start": as_of - dt.timedelta(89)}),
            "summary": template.summary.model_copy(update={"ndam": ndam}),
        }
        store_outcome(app, template.model_copy(update=fields | changes), experiment=False)

    return score


def lines(app, name="audience"):
    """Each unbroken line of a series, as its corners in pixels."""
    path = ElementTree.fromstring(score_chart(app)).find(f".//*[@id='{name}-line']").get("d")
    return [[(int(x), int(y)) for x, y in re.findall(r"(\d+) (\d+)", line)] for line in path.split("M")[1:]]


def words(app):
    return " ".join(ElementTree.fromstring(score_chart(app)).itertext())


def test_both_series_are_placed_by_as_of_date_in_whatever_order_they_were_scored(app, score):
    score(0, audience=0.9, history=1.0)
    score(40, audience=0.5, history=0.6)
    score(25, audience=1.0, history=0.75)
    assert lines(app) == [[(0, 200), (240, 0), (640, 40)]]
    assert lines(app, "history") == [[(0, 160), (240, 100), (640, 0)]]
    for label in ("app: NDAM by as-of date", "Synthetic audience, 0.900", "Recency-weighted history, 1.000", "0.50"):
        assert label in words(app)


@pytest.mark.parametrize(
    ("ages", "lengths"),
    [
        ([0], [1]),
        ([180, 90, 0], [3]),
        ([182, 91, 0], [1, 1, 1]),
        ([12, 11, 10, 2, 1, 0], [3, 3]),
        ([182, 92, 2, 1, 0], [5]),
    ],
    ids=["one date", "windows that touch", "untested days between", "missed nights", "backtests and then nights"],
)
def test_no_line_crosses_a_pause(app, score, ages, lengths):
    for age in ages:
        score(age)
    assert [len(line) for line in lines(app)] == lengths


def test_no_line_crosses_too_few_reviews_a_new_method_or_a_missing_baseline(app, score):
    for age in (70, 60, 50, 40):
        score(age)
    for age in (30, 20, 10, 0):
        score(age, history=None if age == 10 else 0.8, method_id="other")
    save("{}", app.insufficient / f"{day(55)}.json")
    assert [len(line) for line in lines(app)] == [2, 2, 4]
    assert [len(line) for line in lines(app, "history")] == [2, 2, 2, 1]


def test_a_score_that_may_have_leaked_is_said_to(app, score):
    score(10)
    assert "leakage" not in words(app)
    score(0, leakage_safe=False)
    assert "Not known to be leakage-safe: 1 of 2 dates." in words(app)


@pytest.mark.slow
def test_ten_years_of_nights_take_a_few_kilobytes(app, score):
    score(0)
    for age in range(1, 3650):
        write_document(app.scored / f"{day(age)}.json", CurrentRun(run_id=f"run{age}"))
    newest_of_each_period = {(3649 - age) * MAX_DATES // 3650: age for age in reversed(range(3650))}
    for age in newest_of_each_period.values():  # No other run has a file, so none can have been read.
        score(age)
    assert [len(line) for line in lines(app)] == [MAX_DATES]
    assert "100 of 3,650 scored dates are drawn." in words(app)
    assert len(score_over_time(app).value) < 5000


def test_without_a_chart_the_metadata_says_why(app, score):
    assert score_over_time(app) == "No date has been scored."
    score(0)
    (app.runs / "run0.json").write_text("{")
    assert "run0.json is missing or damaged" in score_over_time(app)
