"""SIGKILL at twenty seeded moments of `hindcast run FILE`."""

import shutil
import signal

import pytest

from pipelines.resources import liveness
from pipelines.resources.instance import open_instance
from tests.faults.trial import copy_home

pytestmark = pytest.mark.faults

HOW_MANY = {
    "ingest-create": 1,
    "ingest-write": 2,
    "ingest-rename": 2,
    "ingest-database": 2,
    "evaluate-create": 1,
    "evaluate-write": 2,
    "evaluate-rename": 2,
    "evaluate-database": 2,
    "publish-write": 1,
    "publish-rename": 2,
    "publish-symlink": 1,
    "publish-database": 2,
}
IN_CI = [("ingest-write", 0), ("evaluate-database", 1), ("publish-rename", 1)]
MOMENTS = [
    pytest.param(kind, seed, marks=() if (kind, seed) in IN_CI else pytest.mark.thorough)
    for kind, count in HOW_MANY.items()
    for seed in range(count)
]


@pytest.mark.parametrize(("kind", "seed"), MOMENTS)
def test_a_killed_run_harms_nothing_and_can_be_finished(kind, seed, trial, home, hindcast, monkeypatch):
    killed = trial.run(copy_home(trial.before, home), "kill", trial.moment(kind, seed))

    assert killed.returncode == -signal.SIGKILL
    trial.assert_whole(home, hindcast)
    if all(path.suffix for path in home.dagster.glob("running/*")):  # With no lock, only its silence tells.
        monkeypatch.setattr(liveness, "_GRACE_SECONDS", 0)
    trial.assert_finishes(home, hindcast)
    with open_instance(home) as instance:
        assert [run.job_name for run in instance.get_runs() if run.status.name == "STARTED"] == []


def test_a_kill_while_dagsters_database_is_created(trial, home, hindcast):
    shutil.rmtree(copy_home(trial.before, home).dagster)
    killed = trial.run(home, "kill", "start-database-36")  # Some of the event log's tables are there.

    assert killed.returncode == -signal.SIGKILL
    trial.assert_finishes(home, hindcast)
