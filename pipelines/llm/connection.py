"""Getting one reply: paying for it, and trying again while a fault may pass."""

import random
import threading
import time
from dataclasses import dataclass, field

from pipelines.config.llm import LlmSettings, ModelFacts
from pipelines.errors import EndpointError, HindcastError, ModelError
from pipelines.llm.budget import Budget
from pipelines.llm.endpoint import Body, CallError, Endpoint
from pipelines.llm.meter import Meter
from pipelines.llm.reply import Reply, read_reply
from pipelines.llm.sizes import most_tokens

_FIRST_WAIT, _LONGEST_BACKOFF = 0.5, 30
_FILTERED = ("content_filter", "content_policy_violation")


class GaveUpError(Exception):
    """One request failed for good. Others may yet succeed."""


class StoppedError(Exception):
    """Another request has ended the batch."""


@dataclass
class Connection:
    endpoint: Endpoint
    settings: LlmSettings
    prices: ModelFacts
    budget: Budget
    meter: Meter
    stopped: threading.Event = field(default_factory=threading.Event)
    _quiet_until: float = 0

    def fetch(self, body: Body) -> Reply:
        attempt = 1
        while True:
            try:
                return self._attempt(body)
            except CallError as error:
                if error.code in _FILTERED:
                    return Reply(refused=True)
                if not error.passing:
                    raise self._fatal(error, body["model"]) from None
                if attempt == self.settings.attempts:
                    raise GaveUpError(error.cause) from None
                self._wait(error, attempt)
                attempt += 1

    def _attempt(self, body: Body) -> Reply:
        if self.stopped.wait(max(0, self._quiet_until - time.monotonic())):
            raise StoppedError
        cost = most = self.prices.cost(*most_tokens(body))
        self.budget.reserve(most or 0)
        try:
            if self.stopped.is_set():
                cost = 0
                raise StoppedError
            call, tokens = self.meter.open(most), None
            try:
                reply = read_reply(self.endpoint.send(body))
                tokens = reply.tokens
            except CallError as error:
                tokens = None if error.maybe_billed else (0, 0)
                raise
            finally:
                if tokens:
                    self.meter.close(call, tokens, cost := self.prices.cost(*tokens))
            return reply
        finally:
            self.budget.settle(most or 0, cost or 0)

    def _wait(self, error: CallError, attempt: int) -> None:
        if (error.retry_after or 0) > self.settings.longest_wait:
            raise ModelError(
                f"The endpoint asks for a wait of {error.retry_after:,.0f} seconds; run it again then, which repeats "
                "no call, or raise llm.longest_wait."
            )
        backoff = min(_FIRST_WAIT * 2 ** (attempt - 1), _LONGEST_BACKOFF, self.settings.longest_wait)
        if error.retry_after:  # A rate limit holds for every thread.
            self._quiet_until = max(self._quiet_until, time.monotonic() + error.retry_after)
        self.stopped.wait(backoff * random.uniform(0.5, 1))

    def _fatal(self, error: CallError, model: str) -> HindcastError:
        if error.code == "insufficient_quota":
            return ModelError("The account's quota is used up; add credit and run it again, which repeats no call.")
        cure = {
            401: "check OPENAI_API_KEY",
            403: f"check that OPENAI_API_KEY may use {model}",
            404: f"check that it has a model {model}, and that its address ends as it should, usually in /v1",
        }.get(error.status or 0, "change the setting in [llm] that it names, or the mode")
        return EndpointError(f"{self.settings.address} answered with {error.cause}; {cure}.")
