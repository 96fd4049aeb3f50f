"""One real `hindcast ui`, left to itself: the inbox, publishing, the night and the webhook."""

import datetime as dt
import functools
import json
from dataclasses import dataclass

import dagster as dg
import pytest

from pipelines.config.home import Home
from pipelines.evaluation.steps import SCORING
from pipelines.operations.missed import missed_until
from pipelines.resources.instance import open_instance
from pipelines.scoring.archive import current_run_ids, dates_in
from tests.builders import AS_OF, app_reviews, current_runs, day, reviews, save
from tests.publishing.reading import store_run
from tests.reviews.connectors.stores import AppleFeed, invented_reviews
from tests.reviews.connectors.webhook import Webhook
from tests.servers import ONE_WINDOW, dagster_runs, eventually, finished_backfill, launch_backfill, no_night, serving
from tests.ui.dev_server import DevServer

pytestmark = [pytest.mark.ui, pytest.mark.xdist_group("hindcast ui")]

LOCATION = {"repositoryLocationName": "pipelines.definitions", "repositoryName": "__repository__"}
TICKS = """query($sensor: SensorSelector!) { sensorOrError(sensorSelector: $sensor) { ... on Sensor {
    sensorState { ticks(statuses: [SKIPPED, SUCCESS, FAILURE], limit: 500) {
        timestamp status skipReason cursor runIds } } } } }"""
SET_CURSOR = """mutation($sensor: SensorSelector!, $cursor: String) {
    setSensorCursor(sensorSelector: $sensor, cursor: $cursor) { __typename } }"""
SHOWN = """query($key: String!) { assetNodeOrError(assetKey: {path: ["scores"]}) { ... on AssetNode {
    assetMaterializations(partitions: [$key], limit: 1) { metadataEntries { label __typename } } } } }"""
OLD = [day(age) for age in (503, 502, 501, 500)]
TINY_ENDS = day(4000)
"""Before the calendar that the server starts with."""


def configure(home, webhook, settings):
    """Replace the settings in one step, since the daemon may read them at any moment."""
    rest = f"[inbox]\nsettle_seconds = 1\n[alerts]\nwebhook = '{webhook.url}'\n"
    save(settings + rest, home.root / "new.toml").replace(home.settings)


@dataclass
class Unattended(DevServer):
    webhook: Webhook
    tonight: dt.date | None = None
    """The as-of date of the night that the server has been set to run."""

    def report(self):
        path = self.home.site / "accuracy/report.json"
        return json.loads(path.read_text()) if path.exists() else {"audiences": []}

    def statuses(self):
        return {each["audience"]: each["status"] for each in self.report()["audiences"]}

    def runs(self, job, tags=None):
        return self.instance.get_runs(dg.RunsFilter(job_name=job, tags=tags))

    def alerts(self, event):
        return [alert for alert in self.webhook.received if alert["event"] == event]

    def ticks(self, sensor):
        """The sensor's finished ticks, newest first."""
        found = self.query(TICKS, sensor=LOCATION | {"sensorName": sensor})["sensorOrError"]
        return found["sensorState"]["ticks"] if found else []

    def next_tick(self, sensor, cursor=None):
        """Give the sensor a cursor, if there is one, and have the daemon tick it without waiting out its interval."""
        asked_at = dt.datetime.now(dt.UTC).timestamp()
        if cursor:
            self.query(SET_CURSOR, sensor=LOCATION | {"sensorName": sensor}, cursor=cursor)
        (state,) = (each for each in self.instance.all_instigator_state() if each.name == sensor)
        long_ago = state.instigator_data._replace(last_tick_timestamp=1.0, last_tick_start_timestamp=1.0)
        self.instance.update_instigator_state(state.with_data(long_ago))
        return eventually(lambda: [tick for tick in self.ticks(sensor) if tick["timestamp"] > asked_at])[-1]

    def wait_for_the_night(self):
        eventually(lambda: self.runs("ingest", {"hindcast/nightly": str(self.tonight)}))
        eventually(lambda: current_run_ids(self.store.for_audience("pulled")))
        eventually(lambda: self.statuses().get("pulled") == "scored")

    def wait_for_runs(self):
        eventually(lambda: all(run.is_finished for run in self.instance.get_runs()))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It began with nothing but first files in its inbox, and has scored and published them.

    A night with a store to pull from is then about to begin. The quick tests run while it does.
    """
    home = Home(tmp_path_factory.mktemp("ui") / "home")
    feed = AppleFeed(invented_reviews(300, step=dt.timedelta(hours=16)))
    with feed, Webhook() as webhook, open_instance(home) as instance:
        configure(home, webhook, no_night())
        save("created_at,rating\n2025-01-01,5", home.inbox / "loose.csv")
        save(app_reviews().write_csv(), home.inbox / "app/reviews.csv")
        save("created_at\n2025-01-01", home.inbox / "Tiny App/unrated.csv")
        save(reviews((9, 4090, 5, "a"), (9, 4000, 5, "b")).write_csv(), home.inbox / "Tiny App/reviews.csv")
        with serving("ui", "--home", home.root) as address:
            server = Unattended(address, home, instance, webhook)
            eventually(lambda: len(server.runs("evaluate")) == 2)
            server.wait_for_runs()
            begins = dt.datetime.now(dt.UTC) + dt.timedelta(minutes=1)
            server.tonight = begins.date() - dt.timedelta(3)
            configure(home, webhook, f"{ONE_WINDOW}[nightly]\nat = '{begins:%H:%M}'\n{feed.toml('pulled')}")
            eventually(lambda: server.statuses().items() >= {("app", "scored"), ("tiny-app", "insufficient")})
            yield server


def test_first_files_of_old_reviews_are_scored_once_as_of_their_newest_and_published(server):
    newest = current_runs(server.store.for_audience("app"))[-1]
    assert (newest.as_of, newest.occasion) == (AS_OF, "backtest")
    headline = server.report()["headline"]
    assert headline["members"][0] == {"audience": "app", "as_of": str(AS_OF), "run_id": newest.run_id}
    assert headline["stale"]
    assert server.next_tick("evaluate_the_inbox")["skipReason"] == "No new reviews need scoring."
    runs = server.runs("evaluate", {"dagster/sensor_name": "evaluate_the_inbox"})
    assert sorted(run.tags["dagster/partition"] for run in runs) == [f"{TINY_ENDS}|tiny-app", f"{AS_OF}|app"]
    assert "FAILURE" not in {tick["status"] for tick in server.ticks("evaluate_the_inbox")}


def test_the_inbox_sensors_ticks_name_a_misplaced_file_and_a_refused_one(server):
    ticks = server.ticks("ingest_the_inbox")
    with_runs = [tick["cursor"] for tick in ticks if tick["runIds"]]
    assert with_runs
    assert all(cursor.startswith("inbox/loose.csv is not read; put files in a folder") for cursor in with_runs)
    assert "inbox/loose.csv is not read" in ticks[0]["skipReason"]
    assert "Refused: inbox/Tiny App/unrated.csv has no rating column" in ticks[0]["skipReason"]
    with server.page("locations/pipelines.definitions/sensors/ingest_the_inbox") as page:
        page.locator("tr", has_text="runs requested").get_by_text("inbox/loose.csv is").first.wait_for()


def test_a_failure_calls_the_webhook(server):
    (alert,) = eventually(lambda: server.alerts("failure"))
    assert (alert["job"], alert["audience"]) == ("ingest", "tiny-app")
    assert "unrated.csv has no rating column" in alert["reason"]


def test_an_old_run_calls_the_webhook_once(server):
    server.next_tick("alert_on_staleness")
    server.next_tick("alert_on_staleness")
    assert [alert["reason"] for alert in server.alerts("stale")] == [f"The newest run of app is as of {AS_OF}."]


def test_a_refusal_calls_the_webhook(server):
    launch_backfill(server.address, ["personas"], [f"{day(7)}|app"])
    (alert,) = eventually(lambda: server.alerts("refusal"))
    assert (alert["audience"], alert["as_of"]) == ("app", day(7))
    assert "has no result" in alert["reason"]


def test_a_night_pulls_from_a_store_scores_and_publishes_and_passes_over_ended_reviews(server):
    tonight = server.tonight
    server.wait_for_the_night()
    (run,) = current_runs(server.store.for_audience("pulled"))
    assert (run.as_of, run.occasion) == (tonight, "night")
    assert {"audience": "pulled", "as_of": str(tonight), "run_id": run.run_id} in server.report()["headline"]["members"]

    def summaries():
        reasons = [tick["skipReason"] or "" for tick in server.ticks("evaluate_the_night")]
        return [reason for reason in reasons if reason.startswith("The night is finished.")]

    (summary,) = eventually(summaries)
    assert "The reviews of app have ended" in summary
    nights_runs = server.runs("evaluate", {"hindcast/nightly": str(tonight)})
    assert [run.tags["dagster/partition"] for run in nights_runs] == [f"{tonight}|pulled"]
    assert missed_until(server.store.for_audience("app"), tonight) == []


def test_publishing_waits_for_a_backfill_but_only_ten_minutes_at_a_time(server):
    def waits(cursor=None):
        tick = server.next_tick("publish_new_runs", cursor)
        return tick["skipReason"] == "Waiting for runs to finish."

    server.wait_for_the_night()
    eventually(lambda: server.next_tick("publish_new_runs")["cursor"] == "Up to date")
    server.wait_for_runs()
    eleven_minutes_ago = (dt.datetime.now(dt.UTC) - dt.timedelta(minutes=11)).isoformat()
    earlier_publishes = len(server.runs("publish"))
    keys = [f"{date}|{audience}" for audience in ("app", "tiny-app") for date in OLD]
    with server.store.lock("evaluate-app"), server.store.lock("evaluate-tiny-app"):  # The backfill cannot end.
        backfill = launch_backfill(server.address, [], keys)
        store_run(server.store, age=400)
        assert waits()
        assert waits(cursor=eleven_minutes_ago), "an earlier release left such a cursor"
        assert not waits(cursor=f"Behind since {eleven_minutes_ago}")
        eventually(lambda: server.runs("publish")[0].is_success)
        store_run(server.store, age=401)
        assert waits(), "the next ten minutes have only just begun"
        assert len(server.runs("publish")) == earlier_publishes + 1

    ended = eventually(functools.partial(finished_backfill, server.address, backfill))
    assert ended == {"status": "COMPLETED_SUCCESS", "error": None, "runs": [{"status": "SUCCESS"}] * 2}
    assert list(map(str, dates_in(server.store.for_audience("tiny-app").insufficient))) == [TINY_ENDS, *OLD]
    scored = current_run_ids(server.store.for_audience("app"))
    assert set(OLD) < set(map(str, scored))
    history = server.home.site / "accuracy/audiences/app/index.html"
    eventually(lambda: all(f"{date.day} {date:%b %Y}" in history.read_text() for date in scored))


def test_a_backfill_of_the_assets_and_a_commands_run_show_in_the_ui(server, hindcast):
    keys = [f"{date}|app" for date in OLD]
    backfill = launch_backfill(server.address, [step.name for step in SCORING], keys)
    assert hindcast("run", "--audience", "app", "--home", server.home.root).status == 0
    newest = server.runs("evaluate", {"dagster/partition": f"{AS_OF}|app"})[0]
    assert "dagster/sensor_name" not in newest.tags
    assert newest.run_id in {run["id"] for run in dagster_runs(server.address)}

    ended = eventually(functools.partial(finished_backfill, server.address, backfill))
    assert ended == {"status": "COMPLETED_SUCCESS", "error": None, "runs": [{"status": "SUCCESS"}]}
    shown = server.query(SHOWN, key=keys[0])["assetNodeOrError"]["assetMaterializations"][0]
    kinds = {entry["label"]: entry["__typename"] for entry in shown["metadataEntries"]}
    assert (kinds["ndam/audience"], kinds["test_reviews"]) == ("FloatMetadataEntry", "IntMetadataEntry")
