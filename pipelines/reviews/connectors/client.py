"""Asking a store patiently: within its limits, and again when it falters."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, cast

import requests
import tenacity

from pipelines.errors import InputError, RefusalError
from pipelines.reviews.connectors.quotas import BREATHER, Quota, QuotaUsage
from pipelines.reviews.connectors.replies import StoreReply, successful_object
from pipelines.reviews.connectors.transport import RequestError, send

T = TypeVar("T")
_BACKOFF = tenacity.wait_exponential(max=64)


@dataclass(frozen=True)
class Patience:
    timeout: float = 30
    """Seconds for one attempt, from connecting to the last byte."""
    longest_wait: float = 900
    """Seconds of waiting for one page, summed over its attempts."""
    attempts: int = 5


class Key(Protocol):
    def token(self, client: "Client", *, renew: bool = False) -> str:
        """A bearer token, which is the previous one for as long as that lasts."""


@dataclass(frozen=True)
class StoreEndpoint:
    """How one kind of call is signed, limited and refused."""

    quota: Quota
    complaint: Callable[[StoreReply], str | None]
    """What the user must fix, if the refusal is theirs to fix."""
    is_limit: Callable[[StoreReply], bool] = lambda _: False
    """Whether a status other than 429 means the same."""
    key: Key | None = None

    def document(self, reply: StoreReply) -> dict[str, Any]:
        if complaint := self.complaint(reply):
            raise InputError(complaint)
        return successful_object(reply)


class _OverLimitError(RequestError):
    """The store has been asked too often."""


class Client:
    """Serves any number of sources, one at a time, and remembers the limits that they share."""

    def __init__(
        self,
        patience: Patience,
        *,
        sleep: Callable[[float], None] = time.sleep,
        now: Callable[[], float] = time.time,
    ) -> None:
        self.now = now
        self._patience = patience
        self._retrying = tenacity.Retrying(
            sleep=sleep, stop=tenacity.stop_after_attempt(patience.attempts)
        )
        self._usage: dict[Quota, QuotaUsage] = {}

    def ask(self, url: str, endpoint: StoreEndpoint) -> dict[str, Any]:
        """The JSON object at an address."""

        def get() -> StoreReply:
            headers = (
                {"Authorization": f"Bearer {endpoint.key.token(self)}"} if endpoint.key else {}
            )
            return self.send_once(requests.Request("GET", url, headers), endpoint)

        reply = self.retry(get, endpoint.quota)
        if reply.status == 401 and endpoint.key:
            endpoint.key.token(self, renew=True)
            reply = self.retry(get, endpoint.quota)
        return endpoint.document(reply)

    def ask_until(
        self, url: str, endpoint: StoreEndpoint, accepts: Callable[[Any], Any]
    ) -> dict[str, Any] | None:
        """The JSON object at an address, asked for again until it is accepted. None if it never is."""
        return self._retrying.copy(
            retry=tenacity.retry_if_not_result(accepts),
            wait=lambda state: min(_BACKOFF(state), self._patience.longest_wait - state.idle_for),
            retry_error_callback=lambda _: None,
        )(self.ask, url, endpoint)

    def send_once(self, request: requests.Request, endpoint: StoreEndpoint) -> StoreReply:
        """One attempt within `retry`: a reply that asking again would not change, or else `RequestError`."""
        reply = None
        try:
            reply = send(request, self._patience.timeout)
        finally:
            self._usage[endpoint.quota].record(self.now(), reply)
        if reply.status == 429 or endpoint.is_limit(reply):
            raise _OverLimitError(
                "is over its rate limit", "pull again later, or raise longest_wait"
            )
        if reply.status == 408 or reply.status >= 500:
            raise RequestError(f"is failing with HTTP {reply.status}")
        return reply

    def retry(self, attempt: Callable[[], T], quota: Quota) -> T:
        """Call `attempt` when the quota allows, and again after each `RequestError` while patience lasts."""
        usage = self._usage.setdefault(quota, QuotaUsage(quota))
        if first_wait := self._required_wait(usage, self._patience.longest_wait):
            self._retrying.sleep(first_wait)

        def pause(state: tenacity.RetryCallState) -> float:
            left = self._patience.longest_wait - first_wait - state.idle_for
            error = cast(RequestError, state.outcome and state.outcome.exception())
            is_limit = isinstance(error, _OverLimitError)
            if state.attempt_number == self._patience.attempts or (is_limit and left <= 0):
                raise RefusalError(f"The store {error.cause}; {error.cure}.")
            # A second keeps a `Retry-After` of zero from causing a burst.
            backoff = (
                1 if usage.has_retry_after else _BACKOFF(state) * (BREATHER if is_limit else 1)
            )
            return max(self._required_wait(usage, left), min(backoff, left))

        return self._retrying.copy(
            retry=tenacity.retry_if_exception_type(RequestError), wait=pause
        )(attempt)

    def _required_wait(self, usage: QuotaUsage, left: float) -> float:
        if (seconds := usage.wait(self.now())) > max(0, left):
            raise RefusalError(
                f"The store's rate limit or outage outlasts the {self._patience.longest_wait:g} seconds "
                "that Hindcast may wait; pull again later, or raise longest_wait."
            )
        return seconds
