"""A plain `dagster dev` on the project's workspace, and what the tests ask of it as its UI would."""

import contextlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import dagster as dg
import pytest

from pipelines.assets.lineage import GROUP, group_of
from pipelines.config.home import Home
from pipelines.evaluation.steps import SCORING
from pipelines.resources.instance import open_instance
from pipelines.store.store import Store
from tests.browser import chromium
from tests.builders import save
from tests.servers import eventually, graphql, no_night, serving

ACCURACY_STEPS = [step for step in SCORING if group_of(step) == GROUP]
SHARES_THE_SERVER = [pytest.mark.ui, pytest.mark.xdist_group("dagster dev")]
"""The marks of a module that uses the `dev` fixture. Each of its tests takes audiences of its own."""

WORKSPACE = Path(__file__).parents[2] / "workspace.yaml"
LOCATION = {"repositoryLocationName": "hindcast", "repositoryName": "__repository__"}
LAUNCH = """mutation($run: ExecutionParams!) { launchRun(executionParams: $run) { __typename
    ... on LaunchRunSuccess { run { id } } ... on Error { message }
    ... on RunConfigValidationInvalid { errors { message } } } }"""
SENSOR = "query($sensor: SensorSelector!) { sensorOrError(sensorSelector: $sensor) { ... on Sensor { id } } }"
STOP = "mutation($id: String!) { stopSensor(id: $id) { __typename } }"
START = "mutation($sensor: SensorSelector!) { startSensor(sensorSelector: $sensor) { __typename } }"
LOADED = "{ repositoriesOrError { ... on RepositoryConnection { nodes { name } } } }"


@dataclass
class DevServer:
    address: str
    home: Home
    instance: dg.DagsterInstance

    @property
    def store(self):
        return Store(self.home.store)

    def query(self, query, **variables):
        return graphql(self.address, query, **variables)

    def launch(self, job, partition=None, *, assets=None, config=None):
        """Launch a job, or some of its assets, as the Launchpad does. Returns the finished run."""
        selector = LOCATION | {"jobName": job}
        if assets:
            selector["assetSelection"] = [{"path": [name]} for name in assets]
        tags = [{"key": "dagster/partition", "value": partition}] if partition else []
        run = {"selector": selector, "runConfigData": config or {}, "executionMetadata": {"tags": tags}}
        launched = self.query(LAUNCH, run=run)["launchRun"]
        assert "run" in launched, launched
        return self.finished(launched["run"]["id"])

    @contextlib.contextmanager
    def without_sensor(self, name):
        sensor = LOCATION | {"sensorName": name}
        self.query(STOP, id=self.query(SENSOR, sensor=sensor)["sensorOrError"]["id"])
        yield
        self.query(START, sensor=sensor)

    def finished(self, run_id):
        eventually(lambda: self.instance.get_run_by_id(run_id).is_finished)
        return self.instance.get_run_by_id(run_id)

    @contextlib.contextmanager
    def page(self, path, width=1800):
        """A page of the UI in Chromium, which may reach only this server. Run no Dagster job in process meanwhile."""
        with chromium() as browser:
            page = browser.new_page(viewport={"width": width, "height": 1100})
            page.set_default_timeout(90_000)
            page.route(lambda url: not url.startswith(self.address), lambda route: route.abort())
            page.goto(f"{self.address}/{path}")
            yield page


@contextlib.contextmanager
def dagster_dev(home):
    save(f"{no_night()}[inbox]\nsettle_seconds = 1\n", home.settings)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HINDCAST_")}
    environment |= {"HINDCAST_HOME": str(home.root), "DAGSTER_HOME": str(home.dagster)}
    dagster = Path(sys.executable).with_name("dagster")
    with (
        open_instance(home) as instance,
        serving("dev", "-w", WORKSPACE, program=dagster, env=environment, cwd=home.dagster) as address,
    ):
        eventually(lambda: graphql(address, LOADED)["repositoriesOrError"]["nodes"])
        yield DevServer(address, home, instance)
