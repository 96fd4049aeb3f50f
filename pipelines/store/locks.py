"""File locks, which the operating system releases when their holder dies."""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def holding(path: Path, *, shared: bool = False, wait: bool = True) -> Iterator[None]:
    """Hold the lock. Shared holders exclude only an exclusive one.

    If it is taken, this waits for it or, without `wait`, raises `BlockingIOError`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        fcntl.flock(file, kind if wait else kind | fcntl.LOCK_NB)
        yield


def is_abandoned(path: Path) -> bool:
    """Whether the lock's file is there and nobody holds it."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError):
        return False
    return True
