"""`hindcast`, with a fault at one of its writes: python -m tests.faults.saboteur FAULT MOMENT JOURNAL ARGUMENTS...

A moment such as `evaluate-rename-3` is a stage, a kind of write, and which of those. The journal lists the moments
that were reached.
"""

import collections
import contextlib
import errno
import itertools
import os
import resource
import signal
import sys
from pathlib import Path

import sqlalchemy

from pipelines.cli.main import main
from pipelines.workflows.launcher import Launcher

HOME = Path(os.environ["HINDCAST_HOME"])
FAULT, MOMENT, JOURNAL, *ARGUMENTS = sys.argv[1:]
stages, counts = ["start"], collections.Counter()


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def refuse():
    """This one write finds no space."""
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def fill():
    """The home's parent must be a small filesystem of its own."""
    assert HOME.parent.is_mount()
    with contextlib.suppress(OSError), (HOME.parent / "ballast").open("wb", buffering=0) as file:
        for _ in itertools.count():
            file.write(bytes(4096))


def limit():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def reach(kind, spoil=lambda: None):
    counts[stages[-1], kind] += 1
    moment = f"{stages[-1]}-{kind}-{counts[stages[-1], kind]}"
    with contextlib.suppress(OSError), Path(JOURNAL).open("a") as journal:
        print(moment, file=journal)
    if moment == MOMENT:
        if FAULT in ("kill", "refuse"):
            spoil()
        {"kill": kill, "refuse": refuse, "fill": fill, "limit": limit}[FAULT]()


def audit(event, details):
    if event == "open" and str(details[0]).startswith(str(HOME)) and details[2] & os.O_TRUNC:
        reach("create")
    elif event in ("os.rename", "os.symlink") and str(details[1]).startswith(str(HOME)):
        reach(event.removeprefix("os."))
    elif event in ("os.remove", "shutil.rmtree") and str(details[0]).startswith(str(HOME)):
        reach("delete")


def tearing(fsync):
    """Only half of the file has reached the disk."""

    def call(file):
        reach("write", lambda: os.ftruncate(file, os.fstat(file).st_size // 2))
        fsync(file)

    return call


def staged(execute):
    def call(launcher, job, *arguments, **config):
        stages.append(job)
        return execute(launcher, job, *arguments, **config)

    return call


def before_commit(connection, cursor, statement, *_):
    if statement.split()[0] in ("CREATE", "INSERT", "UPDATE"):
        reach("database")


if __name__ == "__main__":  # A worker process imports this module too.
    sqlalchemy.event.listen(sqlalchemy.Engine, "after_cursor_execute", before_commit)
    Launcher.execute = staged(Launcher.execute)
    os.fsync = tearing(os.fsync)
    sys.addaudithook(audit)
    sys.exit(main(ARGUMENTS))
