"""Running out of space at seeded moments of `hindcast run FILE`."""

import shutil
import subprocess

import pytest

from pipelines.config.home import Home
from tests.faults.trial import copy_home

pytestmark = pytest.mark.faults

PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]
MOUNT = 'mount -t tmpfs -o size=32m tmpfs "$1"'
# The disk is gone with the process, so the home is copied on to it and back.
ON_SMALL_DISK = f"""{MOUNT} && mv "$2" "$1/home" || exit 99
disk=$1 home=$2; shift 2; "$@"; status=$?; cp -a "$disk/home" "$home"; exit $status"""


def moments(in_ci, *others):
    return [in_ci, *(pytest.param(kind, marks=pytest.mark.thorough) for kind in others)]


def assert_recovers(finished, trial, home, hindcast):
    said = [line for line in finished.stderr.splitlines() if not line.endswith("…") and not line.startswith("app: ")]
    assert (finished.returncode, len(said)) == (2, 1), finished.stderr
    assert "cannot be used" in said[0]
    assert "free space" in said[0]
    trial.assert_whole(home, hindcast)
    trial.assert_finishes(home, hindcast)


@pytest.mark.parametrize(
    "kind",
    moments(
        "evaluate-create", "ingest-create", "ingest-database", "evaluate-database", "publish-create", "publish-database"
    ),
)
def test_a_disk_that_fills(kind, trial, home, hindcast, tmp_path):
    """A real one, where users may mount their own. Elsewhere no file may grow."""
    copy_home(trial.before, home)
    (disk := tmp_path / "disk").mkdir()
    if shutil.which("unshare") and subprocess.run([*PRIVATE_MOUNTS, "sh", "-c", MOUNT, "-", disk]).returncode == 0:
        wrapper = [*PRIVATE_MOUNTS, "sh", "-c", ON_SMALL_DISK, "-", disk, home.root]
        finished = trial.run(Home(disk / "home"), "fill", trial.moment(kind, 0), wrapper)
    else:
        finished = trial.run(home, "limit", trial.moment(kind, 0))

    assert_recovers(finished, trial, home, hindcast)


@pytest.mark.parametrize(
    "kind",
    moments("ingest-write", "ingest-rename", "evaluate-write", "evaluate-rename", "publish-write", "publish-symlink"),
)
def test_one_write_that_finds_no_space(kind, trial, home, hindcast):
    finished = trial.run(copy_home(trial.before, home), "refuse", trial.moment(kind, 0))

    assert_recovers(finished, trial, home, hindcast)
