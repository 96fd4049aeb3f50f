"""Real Redis, PostgreSQL, web server, daemon and two Celery workers, set up by the files in `deploy/`."""

import datetime as dt

import dagster as dg
import pytest

from pipelines.config.home import Home
from pipelines.evaluation.steps import SCORING
from pipelines.resources.instance import open_instance
from pipelines.resources.liveness import DIED
from pipelines.store.store import Store
from tests.builders import app_reviews, current_runs, day, evaluate, load, save
from tests.cluster.services import Cluster, kill_tree
from tests.servers import eventually, graphql, launch_backfill, no_night
from tests.ui.dev_server import SENSOR, START, STOP

pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("cluster")]

KEYS = '{ assetNodeOrError(assetKey: {path: ["scores"]}) { ... on AssetNode { partitionKeys } } }'
LAUNCH = """mutation($run: ExecutionParams!) { launchRun(executionParams: $run) {
    ... on LaunchRunSuccess { run { id } } } }"""
SIZES = {"app": 1000, "other": 900, "leaky": 800}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A worker has loaded one audience from the inbox, and the calendar has grown to reach it.

    Every run on a worker starts a process, so the other audiences are loaded here, and the sensors that would
    score and publish them are stopped.
    """
    folder = tmp_path_factory.mktemp("cluster")
    with Cluster(Home(folder / "home"), folder) as cluster, pytest.MonkeyPatch.context() as patch:
        save(f"{no_night()}[inbox]\nsettle_seconds = 1", cluster.home.settings)
        save(app_reviews(SIZES["app"]).write_csv(), cluster.home.inbox / "app" / "reviews.csv")
        cluster.start()
        for name, value in cluster.variables.items():
            patch.setenv(name, value)
        cluster.store, cluster.instance = Store(cluster.home.store), cluster.enter_context(open_instance(cluster.home))
        for name in ("evaluate_the_inbox", "publish_new_runs"):
            sensor_id = graphql(cluster.address, SENSOR, sensor=sensor(cluster, name))["sensorOrError"]["id"]
            graphql(cluster.address, STOP, id=sensor_id)
        eventually(lambda: cluster.store.audiences() == ["app"])
        patch.chdir(folder)
        for audience in ("other", "leaky"):
            load(cluster.store, app_reviews(SIZES[audience]), audience)
        first = {f"{day(730)}|{audience}" for audience in SIZES}
        eventually(lambda: first <= set(graphql(cluster.address, KEYS)["assetNodeOrError"].get("partitionKeys", [])))
        yield cluster


def sensor(cluster, name):
    repository = {"repositoryLocationName": cluster.location, "repositoryName": "__repository__"}
    return repository | {"sensorName": name}


def launch(cluster, partition):
    """As the Launchpad does. Returns the run's id."""
    selector = {"repositoryLocationName": cluster.location, "repositoryName": "__repository__", "jobName": "evaluate"}
    run = {"selector": selector, "executionMetadata": {"tags": [{"key": "dagster/partition", "value": partition}]}}
    return graphql(cluster.address, LAUNCH, run=run)["launchRun"]["run"]["id"]


def ended(cluster, run_id):
    return eventually(lambda: (run := cluster.instance.get_run_by_id(run_id)).is_finished and run)


def worker_of(cluster, run):
    (name,) = (name for name in cluster.workers if run.tags["dagster-celery/task_id"] in cluster.log(name))
    return name


def made_by(cluster, run):
    events = cluster.instance.all_logs(run.run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION)
    return [event.dagster_event.asset_key.to_user_string() for event in events]


def figures(runs):
    return [run.model_dump(exclude={"measured_at"}) for run in runs]


def test_two_workers_score_as_one_process_does(cluster, hindcast, store):
    audiences, days = ("app", "other"), (day(2), day(1), day(0))
    keys = [f"{date}|{audience}" for audience in audiences for date in days]
    with cluster.store.lock("evaluate-app"), cluster.store.lock("evaluate-other"):  # Until both runs are under way.
        backfill = dg.RunsFilter.for_backfill(launch_backfill(cluster.address, [step.name for step in SCORING], keys))
        eventually(lambda: [run.status.name for run in cluster.instance.get_runs(backfill)] == ["STARTED"] * 2)

    runs = [ended(cluster, run.run_id) for run in cluster.instance.get_runs(backfill)]
    assert {worker_of(cluster, run): run.status.name for run in runs} == {"one": "SUCCESS", "two": "SUCCESS"}
    for audience in audiences:
        load(store, app_reviews(SIZES[audience]), audience)
        alone = [evaluate(store, audience=audience, as_of=dt.date.fromisoformat(date)) for date in days]
        assert figures(current_runs(cluster.store.for_audience(audience))) == figures(alone)
    assert hindcast("run", "--audience", "app", "--home", cluster.home.root).status == 0
    assert not list(cluster.home.dagster.rglob("*.db")), "the CLI too keeps its runs in PostgreSQL"


def test_a_failed_check_blocks_what_follows(cluster):
    run = ended(cluster, launch(cluster, f"{day(0)}|leaky"))

    events = cluster.instance.all_logs(run.run_id, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    checks = {each.check_name: each.passed for each in (event.dagster_event.event_specific_data for event in events)}
    assert checks == {"windows_do_not_overlap": True, "no_review_on_both_sides": False}
    assert (run.status.name, made_by(cluster, run)) == ("FAILURE", ["training_reviews"])
    assert not cluster.store.for_audience("leaky").runs.exists()


@pytest.mark.thorough
def test_a_run_fails_when_its_worker_is_killed_and_the_other_worker_can_finish_it(cluster):
    partition, audience_store = f"{day(30)}|app", cluster.store.for_audience("app")
    (cluster.home.root / "stall").touch()
    run_id = launch(cluster, partition)
    eventually((cluster.home.root / "stalled").exists)
    run = cluster.instance.get_run_by_id(run_id)
    assert (run.status.name, made_by(cluster, run)[-1]) == ("STARTED", "questions")
    results = cluster.instance.run_launcher.celery.backend
    started = results.get_key_for_task(run.tags["dagster-celery/task_id"])
    assert results.client.ttl(started) == -1, "Dagster would fail a run that outlasts this key"
    kill_tree(cluster.workers[lost := worker_of(cluster, run)])

    (failure,) = eventually(lambda: cluster.instance.all_logs(run.run_id, of_type=dg.DagsterEventType.RUN_FAILURE))
    assert failure.message == DIED
    assert not (audience_store.scored / f"{day(30)}.json").exists()

    again = ended(cluster, launch(cluster, partition))
    assert (again.status.name, worker_of(cluster, again) != lost) == ("SUCCESS", True)
    graphql(cluster.address, START, sensor=sensor(cluster, "publish_new_runs"))
    stored = current_runs(audience_store)[0]
    alone = evaluate(cluster.store, as_of=stored.as_of)
    assert (str(stored.as_of), stored.run_id, stored.summary) == (day(30), alone.run_id, alone.summary)
    page = cluster.home.site / "accuracy/audiences/app/index.html"
    eventually(lambda: page.exists() and f"{stored.as_of.day} {stored.as_of:%b %Y}" in page.read_text())
