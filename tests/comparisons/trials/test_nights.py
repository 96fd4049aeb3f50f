"""The night's part in trials: scoring and announcing them, and sealing Hindcast's own forecasts."""

import datetime as dt
import hashlib
import json

import dagster as dg
import polars as pl
import pytest

from pipelines.comparisons.trials.forecasts import sealed_forecasts
from pipelines.definitions import build_definitions
from pipelines.errors import HindcastError, RefusalError
from pipelines.operations.trials import TrialWork
from pipelines.publishing.site import publish
from pipelines.publishing.verifying import verify
from tests.builders import AS_OF, app_reviews, by_id, evaluate, method
from tests.comparisons.trials.organiser import FEW_QUESTIONS, START, Organiser, filled
from tests.reviews.connectors.webhook import Webhook
from tests.sensors.daemon import Daemon

DAY = dt.timedelta(1)


def do_tonights_work(organiser):
    workspace = organiser.workspace
    tasks = TrialWork(organiser.home, workspace.settings, workspace.clock).tonight()
    for task in tasks:
        task.run(lambda _step: None)
    return [task.description for task in tasks]


@pytest.mark.slow
def test_real_reviews_go_from_the_opening_through_the_window_to_the_nights_verdict(home, real_data):
    starts = [dt.date(2025, 2, 1) + 60 * number * DAY for number in range(3)]
    end = starts[-1] + 59 * DAY
    calm = pl.read_csv(real_data / "reviews/calm.csv", infer_schema=False)
    with Webhook() as webhook:
        organiser = Organiser(home, {"calm": calm}, starts[0] - 7 * DAY, f"[alerts]\nwebhook = '{webhook.url}'")
        for start in starts:
            organiser.wait_until(start - 7 * DAY)
            opened = organiser.open(days=60)
            organiser.submit("Copies history", filled(opened, organiser.history(opened.round_)), 0.85)
            organiser.submit("Flat guess", filled(opened), 0.92)
            organiser.submit("Known edge", filled(opened, organiser.with_an_edge(opened.round_, 0.4)))

        organiser.wait_until(starts[-1])
        with pytest.raises(RefusalError, match="took entries until its window began"):
            organiser.submit("Late", filled(opened))
        for days, scored in ((2, [True, True, False]), (3, [True, True, True])):
            organiser.wait_until(end + days * DAY)
            organiser.night()
            assert [organiser.round(number).scores().is_scored for number in (1, 2, 3)] == scored
    assert [(alert["event"], alert["trial"]) for alert in webhook.alerts] == [("trial", "spring")] * 2
    decisions = "Buy: Known edge. Don’t buy: Copies history, Flat guess."
    assert webhook.alerts[-1]["reason"] == decisions
    assert decisions in (home.trials / "spring.html").read_text()
    assert {
        name: (each.verdict, each.claim_holds, each.leakage_safe) for name, each in organiser.entries().items()
    } == {
        "Known edge": ("beats", None, True),
        "Copies history": ("no better", True, True),
        "Flat guess": ("loses", False, True),
    }
    assert verify(home, organiser.workspace.settings).differences == []


def test_a_forecast_is_sealed_once_in_each_window_and_scored_apart_from_the_backtest(home):
    organiser = Organiser(home, {"app": app_reviews(3000)}, START - DAY)
    audience_store, site = organiser.store.for_audience("app"), home.site / "accuracy"
    sealing = "Sealing the next forecast of app"
    assert do_tonights_work(organiser) == [sealing]
    for today, work in ((START, []), (AS_OF - DAY, []), (AS_OF, [sealing]), (AS_OF + 2 * DAY, [])):
        organiser.wait_until(today)
        assert do_tonights_work(organiser) == work
    assert sealed_forecasts(audience_store, organiser.now.date()).conclusion is None
    organiser.wait_until(AS_OF + 3 * DAY)
    assert do_tonights_work(organiser) == ["Scoring the sealed forecasts of app"]

    publish(home, organiser.workspace.settings, organiser.now)
    document = json.loads((site / "app.json").read_bytes())
    forecasts = document["forecasts"]
    scored, pending = forecasts["windows"]
    assert (scored["test_start"], scored["test_end"], pending["test_start"]) == (
        str(START),
        str(AS_OF),
        str(AS_OF + DAY),
    )
    assert (forecasts["conclusion"]["leakage_safe"], forecasts["conclusion"]["overall"]["windows"]) == (True, 1)
    assert (document["history"], document["headline"], pending["versus_trend_prior"]) == ([], None, None)
    assert hashlib.sha256((site / pending["url"]).read_bytes()).hexdigest() == pending["sha256"]

    # The forecast lacked only the last day's reviews, so it is close to the backtest of its window.
    backtest = evaluate(organiser.store, method(questions={"max_per_family": 3}, personas={"count": 2}))
    sealed = pl.read_csv(site / scored["url"], infer_schema=False).filter(question_id="rating")
    assert sealed["share"].cast(float).to_list() == pytest.approx(
        by_id(backtest)["rating"].answers["audience"], abs=0.02
    )
    rating = forecasts["next"][0]
    assert all(
        low < share < high for low, share, high in zip(rating["low"], rating["shares"], rating["high"], strict=True)
    )
    assert f"{rating['low'][4]:.0%} to {rating['high'][4]:.0%}" in (site / "audiences/app/index.html").read_text()
    assert verify(home, organiser.workspace.settings).differences == []

    (sealed_file,) = audience_store.forecasts.glob("1/entries/*.csv")
    sealed_file.write_bytes(sealed_file.read_bytes() + b"\n")
    publish(home, organiser.workspace.settings, organiser.now)
    assert "has been changed or lost" in (site / "audiences/app/index.html").read_text()
    assert [each.file for each in verify(home, organiser.workspace.settings).differences] == [str(sealed_file)]


def test_nothing_is_forecast_from_reviews_that_have_ended(home):
    assert do_tonights_work(Organiser(home, {"app": app_reviews(600)}, AS_OF + 100 * DAY)) == []


def test_an_alert_is_sent_again_if_it_was_not_delivered_or_a_decision_has_changed(home, monkeypatch):
    monkeypatch.setattr("pipelines.operations.alerts._ATTEMPTS", 1)
    with Webhook() as webhook:
        settings = f"{FEW_QUESTIONS}[alerts]\nwebhook = '{webhook.url}'"
        organiser = Organiser(home, {"app": app_reviews(600)}, settings=settings)
        organiser.submit("Flat", filled(organiser.open()))
        organiser.wait_until(AS_OF + 100 * DAY, ingest=False)
        webhook.fail(503, times=1)
        with pytest.raises(HindcastError, match="not delivered"):
            do_tonights_work(organiser)
        assert do_tonights_work(organiser) == ["Updating the trial spring"]
        assert do_tonights_work(organiser) == []
        organiser.wait_until(AS_OF + 101 * DAY)
        organiser.result()
        do_tonights_work(organiser)
        assert do_tonights_work(organiser) == []
    assert [alert["reason"] for alert in webhook.alerts] == ["Round 1 has no scores for app.", "Don’t buy: Flat."]


def test_the_daemon_launches_the_job_once_a_night_after_the_ingests(home):
    organiser = Organiser(home, {"app": app_reviews(600)}, AS_OF)
    with dg.instance_for_test() as instance:
        daemon = Daemon(home, instance)
        daemon.definitions = build_definitions(home, clock=organiser.workspace.clock)
        assert not daemon.tick("follow_the_trials").run_requests
        for request in daemon.begin_night(0):
            daemon.launch("ingest", request)
        (request,) = daemon.tick("follow_the_trials").run_requests
        assert not daemon.tick("follow_the_trials").run_requests
        assert daemon.launch("trials", request).success
    assert len(sealed_forecasts(organiser.store.for_audience("app"), AS_OF).windows) == 1
