"""Asking a store patiently: within its limits, and again when it falters."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pipelines.connectors.bearer import Bearer
from pipelines.connectors.exchange import Failure, exchange
from pipelines.connectors.quotas import BREATHER, Quota, Usage, is_last_call, retry_after
from pipelines.connectors.replies import Reply, json_object, unexpected
from pipelines.errors import InputError, RefusalError

_OVER_LIMIT = Failure("is over its rate limit", "pull again later, or raise longest_wait")


@dataclass(frozen=True)
class Patience:
    timeout: float = 30
    """Seconds for one attempt, from connecting to the last byte."""
    longest_wait: float = 900
    """Seconds of waiting for one page, summed over its attempts."""
    attempts: int = 5


@dataclass(frozen=True)
class Endpoint:
    """How one kind of call is signed, limited and refused."""

    quota: Quota
    complaint: Callable[[Reply], str | None]
    """What the user must fix, if the refusal is theirs to fix."""
    is_limit: Callable[[Reply], bool] = lambda _: False
    """Whether a status other than 429 means the same."""
    bearer: Bearer | None = None
    form: Callable[[], Mapping[str, str]] | None = None
    """Made anew for each attempt, since a signed form expires."""


class Client:
    """Serves any number of sources, one at a time, and remembers the limits that they share."""

    def __init__(
        self, patience: Patience, *, sleep: Callable[[float], None] = time.sleep, now: Callable[[], float] = time.time
    ) -> None:
        self.now = now
        self._patience = patience
        self._sleep = sleep
        self._usage: dict[Quota, Usage] = {}

    def ask(self, url: str, endpoint: Endpoint) -> dict[str, Any]:
        """The JSON object at an address."""
        reply = self._persist(url, endpoint)
        if reply.status == 401 and endpoint.bearer:
            endpoint.bearer.forget()
            reply = self._persist(url, endpoint)
        if complaint := endpoint.complaint(reply):
            raise InputError(complaint)
        if 300 <= reply.status < 400:
            raise unexpected(f"a redirect (HTTP {reply.status}), which Hindcast does not follow")
        if reply.status != 200:
            raise unexpected(f"HTTP {reply.status}")
        document = json_object(reply.body)
        if document is None:
            raise unexpected("something other than the JSON expected")
        if document.get("error") or document.get("errors"):
            raise unexpected("an error marked as a success")
        return document

    def tries(self) -> Iterator[None]:
        """One turn per attempt, with backoff between, for a reply that is well formed but doubtful."""
        left = self._patience.longest_wait
        yield
        for attempt in range(self._patience.attempts - 1):
            pause = min(_backoff(attempt), left)
            left -= pause
            self._sleep(pause)
            yield

    def _persist(self, url: str, endpoint: Endpoint) -> Reply:
        """The first reply that asking again would not change."""
        usage = self._usage.setdefault(endpoint.quota, Usage(endpoint.quota))
        left, pause, failure = self._patience.longest_wait, 0.0, _OVER_LIMIT
        for attempt in range(self._patience.attempts):
            required = usage.wait(self.now())
            if required > left:
                raise RefusalError(
                    f"The store's rate limit or outage outlasts the {self._patience.longest_wait:g} seconds "
                    "that Hindcast may wait; pull again later, or raise longest_wait."
                )
            if pause := max(required, min(pause, left)):
                left -= pause
                self._sleep(pause)
            outcome = self._attempt(url, endpoint, usage)
            if isinstance(outcome, Failure):
                failure, pause = outcome, _backoff(attempt)
                continue
            if outcome.status == 429 or endpoint.is_limit(outcome):
                failure, pause = _OVER_LIMIT, BREATHER * _backoff(attempt)
                if not left:
                    break
            elif outcome.status == 408 or outcome.status >= 500:
                failure, pause = Failure(f"is failing with HTTP {outcome.status}"), _backoff(attempt)
            else:
                return outcome
            if retry_after(outcome, self.now()) is not None:
                pause = 1  # The store's own figure is in `usage`; this only keeps a zero from causing a burst.
        raise RefusalError(f"The store {failure.cause}; {failure.cure}.")

    def _attempt(self, url: str, endpoint: Endpoint, usage: Usage) -> Reply | Failure:
        headers = endpoint.bearer.header(self.now()) if endpoint.bearer else {}
        outcome = exchange(url, headers, endpoint.form() if endpoint.form else None, self._patience.timeout)
        usage.record(self.now(), self._hold(outcome) if isinstance(outcome, Reply) else 0)
        return outcome

    def _hold(self, reply: Reply) -> float:
        asked = retry_after(reply, self.now())
        if asked is not None:
            return asked
        return BREATHER if is_last_call(reply) else 0


def _backoff(attempt: int) -> float:
    return 2.0 ** min(attempt, 6)
