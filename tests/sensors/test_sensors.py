"""The schedule and the sensors, ticked by hand on a real instance."""

import datetime as dt
from types import SimpleNamespace

import dagster as dg
import pytest

from pipelines.definitions import build_definitions
from pipelines.evaluation import steps as evaluation
from pipelines.publishing.site import publish
from pipelines.resources import liveness
from pipelines.scoring.archive import current_run_ids, dates_in, store_outcome
from pipelines.sensors import publishing
from pipelines.sensors.alerts import alert_on_failure
from tests.builders import AS_OF, app_reviews, current_runs, day, evaluate, load, reviews, save
from tests.reviews.connectors.stores import AppleFeed
from tests.reviews.connectors.webhook import Webhook
from tests.sensors.daemon import Daemon

ENOUGH = reviews((40, 100, 5, "a"), (40, 1, 5, "a"))


@pytest.fixture
def daemon(home):
    with dg.instance_for_test() as instance:
        yield Daemon(home, instance)


def now():
    return dt.datetime.now(dt.UTC)


def test_all_automation_starts_switched_on_even_with_a_wrong_setting(home):
    save("[nightly]\nat = '22:30'", home.settings)
    definitions = build_definitions(home)
    assert definitions.resolve_schedule_def("nightly").cron_schedule == "30 22 * * *"
    assert {each.default_status.value for each in (*definitions.schedules, *definitions.sensors)} == {"RUNNING"}
    save("[nightly]\nat = 'late'", home.settings)
    dg.Definitions.validate_loadable(build_definitions(home))


@pytest.mark.slow
def test_a_night_scores_every_audience_though_a_store_fails_and_one_is_small(daemon, home, store):
    load(store, app_reviews(800))
    save(reviews((5, 1, 5, "a")).write_csv(), home.inbox / "small/a.csv")
    with AppleFeed() as feed:
        feed.fail(500, times=99)
        narrowed = "[audiences.app-ios]\napp = 'app'\nplatform = 'ios'\ntest_days = 180\n"
        save(
            "[nightly]\nlag_days = 2\n[inbox]\nsettle_seconds = 0\n[pull]\nlongest_wait = 0\n"
            + narrowed
            + feed.toml("app"),
            home.settings,
        )
        requests = daemon.begin_night(2)
        assert daemon.tick("evaluate_the_night").run_requests == []
        assert [daemon.launch("ingest", request).success for request in requests] == [False, True]
    requests = daemon.tick("evaluate_the_night").run_requests
    assert sorted(each.partition_key for each in requests) == [
        f"{AS_OF}|{name}" for name in ("app", "app-ios", "small")
    ]
    assert all(daemon.launch("evaluate", request).success for request in requests)
    assert daemon.tick("evaluate_the_night").run_requests == []
    assert [list(current_run_ids(store.for_audience(name))) for name in ("app", "app-ios")] == [[AS_OF]] * 2
    assert current_runs(store.for_audience("app"))[0].occasion == "night"
    assert dates_in(store.for_audience("small").insufficient) == [AS_OF]


@pytest.mark.slow
def test_the_next_night_makes_up_a_killed_one_and_a_day_without_any(daemon, home, store):
    load(store, ENOUGH)
    daemon.launch("ingest", *daemon.begin_night(2))  # The daemon then dies.
    assert daemon.finish_night(4) == [(f"{day(age)}|app", True) for age in (-1, 0, 1)]
    assert [run.occasion for run in current_runs(store.for_audience("app"))] == ["backtest", "backtest", "night"]


@pytest.mark.slow
def test_a_nights_dates_share_one_budget_newest_first_and_the_next_night_has_its_own(daemon, home, store, model):
    load(store, app_reviews(800))
    save(
        "[questions]\nmax_per_family = 1\n[personas]\ncount = 2\nengine = 'llm'\n"
        "[llm]\nmodel = 'm'\nbudget = 0.014\nmodels.m = { input_price = 1, output_price = 10 }\n"
        "[nightly]\ncatch_up_days = 100\n",
        home.settings,
    )
    daemon.begin_night(-20)
    done = daemon.finish_night(3)
    assert [key for key, _ in done] == [f"{day(age)}|app" for age in range(len(done))]
    assert [success for _, success in done] == [True] * (len(done) - 1) + [False]
    assert 1 < len(done) < 20
    assert len(model.requests) * 200e-6 <= 0.014
    assert daemon.finish_night(4)[0] == (f"{day(-1)}|app", True)


def test_the_inbox_sensor_makes_an_audience_of_a_new_folder(daemon, home):
    save(ENOUGH.write_csv(), home.inbox / "New App/a.csv")
    assert daemon.tick("ingest_the_inbox").run_requests == []
    save("[inbox]\nsettle_seconds = 0", home.settings)
    result = daemon.tick("ingest_the_inbox")
    assert (
        [each.partition_key for each in result.run_requests]
        == daemon.instance.get_dynamic_partitions("audience")
        == ["new-app"]
    )


def test_one_audiences_damaged_log_stops_no_other_inbox(daemon, home, store):
    save("[inbox]\nsettle_seconds = 0", home.settings)
    for name in ("damaged", "sound"):
        save(ENOUGH.write_csv(), home.inbox / name / "a.csv")
    save("x", store.for_audience("damaged").inbox)
    requests = daemon.tick("ingest_the_inbox").run_requests
    assert {each.partition_key: daemon.launch("ingest", each).success for each in requests} == {
        "damaged": False,
        "sound": True,
    }


def test_publishing_waits_for_runs_at_work_but_not_for_ever(daemon, home, store, monkeypatch):
    load(store, ENOUGH)
    publish(home, daemon.home.settings(), now())
    assert daemon.tick("publish_new_runs").run_requests == []
    store_outcome(store.for_audience("app"), evaluate(store), experiment=False)
    daemon.start_run("evaluate")
    assert daemon.tick("publish_new_runs").run_requests == []
    monkeypatch.setattr(publishing, "_LONGEST_WAIT", dt.timedelta(0))
    assert len(daemon.tick("publish_new_runs").run_requests) == 1
    daemon.start_run("publish")
    assert daemon.tick("publish_new_runs").run_requests == []


@pytest.mark.parametrize(("status", "requests"), [("REQUESTED", 0), ("COMPLETED_SUCCESS", 1)])
def test_publishing_waits_between_the_runs_of_a_backfill(daemon, store, monkeypatch, status, requests):
    load(store, ENOUGH)
    backfill = SimpleNamespace(status=SimpleNamespace(name=status))
    monkeypatch.setattr(daemon.instance, "get_backfills", lambda limit: [backfill])
    assert len(daemon.tick("publish_new_runs").run_requests) == requests


def test_yesterdays_site_is_published_again_and_a_stale_one_is_flagged_once(daemon, home, store):
    load(store, ENOUGH)
    store_outcome(store.for_audience("app"), evaluate(store), experiment=False)
    with Webhook() as webhook:
        for days, fresh in ((36500, True), (0, False)):
            save(f"[report]\nstale_after_days = {days}\n[alerts]\nwebhook = '{webhook.url}'", home.settings)
            publish(home, daemon.home.settings(), now() - dt.timedelta(1))
            (request,) = daemon.tick("publish_new_runs").run_requests
            result = daemon.launch("publish", request)
            assert (result.success, [check.passed for check in result.get_asset_check_evaluations()]) == (True, [fresh])
            daemon.tick("alert_on_staleness")
            daemon.tick("alert_on_staleness")
            assert [alert["event"] for alert in webhook.received] == ([] if fresh else ["stale"])


@pytest.mark.parametrize("fault", ["refusal", "failure"])
def test_a_refusal_or_a_crash_calls_the_webhook_and_quotes_no_review(daemon, home, store, monkeypatch, fault):
    def crash(*_):
        raise KeyError("a review's words")

    load(store, ENOUGH)
    if fault == "refusal":
        ending = evaluation.Windows.ending
        monkeypatch.setattr(
            evaluation.Windows, "ending", lambda *given: ending(*given).model_copy(update={"train_end": AS_OF})
        )
    else:
        monkeypatch.setattr(evaluation, "split", crash)
    daemon.tick("keep_in_step")
    result = daemon.launch("evaluate", dg.RunRequest(partition_key=f"{AS_OF}|app"))
    with Webhook() as webhook:
        save(f"[alerts]\nwebhook = '{webhook.url}'", home.settings)
        context = dg.build_run_status_sensor_context(
            "alert",
            result.get_run_failure_event(),
            daemon.instance,
            result.dagster_run,
            resources={"home": daemon.home},
        )
        with context.for_run_failure() as failure:
            alert_on_failure(failure)
    (alert,) = webhook.alerts
    assert (alert["event"], alert["job"], alert["audience"], alert["as_of"]) == (fault, "evaluate", "app", str(AS_OF))
    assert {"refusal": "overlap", "failure": "unexpected KeyError"}[fault] in alert["reason"]
    assert "words" not in str(alert)


def test_only_a_run_whose_process_is_gone_is_ended(daemon, home, monkeypatch):
    living, killed, unseen = (daemon.start_run("evaluate").run_id for _ in range(3))
    save("", home.dagster / "running" / killed)
    with liveness.alive(home, living):
        assert liveness.end_dead_runs(home, daemon.instance) == [killed]
        monkeypatch.setattr(liveness, "_GRACE_SECONDS", -1)
        assert liveness.end_dead_runs(home, daemon.instance) == [unseen]
    assert daemon.instance.get_run_by_id(killed).status == dg.DagsterRunStatus.FAILURE
