"""Saying how far a long loop has got, and how long it has left, to whoever is listening."""

import contextlib
import contextvars
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_QUIET_SECONDS = 1.0
"""A loop says nothing until it has run for this long, and then at most this often."""

_listener: contextvars.ContextVar[Callable[[str], None] | None] = contextvars.ContextVar(
    "listener", default=None
)


@contextlib.contextmanager
def listening(listener: Callable[[str], None]) -> Iterator[None]:
    """Pass on the reports of the loops that run meanwhile."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def tracked(
    items: Iterable[T],
    total: int,
    noun: str,
    size: Callable[[T], int] = lambda _item: 1,
    clock: Callable[[], float] = time.monotonic,
) -> Iterator[T]:
    """Yield the items, and report as in "12 of 52 dates, about 40 s left".

    An item stands for `size(item)` of the total, and is done when the next one is asked for. The
    pace is taken from the second item on, since the first often fills caches for the others.
    """
    listener = _listener.get()
    start = last_report = 0.0
    done = first_size = 0
    for item in items:
        yield item
        done += size(item)
        now = clock()
        if not first_size:
            first_size, start, last_report = done, now, now
        elif listener and first_size < done < total and now - last_report >= _QUIET_SECONDS:
            last_report = now
            seconds_left = (now - start) * (total - done) / (done - first_size)
            listener(f"{done:,} of {total:,} {noun}, about {_duration(seconds_left)} left")


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
