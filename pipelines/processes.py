"""A pool of worker processes that never outlive the command that started them."""

import contextlib
import contextvars
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import NamedTuple

WORKER_LOST = (BrokenExecutor, OSError)
"""What a pool raises if a worker died or could not start. The caller then does the work itself."""
GC_THRESHOLD = 2_000_000
"""More objects than the libraries make as they load, when collecting would take seconds."""


class Workers(NamedTuple):
    pool: ProcessPoolExecutor
    size: int


COMMAND_WORKERS: contextvars.ContextVar[Workers | None] = contextvars.ContextVar(
    "command_workers", default=None
)
"""The processes that the current command has started, if any."""


def spare_cores() -> int:
    """How many cores this process may use besides its own."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0)) - 1
    return (os.cpu_count() or 1) - 1


@contextlib.contextmanager
def worker_pool(size: int) -> Iterator[ProcessPoolExecutor]:
    """Yield an executor, and kill its workers on leaving, even if they are still loading."""
    # Otherwise a worker would import a `signal.py` that happens to be in the working folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    # glibc would hand freed arrays back to the system, and then fault each page in again.
    os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(32 * 2**20))
    os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(256 * 2**20))
    other_children = set(multiprocessing.active_children())
    # Polars' threads do not survive a fork.
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(size, spawn, initializer=_set_up_worker) as pool:
        try:
            yield pool
        finally:
            for worker in set(multiprocessing.active_children()) - other_children:
                worker.kill()


def _set_up_worker() -> None:
    # The command reports interrupts and errors, once, and decides when its workers stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    # Under "spawn", a library's lock is reported as leaked if the worker is killed.
    multiprocessing.set_start_method("fork", force=True)
    gc.set_threshold(GC_THRESHOLD)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """End this worker if the command is killed. The executor would leave it waiting for ever."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
