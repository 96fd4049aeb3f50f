"""Running generators ahead of their reader, in threads."""

import contextlib
import contextvars
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

DATES_AT_ONCE = 2
"""How many dates are computed at once. Each holds its labels in memory, and more are no quicker."""
_END = object()


def run_ahead(
    generators: Iterable[Generator[T, None, None]], threads: int, most_waiting: int = 1
) -> Generator[Iterator[T], None, None]:
    """Yield an iterator for each generator, in order, which gives the same items and error.

    Besides those in the threads, only `most_waiting` generators wait to be read, so memory is
    bounded. Closing this stops each at its next item. With no threads, each runs as it is read.
    """
    if not threads:
        yield from generators
        return
    stop = threading.Event()
    started: deque[Iterator[T]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for generator in generators:
            items: SimpleQueue[Any] = SimpleQueue()
            future = pool.submit(contextvars.copy_context().run, _produce, generator, items, stop)
            started.append(_consume(items, future))
            if len(started) >= threads + most_waiting:
                yield started.popleft()
        while started:
            yield started.popleft()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _produce(
    generator: Generator[T, None, None], items: SimpleQueue[Any], stop: threading.Event
) -> None:
    try:
        with contextlib.closing(generator):
            for item in generator:
                items.put(item)
                if stop.is_set():
                    break
    finally:
        items.put(_END)


def _consume(items: SimpleQueue[Any], producer: Future[None]) -> Iterator[Any]:
    while (item := items.get()) is not _END:
        yield item
    producer.result()  # Raises the error that ended the generator, if one did.
