"""Running generators ahead of their reader, in threads."""

import contextlib
import contextvars
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

DATES_AT_ONCE = 2
"""How many dates are computed at once. Each holds its labels in memory, and more are no quicker."""

_Finished = tuple[list[T], Exception | None]
"""All that a generator yielded, and then the error that ended it, if one did."""


def run_ahead(
    generators: Iterable[Generator[T, None, None]], threads: int
) -> Generator[Iterator[T], None, None]:
    """Yield an iterator for each generator, in order, which gives the same items and error.

    Only a few generators are run ahead, so memory is bounded. Closing this stops each at its next
    item. With no threads, every generator simply runs as it is read.
    """
    if not threads:
        yield from generators
        return
    stop = threading.Event()
    started: deque[Future[_Finished[T]]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for generator in generators:
            started.append(pool.submit(contextvars.copy_context().run, _finish, generator, stop))
            if len(started) > threads:
                yield _replay(*started.popleft().result())
        while started:
            yield _replay(*started.popleft().result())
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _finish(generator: Generator[T, None, None], stop: threading.Event) -> _Finished[T]:
    items = []
    try:
        with contextlib.closing(generator):
            for item in generator:
                items.append(item)
                if stop.is_set():
                    break
    except Exception as error:
        return items, error
    return items, None


def _replay(items: list[T], error: Exception | None) -> Iterator[T]:
    yield from items
    if error:
        raise error
