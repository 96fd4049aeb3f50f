import datetime as dt
import json

import pytest

from pipelines.config.settings import Settings
from pipelines.evaluation import steps
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import run_steps
from pipelines.evaluation.unseen_dates import UnseenDates
from pipelines.scoring.unseen.archive import stored_unseen
from tests.builders import AS_OF, app_reviews, day, load, save
from tests.publishing.reading import Page

FEW = "[questions]\nmax_per_family = 1\n[personas]\ncount = 2\n[holdout]\nearlier_windows = 2\n"


@pytest.mark.slow
def test_a_first_run_gives_two_verdicts_which_an_undo_takes_back(hindcast, home, store):
    load(store, app_reviews(3000))
    save(FEW, home.settings)
    done = hindcast("run")
    report = json.loads(home.report.read_bytes())
    assert (report["unseen"]["windows"], "unseen" in report["headline"]) == (3, False)
    for text in (done.out, Page(home.front_page).text):
        assert ("On questions with a history," in text, "On new questions," in text) == (True, True)
    stored = stored_unseen(store.for_audience("app"))
    assert len(stored[-1].questions) > 1, "every theme is asked about, whatever the families' limit"
    assert hindcast("verify").status == 0

    path = store.for_audience("app").unseen / f"{stored[0].run_id}.json"
    content = path.read_text()
    save(content.replace(str(stored[0].questions[0].ndam["audience"]), "0.99"), path)
    assert "unseen:theme_rating" in hindcast("verify", "--json").documents[0]["differences"][0]["where"]
    save(content, path)

    hindcast("undo")
    assert json.loads(home.report.read_bytes())["unseen"] is None


@pytest.mark.slow
def test_a_backtest_prints_every_date_even_one_with_no_question(hindcast, home, store):
    load(store, app_reviews(2000))
    save(FEW, home.settings)
    done = hindcast("backtest", "--unseen", "--every", 1000, "--count", 2, "--json")
    newest, before_any_review = done.documents
    assert (done.status, before_any_review["as_of"], before_any_review["questions"]) == (0, day(1000), [])
    assert before_any_review["no_question_reason"]
    assert set(newest["questions"][0]["answers"]) == {"audience", "overall", "other_topics", "sighted"}
    assert "A verdict needs 3 windows" in hindcast("backtest", "--unseen", "--count", 1).out


@pytest.mark.slow
@pytest.mark.parametrize("is_configured", [False, True])
def test_a_model_is_asked_only_on_request_within_its_budget_and_is_unverified(
    hindcast, home, store, model, is_configured
):
    load(store, app_reviews(2000))
    engine = "engine = 'llm'" if is_configured else ""
    prices = "[llm.models.m]\ninput_price = 1000\noutput_price = 1000\nknowledge_cutoff = 2020-01-01"
    save(
        f"[questions]\nfamilies = ['rating']\n[personas]\ncount = 2\n{engine}\n[llm]\nmodel = 'm'\n{prices}",
        home.settings,
    )
    command = ("backtest", "--unseen", "--count", 1, "--engine", "llm", "--json")
    (estimate,) = hindcast(*command, "--dry-run").documents
    stopped = hindcast(*command, "--budget", 0.001)
    assert (stopped.status, "budget" in stopped.last_words, model.requests) == (1, True, [])

    (scores,) = hindcast(*command).documents
    assert len(model.requests) == estimate["calls"] == 2 * len(scores["questions"])
    assert (scores["leakage_safe"], "removed reviews" in scores["leakage_reason"]) == (None, True)
    (asked,) = hindcast("ask", "How would you rate a smartwatch version?", "--engine", "llm", "--json").documents
    assert asked["unseen_accuracy"]["questions"] == len(scores["questions"])

    if is_configured:
        hindcast("run", "--as-of", day(90))
        assert len(stored_unseen(store.for_audience("app"))) == 1


def test_one_date_in_each_window_is_due(store):
    load(store, app_reviews(600))

    def due(*ages):
        days = [AS_OF - dt.timedelta(age) for age in ages]
        dates = UnseenDates([("app", each) for each in days])
        return [(AS_OF - each).days for each in days if dates.is_due(Evaluation.of(store, "app", each, Settings()))]

    assert due(*range(0, 200, 7)) == [0, 91, 182]
    assert due(*range(196, -1, -7)) == [182, 91, 0]

    scored = Evaluation(store, "app", AS_OF - dt.timedelta(100), Settings().method(), False, asks_unseen=True)
    list(run_steps(scored, steps.SCORING, [], print))
    assert (due(11), due(10), due(50, 100)) == ([], [10], [100])
