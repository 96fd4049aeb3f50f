"""An HTTP client for the app stores, which keeps to their rate limits and retries failures."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, cast

import requests
import tenacity

from pipelines.errors import InputError, RefusalError
from pipelines.reviews.connectors.quotas import DEFAULT_PAUSE_SECONDS, Quota, QuotaUsage
from pipelines.reviews.connectors.replies import StoreReply, parse_successful_reply
from pipelines.reviews.connectors.transport import RequestError, send

T = TypeVar("T")
_BACKOFF = tenacity.wait_exponential(max=64)


@dataclass(frozen=True)
class RetryLimits:
    timeout: float = 30
    """Seconds for one attempt, from connecting to the last byte."""
    longest_wait: float = 900
    """Seconds of waiting for one page, summed over its attempts."""
    attempts: int = 5


class TokenSource(Protocol):
    def token(self, client: "Client", *, renew: bool = False) -> str:
        """A bearer token. The same token is returned until it expires or `renew` is set."""


@dataclass(frozen=True)
class StoreEndpoint:
    """The authentication, rate limit and error messages of one of a store's APIs."""

    quota: Quota
    explain_error: Callable[[StoreReply], str | None]
    """Returns a message if the reply is an error that the user must fix, and otherwise None."""
    is_rate_limit: Callable[[StoreReply], bool] = lambda _: False
    """Recognises a reply that means "too many requests" although its status is not 429."""
    key: TokenSource | None = None

    def parse(self, reply: StoreReply) -> dict[str, Any]:
        """The JSON object of a successful reply. Raises for any other reply."""
        message = self.explain_error(reply)
        if message:
            raise InputError(message)
        return parse_successful_reply(reply)


class _RateLimitedError(RequestError):
    """The store replied that it has had too many requests."""


class Client:
    """Sends requests for any number of sources, one at a time, and tracks their shared quotas."""

    def __init__(
        self,
        limits: RetryLimits,
        *,
        sleep: Callable[[float], None] = time.sleep,
        now: Callable[[], float] = time.time,
    ) -> None:
        self.now = now
        self._limits = limits
        self._retrying = tenacity.Retrying(
            sleep=sleep, stop=tenacity.stop_after_attempt(limits.attempts)
        )
        self._usage: dict[Quota, QuotaUsage] = {}

    def get_json(self, url: str, endpoint: StoreEndpoint) -> dict[str, Any]:
        """Request a JSON object, with retries. A rejected token is renewed once."""

        def attempt() -> StoreReply:
            headers = {}
            if endpoint.key:
                headers["Authorization"] = f"Bearer {endpoint.key.token(self)}"
            return self.send_once(requests.Request("GET", url, headers), endpoint)

        reply = self.retry(attempt, endpoint.quota)
        if reply.status == 401 and endpoint.key:
            endpoint.key.token(self, renew=True)
            reply = self.retry(attempt, endpoint.quota)
        return endpoint.parse(reply)

    def get_json_until(
        self, url: str, endpoint: StoreEndpoint, accepts: Callable[[Any], Any]
    ) -> dict[str, Any] | None:
        """Request a JSON object until `accepts` is true of it. None if the attempts run out."""
        retrying = self._retrying.copy(
            retry=tenacity.retry_if_not_result(accepts),
            wait=lambda state: min(_BACKOFF(state), self._limits.longest_wait - state.idle_for),
            retry_error_callback=lambda _: None,
        )
        return retrying(self.get_json, url, endpoint)

    def send_once(self, request: requests.Request, endpoint: StoreEndpoint) -> StoreReply:
        """Make one attempt inside `retry`. Raises `RequestError` if another attempt may help."""
        reply = None
        try:
            reply = send(request, self._limits.timeout)
        finally:
            self._usage[endpoint.quota].record(self.now(), reply)
        if reply.status == 429 or endpoint.is_rate_limit(reply):
            raise _RateLimitedError(
                "is over its rate limit", "pull again later, or raise longest_wait"
            )
        if reply.status == 408 or reply.status >= 500:
            raise RequestError(f"is failing with HTTP {reply.status}")
        return reply

    def retry(self, attempt: Callable[[], T], quota: Quota) -> T:
        """Call `attempt` once the quota allows. Retry a `RequestError` within the retry limits."""
        usage = self._usage.setdefault(quota, QuotaUsage(quota))
        first_wait = self._quota_wait(usage, self._limits.longest_wait)
        if first_wait:
            self._retrying.sleep(first_wait)

        def next_wait(state: tenacity.RetryCallState) -> float:
            seconds_left = self._limits.longest_wait - first_wait - state.idle_for
            error = cast(RequestError, state.outcome and state.outcome.exception())
            is_rate_limit = isinstance(error, _RateLimitedError)
            is_last_attempt = state.attempt_number == self._limits.attempts
            if is_last_attempt or (is_rate_limit and seconds_left <= 0):
                raise RefusalError(f"The store {error.cause}; {error.advice}.")
            if usage.has_retry_after:
                backoff = 1.0  # Keeps a `Retry-After` of zero from causing a burst.
            elif is_rate_limit:
                backoff = _BACKOFF(state) * DEFAULT_PAUSE_SECONDS
            else:
                backoff = _BACKOFF(state)
            return max(self._quota_wait(usage, seconds_left), min(backoff, seconds_left))

        retrying = self._retrying.copy(
            retry=tenacity.retry_if_exception_type(RequestError), wait=next_wait
        )
        return retrying(attempt)

    def _quota_wait(self, usage: QuotaUsage, seconds_left: float) -> float:
        """The seconds until the quota allows a call. Raises if that is more than are left."""
        seconds = usage.seconds_to_wait(self.now())
        if seconds > max(0, seconds_left):
            raise RefusalError(
                f"The store's rate limit or outage outlasts the {self._limits.longest_wait:g} "
                "seconds that Hindcast may wait; pull again later, or raise longest_wait."
            )
        return seconds
