"""Applying a function to many items on every core, from any program.

Unlike `multiprocessing`, this does not import the calling program a second time, so it is safe
under the Python API and in Dagster's processes. Run as a module, this file is one worker.
"""

import contextlib
import gc
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import IO, TypeVar

from pipelines.processes import GC_THRESHOLD, spare_cores

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_subprocesses(
    function: Callable[[Item], Result], items: Sequence[Item]
) -> Generator[Result, None, None]:
    """Yield the result for each item, in order. The function and the items must be picklable.

    If a worker fails, the rest of its share is done here, which raises any error that it met.
    """
    count = min(1 + spare_cores(), len(items))
    if count < 2:
        yield from map(function, items)
        return
    with contextlib.ExitStack() as stack:
        outputs = [stack.enter_context(_worker(function, items[at::count])) for at in range(count)]
        for position, item in enumerate(items):
            try:
                result = pickle.load(outputs[position % count])
            except (EOFError, pickle.UnpicklingError):
                result = function(item)
            yield result


@contextlib.contextmanager
def _worker(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[IO[bytes]]:
    """Start a process, and yield the stream of its pickled results. It is killed on leaving."""
    command = [sys.executable, "-P", "-m", __name__]
    # Every core has a worker, so a library's own threads would only get in each other's way.
    environment = os.environ | {"POLARS_MAX_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryFile() as task:
        pickle.dump((function, items), task)
        task.seek(0)
        with subprocess.Popen(
            command, stdin=task, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
        ) as process:
            assert process.stdout is not None
            try:
                yield process.stdout
            finally:
                process.kill()


def _work() -> None:
    """Write each item's result. If the caller has died, the next write fails and ends this too."""
    gc.set_threshold(GC_THRESHOLD)
    function, items = pickle.load(sys.stdin.buffer)
    for item in items:
        pickle.dump(function(item), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _work()
