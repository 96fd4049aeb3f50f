"""The schedule and the sensors, ticked by hand on a real instance."""

import datetime as dt
from types import SimpleNamespace

import dagster as dg
import pytest

from pipelines.definitions import build_definitions
from pipelines.evaluation import steps as evaluation
from pipelines.operations.inbox import Inbox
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


@pytest.mark.slow
def test_the_inbox_sensors_tick_names_misplaced_and_refused_files_even_as_it_requests_a_run(daemon, home):
    save("[inbox]\nsettle_seconds = 0", home.settings)
    misplaced = save("x", home.inbox / "loose-\udcff.csv")
    refused = save("created_at\n2025-01-01", home.inbox / "app/unrated.csv")
    result = daemon.tick("ingest_the_inbox")
    assert (len(result.run_requests), result.cursor.split(";")[0]) == (1, r"inbox/loose-\udcff.csv is not read")
    misplaced.unlink()
    Inbox(home, daemon.home.settings(), "app").load(now())
    result = daemon.tick("ingest_the_inbox")
    assert result.skip_message == result.cursor
    assert result.cursor.startswith("Refused: inbox/app/unrated.csv has no rating column")
    refused.unlink()
    assert daemon.tick("ingest_the_inbox").cursor == "No file is misplaced or refused."


def deliver(daemon, content, name="app/a.csv"):
    """Drop a file in the inbox, and ingest it."""
    home = daemon.home.folder
    path = save(content.write_csv(), home.inbox / name)
    Inbox(home, daemon.home.settings(), path.parent.name).load(now() + dt.timedelta(minutes=1))


def requested(daemon, sensor="evaluate_the_inbox"):
    return [request.partition_key for request in daemon.tick(sensor).run_requests]


@pytest.mark.slow
def test_each_delivery_is_scored_once_with_its_borrowers_when_the_calendar_reaches_it(daemon, home, store):
    save("[audiences.app-copy]\napp = 'app'\n[audiences.app-none]\napp = 'app'\nplatform = 'ios'", home.settings)
    load(store, ENOUGH, "by-hand")
    (home.inbox / "by-hand").mkdir(parents=True)
    deliver(daemon, reviews((40, 5100, 5, "b"), (40, 5000, 5, "b")))
    daemon.cursors["evaluate_the_inbox"] = "edited by hand"
    assert f"app as of {day(5000)} waits for the calendar" in daemon.tick("evaluate_the_inbox").skip_message
    daemon.reload()
    assert requested(daemon) == [f"{day(5000)}|app", f"{day(5000)}|app-copy"]
    assert requested(daemon) == []
    deliver(daemon, reviews((1, 4990, 5, "c")).drop("review_id"), "app/b.csv")
    assert requested(daemon) == [f"{day(4990)}|app", f"{day(4990)}|app-copy"]


@pytest.mark.slow
def test_a_delivery_that_the_calendar_cannot_reach_says_how_to_score_it_and_holds_up_no_other(daemon, monkeypatch):
    monkeypatch.setattr("pipelines.operations.calendar.MAX_PARTITION_KEYS", 8000)
    deliver(daemon, reviews((40, 5100, 5, "b"), (40, 5000, 5, "b")), "ancient/a.csv")
    deliver(daemon, ENOUGH)
    assert requested(daemon) == [f"{day(1)}|app"]
    assert f"`hindcast run --audience ancient --as-of {day(5000)}`" in daemon.tick("evaluate_the_inbox").skip_message


@pytest.mark.slow
def test_a_delivery_starts_no_language_model(daemon, home):
    save("[personas]\nengine = 'llm'\n[llm]\nmodel = 'm'", home.settings)
    deliver(daemon, ENOUGH)
    result = daemon.tick("evaluate_the_inbox")
    assert (result.run_requests, result.skip_message.split(",")[0]) == ([], "app is left for the night")


@pytest.mark.slow
def test_a_night_waits_for_the_calendar_to_reach_an_old_audience(daemon, store):
    load(store, reviews((40, 5100, 5, "b"), (40, 5000, 5, "b")))
    (ingest,) = daemon.begin_night(3)
    tags = ingest.tags | {"dagster/partition": "app"}
    job = daemon.definitions.resolve_job_def("ingest")
    daemon.instance.create_run_for_job(job, status=dg.DagsterRunStatus.SUCCESS, tags=tags)
    assert "waits for the calendar" in daemon.tick("evaluate_the_night").skip_message
    daemon.reload()
    assert requested(daemon, "evaluate_the_night") == [f"{day(5000)}|app"]


@pytest.mark.parametrize("cursor", ["2020-01-01T00:00:00+00:00", "Behind since a while", "Up to date"])
@pytest.mark.slow
def test_publishing_waits_whatever_cursor_was_left_behind(daemon, store, cursor):
    load(store, ENOUGH)
    daemon.start_run("evaluate")
    daemon.cursors["publish_new_runs"] = cursor
    assert daemon.tick("publish_new_runs").skip_message == "Waiting for runs to finish."


@pytest.mark.slow
def test_publishing_waits_afresh_after_each_publish_and_after_the_site_was_current(daemon, home, store):
    long_ago = "Behind since 2020-01-01T00:00:00+00:00"
    load(store, ENOUGH)
    daemon.start_run("evaluate")
    daemon.cursors["publish_new_runs"] = long_ago
    assert [len(daemon.tick("publish_new_runs").run_requests) for _ in range(2)] == [1, 0]
    publish(home, daemon.home.settings(), now())
    daemon.cursors["publish_new_runs"] = long_ago
    daemon.tick("publish_new_runs")
    store_outcome(store.for_audience("app"), evaluate(store), experiment=False)
    assert daemon.tick("publish_new_runs").skip_message == "Waiting for runs to finish."


@pytest.mark.slow
def test_a_warning_that_went_away_is_sent_again_when_it_returns(daemon, home, store):
    load(store, ENOUGH)
    store_outcome(store.for_audience("app"), evaluate(store), experiment=False)
    with Webhook() as webhook:
        for days in (0, 0, 36500, 0):
            save(f"[report]\nstale_after_days = {days}\n[alerts]\nwebhook = '{webhook.url}'", home.settings)
            daemon.tick("alert_on_staleness")
    assert [alert["event"] for alert in webhook.received] == ["stale", "stale"]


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
        monkeypatch.setattr(evaluation, "split_without", crash)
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
