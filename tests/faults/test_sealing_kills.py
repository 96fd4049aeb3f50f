"""SIGKILL at every write of `hindcast trial submit`."""

import os
import signal
import subprocess
import sys

import pytest

from pipelines.comparisons.trials.archive import find_trial
from pipelines.comparisons.trials.verifying import seal_faults
from tests.builders import app_reviews, load, save
from tests.faults.trial import ROOT

pytestmark = pytest.mark.faults

WRITES = ("the entrant's file", "its answers", "the seals", "the page")
SEALED_FROM = 1 + WRITES.index("the page")
MOMENTS = [
    pytest.param(kind, number, marks=() if (kind, number) == ("write", 3) else pytest.mark.thorough)
    for kind in ("create", "write", "rename")
    for number in range(1, len(WRITES) + 1)
]


@pytest.mark.parametrize(("kind", "number"), MOMENTS)
def test_a_killed_entry_loses_no_other_and_is_whole_or_absent(kind, number, home, store, hindcast, tmp_path):
    def names():
        return [entry["name"] for entry in hindcast("trial", "result", "spring", "--json").documents[0]["entries"]]

    load(store, app_reviews(600))
    hindcast("trial", "open", "spring")
    hindcast("trial", "submit", "spring", save("rating\n1\n", "first.csv"), "--name", "First")
    submit = ["trial", "submit", "spring", save("rating\n5\n", "second.csv"), "--name", "Second"]
    saboteur = [sys.executable, "-m", "tests.faults.saboteur", "kill", f"start-{kind}-{number}", tmp_path / "journal"]
    environment = os.environ | {"HINDCAST_HOME": str(home.root)}
    killed = subprocess.run([*saboteur, *submit], cwd=ROOT, env=environment, capture_output=True, timeout=300)

    assert killed.returncode == -signal.SIGKILL
    assert names() == (["First", "Second"] if number >= SEALED_FROM else ["First"])
    assert hindcast(*submit).status == 0
    assert names() == ["First", "Second"]
    assert seal_faults(find_trial(store, "spring")) == []
