"""Keeping Dagster from changing the Python program that runs a job in its own process."""

import contextlib
import logging
import signal
import threading
from collections.abc import Iterator

_one_job_at_a_time = threading.RLock()


@contextlib.contextmanager
def keeping_log_handlers() -> Iterator[None]:
    """Run one job at a time, with the program's log handlers hidden from Dagster.

    Each run calls `logging.config.dictConfig`, which closes every handler in the process. That ends
    a log file that was opened with mode "w", and can deadlock with a run in another thread.
    """
    # `logging` has no public name for its list of the handlers to close.
    handlers_to_close = vars(logging)["_handlerList"]
    with _one_job_at_a_time:
        programs_handlers = handlers_to_close.copy()
        handlers_to_close.clear()
        try:
            yield
        finally:
            handlers_to_close[:0] = programs_handlers


@contextlib.contextmanager
def keeping_sigterm_handler() -> Iterator[None]:
    """Put back the handler that Dagster replaces, so that `kill` still ends the program."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
