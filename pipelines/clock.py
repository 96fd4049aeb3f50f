"""The time, as a function that a test can replace."""

import datetime as dt
import time
from collections.abc import Callable

Clock = Callable[[], dt.datetime]


def utc_now() -> dt.datetime:
    return dt.datetime.now(dt.UTC)


def running_from(start: dt.datetime) -> Clock:
    """A clock that shows `start` now, and goes on from there."""
    started = time.monotonic()
    return lambda: start + dt.timedelta(seconds=time.monotonic() - started)
