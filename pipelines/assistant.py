"""A function served by a process of its own, which ends when the process that started it does."""

import contextlib
import gc
import multiprocessing
import os
import pkgutil
import signal
import subprocess
import sys
from multiprocessing.connection import Connection
from typing import Any

_PATIENCE_SECONDS = 10


class AssistantLostError(Exception):
    """It died or failed. The caller does the work itself, and so meets any real error in the usual way."""


def spare_cores() -> int:
    return (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    ) - 1


class Assistant:
    def __init__(self, factory: str) -> None:
        """`factory` names, as `module:function`, what loads the libraries and returns the function to serve."""
        self._pipe, theirs = multiprocessing.Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, factory, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C then reaches it once, through `interrupt`.
            )

    def __call__(self, *arguments: object) -> Any:
        """With no arguments, only wait until it has loaded."""
        try:
            self._pipe.send(arguments)
            return self._pipe.recv()
        except (EOFError, OSError) as error:
            raise AssistantLostError from error
        except BaseException:
            self.kill()  # Its late reply would be taken for the next one.
            raise

    def interrupt(self) -> None:
        """Let it clean up after the work in hand, as on Ctrl-C."""
        self._process.send_signal(signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_PATIENCE_SECONDS)
        self.kill()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()


def _serve(factory: str, pipe: Connection) -> None:
    gc.set_threshold(100_000)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        function = pkgutil.resolve_name(factory)()
        while True:
            arguments = pipe.recv()
            pipe.send(function(*arguments) if arguments else None)
    finally:
        gc.freeze()  # Collecting the libraries on the way out takes a second.


if __name__ == "__main__":
    _serve(sys.argv[1], Connection(int(sys.argv[2])))
