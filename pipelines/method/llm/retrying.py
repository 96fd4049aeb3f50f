"""Retrying failed calls. A rate limit pauses every thread until it has passed."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import tenacity

from pipelines.config.llm import LlmSettings
from pipelines.errors import ModelError
from pipelines.method.llm.endpoint import CallError, Fault

T = TypeVar("T")

_BACKOFF = tenacity.wait_exponential(multiplier=0.5, max=30) + tenacity.wait_random(0, 0.25)
_QUOTA_PERIOD = 60


class StoppedError(Exception):
    """Another request has ended the batch."""


class Clock:
    def now(self) -> float:
        return time.monotonic()

    def sleep_until(self, moment: float, stopped: threading.Event) -> None:
        stopped.wait(moment - self.now())


@dataclass
class Retrier:
    settings: LlmSettings
    clock: Clock = field(default_factory=Clock)
    _paused_until: float = 0
    _successes: int = 0

    def run(self, call: Callable[[], T], stopped: threading.Event) -> T:
        """Return the call's result, or raise its last error.

        A rate limit uses up no attempt while other calls are getting through, since this call is
        then only waiting for its turn.
        """
        attempts_left, successes_seen = self.settings.attempts, self._successes

        def count_failure(state: tenacity.RetryCallState) -> None:
            nonlocal attempts_left, successes_seen
            if _error(state).fault is not Fault.RATE_LIMIT or successes_seen == self._successes:
                attempts_left -= 1
            successes_seen = self._successes

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_retryable),
            after=count_failure,
            stop=lambda _: attempts_left == 0,
            wait=lambda state: self._wait(state, before_last=attempts_left == 1),
            before_sleep=self._pause_all,
            sleep=lambda seconds: self._sleep(seconds, stopped),
            reraise=True,
        )
        self._sleep(0, stopped)
        result = retrying(call)
        self._successes += 1
        return result

    def _wait(self, state: tenacity.RetryCallState, *, before_last: bool) -> float:
        """The seconds to wait: the server's delay, which Gemini rounds down, plus the backoff."""
        error, longest = _error(state), self.settings.longest_wait
        asked = error.retry_after or 0
        if asked > longest:
            raise ModelError(
                f"The endpoint asks for a wait of {asked:,.0f} seconds; run it again then, "
                "which repeats no call that gave an answer, or raise llm.longest_wait."
            )
        least = _QUOTA_PERIOD if before_last and error.fault is Fault.RATE_LIMIT else 0
        return min(max(asked + _BACKOFF(state), least), longest)

    def _pause_all(self, state: tenacity.RetryCallState) -> None:
        error = _error(state)
        if error.retry_after or error.fault is Fault.RATE_LIMIT:
            self._paused_until = max(self._paused_until, self.clock.now() + state.upcoming_sleep)

    def _sleep(self, seconds: float, stopped: threading.Event) -> None:
        """Sleep for this long, and then for as long as any thread has paused the calls."""
        earliest = self.clock.now() + seconds
        while not stopped.is_set():
            moment = max(earliest, self._paused_until)
            if self.clock.now() >= moment:
                return
            self.clock.sleep_until(moment, stopped)
        raise StoppedError


def _is_retryable(error: BaseException) -> bool:
    return isinstance(error, CallError) and error.fault in (Fault.TEMPORARY, Fault.RATE_LIMIT)


def _error(state: tenacity.RetryCallState) -> CallError:
    error = state.outcome and state.outcome.exception()
    if not isinstance(error, CallError):
        raise TypeError("Only a CallError is tried again.")
    return error
