"""Materialize, Execute all and the partitions' statuses, on a real `dagster dev`."""

import contextlib
import datetime as dt
import functools
import re
from urllib.parse import quote

import dagster as dg
import polars as pl
import pytest

from pipelines.cli.main import main
from pipelines.scoring.archive import current_run_ids, load_run
from tests.builders import AS_OF, app_reviews, day, reviews, save
from tests.servers import eventually, finished_backfill
from tests.ui.dev_server import ACCURACY_STEPS, SHARES_THE_SERVER

pytestmark = SHARES_THE_SERVER

PERSONAS_AND_DOWNSTREAM = ["personas", "synthetic_answers", "scores", "external_scores", "accuracy_report"]
ASSET = """query($asset: String!, $keys: [String!]) { assetNodeOrError(assetKey: {path: [$asset]}) {
    ... on AssetNode { staleStatusByPartition(partitions: $keys) } } }"""
FIRST_DATE = """{ assetNodeOrError(assetKey: {path: ["scores"]}) {
    ... on AssetNode { partitionKeyConnection(limit: 1, ascending: true) { results } } } }"""


@pytest.fixture(scope="module", autouse=True)
def _no_publishing_sensor(dev):
    """It would start a process after each of these tests' runs, and none of them waits for it."""
    with dev.without_sensor("publish_new_runs"):
        yield


def command(dev, *arguments):
    assert main([*map(str, arguments), "--home", str(dev.home.root)]) == 0


def score(dev, audience, days=1):
    """Load an audience of the test's own and score its last days, from the command line. Returns their keys."""
    own = app_reviews(800).with_columns(review_id=audience + pl.col("review_id").cast(pl.String))
    command(dev, "ingest", save(own.write_csv(), f"{audience}.csv"), "--audience", audience)
    command(dev, "backtest", "--audience", audience, "--as-of", AS_OF, "--every", 1, "--count", days)
    wait_for_calendar(dev)
    return [f"{day(age)}|{audience}" for age in reversed(range(days))]


def wait_for_calendar(dev):
    def first_date():
        found = dev.query(FIRST_DATE)["assetNodeOrError"].get("partitionKeyConnection")
        return found and found["results"] and found["results"][0][:10]

    eventually(lambda: first_date() == str(dev.store.manifest.calendar_start))


def ingest_late(dev, audience, age):
    late = save(reviews((5, age, 1, f"late for {audience}")).drop("review_id").write_csv(), "late.csv")
    command(dev, "ingest", late, "--audience", audience)


def stale(dev, keys, asset="scores"):
    statuses = dev.query(ASSET, asset=asset, keys=keys)["assetNodeOrError"]["staleStatusByPartition"]
    return [key for key, status in zip(keys, statuses, strict=True) if status != "FRESH"]


def materialised(dev, run):
    events = dev.instance.all_logs(run.run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION)
    return [event.dagster_event.asset_key.to_user_string() for event in events]


def stored_run(dev, audience, as_of=AS_OF):
    audience_store = dev.store.for_audience(audience)
    return load_run(audience_store, current_run_ids(audience_store)[as_of])


@contextlib.contextmanager
def settings_added(dev, text):
    before = dev.home.settings.read_text()
    save(f"{before}\n{text}\n", dev.home.settings)
    try:
        yield
    finally:
        save(before, dev.home.settings)


def test_materializing_the_whole_lineage_offers_dates_and_audiences(dev):
    score(dev, "lineage")
    with dev.page("asset-groups~" + quote('key:"raw_reviews"+ and +key:"accuracy_report"') + "/") as page:
        page.get_by_role("button", name="Materialize all (11)").click()
        dialog = page.get_by_role("dialog").filter(has_text="Launch runs to materialize")
        dialog.get_by_placeholder(re.compile("^ex: ")).fill(f"[{day(2)}...{day(1)}]")
        dialog.get_by_text("Select a partition or create one").click()
        page.get_by_role("menu").get_by_text("lineage", exact=True).first.click()
        dialog.get_by_text("Partition selection").hover()
        dialog.get_by_text("2 partitions", exact=True).wait_for()
        dialog.get_by_role("button", name="Launch backfill").dispatch_event("click")
        dialog.wait_for(state="detached")
    backfill = dev.instance.get_backfills(limit=1)[0].backfill_id
    assert eventually(functools.partial(finished_backfill, dev.address, backfill))["status"] == "COMPLETED_SUCCESS"
    assert list(map(str, current_run_ids(dev.store.for_audience("lineage")))) == [day(2), day(1), day(0)]
    made = [
        name for run in dev.instance.get_runs(dg.RunsFilter.for_backfill(backfill)) for name in materialised(dev, run)
    ]
    assert sorted(made) == sorted([*[step.name for step in ACCURACY_STEPS] * 2, "accuracy_report"])


def test_late_reviews_mark_just_their_dates_and_the_job_refresh_scores_them(dev):
    keys = score(dev, "late", days=5)
    assert stale(dev, keys) == []
    ingest_late(dev, "late", 1)
    for asset in ("scores", "training_reviews", "heldout_reviews"):
        assert stale(dev, keys, asset) == keys[3:]
    with dev.page(f"assets/scores?view=partitions&partition={keys[4]}") as page:
        page.get_by_text("Unsynced").wait_for()
        page.get_by_text("launch the job refresh").wait_for()

    before = stored_run(dev, "late").holdout.test_reviews
    run = dev.launch("refresh", config={"ops": {"score_stale_dates": {"config": {"audience": "late"}}}})
    assert (run.is_success, materialised(dev, run).count("scores")) == (True, 2)
    assert stored_run(dev, "late").holdout.test_reviews == before + 5
    assert [key for step in ACCURACY_STEPS for key in stale(dev, keys, step.name)] == []

    with settings_added(dev, "[audiences.late]\ntest_days = 60"):
        eventually(lambda: stale(dev, keys) == keys)
    eventually(lambda: stale(dev, keys) == [])


def test_personas_and_downstream_refresh_a_stale_date_and_materialise_the_report(dev):
    (key,) = score(dev, "partial")
    before = stored_run(dev, "partial").holdout.test_reviews
    ingest_late(dev, "partial", 1)
    run = dev.launch("__ASSET_JOB", key, assets=PERSONAS_AND_DOWNSTREAM)
    assert run.is_success
    assert materialised(dev, run) == [*(step.name for step in ACCURACY_STEPS), "accuracy_report"]
    assert stored_run(dev, "partial").holdout.test_reviews == before + 5
    assert [step.name for step in ACCURACY_STEPS if stale(dev, [key], step.name)] == []


def test_personas_and_downstream_run_after_the_settings_have_changed_and_changed_back(dev):
    (key,) = score(dev, "back")
    first = stored_run(dev, "back")
    with settings_added(dev, "[audiences.back]\ntest_days = 60"):
        command(dev, "run", "--audience", "back", "--as-of", day(0))
        assert stored_run(dev, "back").run_id != first.run_id
    command(dev, "run", "--audience", "back", "--as-of", day(0))
    assert dev.launch("__ASSET_JOB", key, assets=PERSONAS_AND_DOWNSTREAM).is_success
    assert stored_run(dev, "back") == first


def test_a_date_with_too_few_reviews_is_not_green_and_says_why(dev):
    (scored,) = score(dev, "thin")
    thin = f"{dev.store.manifest.calendar_start}|thin"
    assert dev.launch("evaluate", thin).is_success
    green = dev.instance.get_materialized_partitions(dg.AssetKey("scores"))
    assert (scored in green, thin in green) == (True, False)
    with dev.page(f"assets/scores?view=partitions&partition={thin}") as page:
        page.get_by_role("button", name="View all historical events (1)").click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_text(thin).last.click()
        dialog.get_by_text(re.compile("needs 30")).first.wait_for()


def test_execute_all_runs_the_checks_on_each_audiences_newest_date(dev):
    _, newest = score(dev, "checked", days=2)
    with dev.page("assets/scores?view=checks") as page:
        page.get_by_role("button", name="Execute all").click()
        page.get_by_text(re.compile("Launched run")).wait_for()
    (launched,) = dev.instance.get_runs(dg.RunsFilter(job_name="__ASSET_JOB"), limit=1)
    run = dev.finished(launched.run_id)
    events = dev.instance.all_logs(run.run_id, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    results = {each.partition: each.passed for each in (event.dagster_event.event_specific_data for event in events)}
    assert (run.is_success, materialised(dev, run)) == (True, [])
    assert (results[newest], results[None], f"{day(1)}|checked" in results) == (True, True, False)


def test_the_calendar_grows_to_older_reviews_with_no_reload_by_hand(dev):
    score(dev, "recent")
    as_of = dt.date(2022, 5, 19)
    assert as_of < dev.store.manifest.calendar_start
    older = app_reviews(800).with_columns(
        pl.col("created_at").str.to_datetime(time_zone="UTC") - (AS_OF - as_of),
        review_id="older" + pl.col("review_id").cast(pl.String),
    )
    command(dev, "ingest", save(older.write_csv(), "older.csv"))
    wait_for_calendar(dev)
    assert dev.launch("evaluate", f"{as_of}|older").is_success
    assert stored_run(dev, "older", as_of).as_of == as_of
