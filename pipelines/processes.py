"""Worker processes that never outlive the program that started them.

A worker answers on two channels, each in a thread of its own, so that a quick call need not wait
for a long one. Unlike `multiprocessing`'s workers, it does not import the calling program again.
Run as a module, this file is one worker.
"""

import contextlib
import contextvars
import gc
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, Generic, NamedTuple, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

GC_THRESHOLD = 2_000_000
"""More objects than the libraries make as they load, when collecting would take seconds."""
SWITCH_INTERVAL = 0.0005
"""By default, a thread that returns from Polars or NumPy waits up to 5 ms for the interpreter."""

_WORKER_DEFAULTS = {
    # glibc would hand freed arrays back to the system, and then fault each page in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20),
    "MALLOC_TOP_PAD_": str(16 * 2**20),
    # Each core has a process, so a library's own threads would only get in each other's way.
    "OPENBLAS_NUM_THREADS": "1",
    "POLARS_MAX_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


class WorkerLostError(Exception):
    """The worker has ended, so the caller should do the work itself."""


class Channel:
    """A connection to one thread of a worker, which takes one call at a time."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Call a function in the worker. If it raises, the worker ends."""
        with self._lock:
            try:
                self._connection.send((function, arguments))
                result: Result = self._connection.recv()
            except BaseException as error:
                # After an interrupt a result may still come, and must not pass for the next one's.
                self._connection.close()
                if isinstance(error, OSError | EOFError):
                    raise WorkerLostError from error
                raise
        return result

    def start(self, function: Callable[..., None], *arguments: Any) -> None:
        """Begin a call that only saves time later, so nobody waits for it or minds if it fails."""

        def call() -> None:
            with contextlib.suppress(WorkerLostError):
                self.call(function, *arguments)

        threading.Thread(target=call, daemon=True).start()


class Worker(NamedTuple):
    quick: Channel
    long: Channel


class Turns(Generic[Item]):
    """Lends each of some things to one thread at a time."""

    def __init__(self, things: Iterable[Item]) -> None:
        self._free: SimpleQueue[Item] = SimpleQueue()
        for thing in things:
            self._free.put(thing)

    @contextlib.contextmanager
    def take(self) -> Iterator[Item]:
        thing = self._free.get()
        try:
            yield thing
        finally:
            self._free.put(thing)


COMMAND_WORKERS: contextvars.ContextVar[Sequence[Worker]] = contextvars.ContextVar(
    "command_workers", default=()
)
"""The processes that the current command has started, if any."""


def spare_cores() -> int:
    """How many cores this process may use besides its own."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0)) - 1
    return (os.cpu_count() or 1) - 1


@contextlib.contextmanager
def started_workers(
    count: int, prepare: Callable[[], None] | None = None
) -> Iterator[list[Worker]]:
    """Start workers that each call `prepare`. Leaving kills them, even if they are still busy."""
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(_started_worker(prepare)) for _ in range(count)]


def map_on_every_core(
    function: Callable[[Item], Result], items: Sequence[Item]
) -> Generator[Result, None, None]:
    """Yield each item's result in order. An item that fails in a worker is tried again here."""
    count = min(1 + spare_cores(), len(items))
    if count < 2:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(count) as threads, started_workers(count) as workers:
        turns = Turns(workers)

        def call(item: Item) -> Result:
            with turns.take() as worker, contextlib.suppress(WorkerLostError):
                return worker.long.call(function, item)
            return function(item)

        yield from threads.map(call, items)


@contextlib.contextmanager
def _started_worker(prepare: Callable[[], None] | None) -> Iterator[Worker]:
    (quick, their_quick), (long, their_long) = Pipe(), Pipe()
    quick.send(prepare)
    with their_quick, their_long:
        descriptors = [their_quick.fileno(), their_long.fileno()]
        # With -P, a `signal.py` that happens to be in the working folder is not imported.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, *map(str, descriptors)],
            pass_fds=descriptors,
            env=_WORKER_DEFAULTS | os.environ,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
    try:
        yield Worker(Channel(quick), Channel(long))
    finally:
        process.kill()
        process.wait()


def _work(quick: Connection, long: Connection) -> None:
    # The caller reports interrupts and errors, once, and decides when its workers stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(GC_THRESHOLD)
    sys.setswitchinterval(SWITCH_INTERVAL)
    prepare = quick.recv()
    if prepare:
        prepare()
    threading.Thread(target=_answer, args=[quick], daemon=True).start()
    _answer(long)


def _answer(connection: Connection) -> None:
    """Answer calls until one fails or the caller has gone, and then end the whole worker."""
    try:
        while True:
            function, arguments = connection.recv()
            connection.send(function(*arguments))
    finally:
        os._exit(1)


if __name__ == "__main__":
    _work(*(Connection(int(descriptor)) for descriptor in sys.argv[1:]))
