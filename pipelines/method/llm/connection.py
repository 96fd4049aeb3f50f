"""Fetching one reply: budgeting, metering, retrying, and raising the token limit as needed."""

import threading
from dataclasses import dataclass, field

from pipelines.config.llm import LlmSettings, ModelFacts
from pipelines.errors import EndpointError, ModelError
from pipelines.method.llm.budget import Budget
from pipelines.method.llm.endpoint import LIMIT, Body, CallError, Endpoint, Fault
from pipelines.method.llm.meter import Meter
from pipelines.method.llm.reply import Reply, read_reply
from pipelines.method.llm.retrying import Retrier, StoppedError
from pipelines.method.llm.sizes import most_tokens, token_limits


class GaveUpError(Exception):
    """One request failed for good. Others may yet succeed."""


@dataclass
class Connection:
    endpoint: Endpoint
    settings: LlmSettings
    prices: ModelFacts
    budget: Budget
    meter: Meter
    retrier: Retrier
    stopped: threading.Event = field(default_factory=threading.Event)
    _limit_needed: int = 0
    """The highest token limit that a complete reply has needed. Later calls start there."""

    def fetch(self, body: Body) -> Reply:
        """Fetch a reply, raising the token limit while it is cut off and a higher limit remains."""
        limits = token_limits(body)
        limit, *higher = [each for each in limits if each >= self._limit_needed] or limits[-1:]
        reply = self._fetch(body | {LIMIT: limit})
        while reply.truncated and higher:
            limit = higher.pop(0)
            try:
                reply = self._fetch(body | {LIMIT: limit})
            except EndpointError:
                # Only the limit has changed, so it must be more than this model allows.
                break
            if not reply.truncated:
                self._limit_needed = max(self._limit_needed, limit)
        return reply

    def _fetch(self, body: Body) -> Reply:
        try:
            return self.retrier.run(lambda: self._attempt(body), self.stopped)
        except CallError as error:
            if error.fault is Fault.FILTERED:
                return Reply(refused=True, filtered=True)
            if error.fault is Fault.CUT_OFF:
                return Reply(truncated=True)
            raise self._error_for_user(error, body["model"]) from None

    def _attempt(self, body: Body) -> Reply:
        """Send one call. Until its tokens are known, it is charged at the most that it can cost."""
        most = self.prices.cost(*most_tokens(body))
        reserved = self.budget.reserve(most or 0)
        cost = None if most is None else reserved
        try:
            if self.stopped.is_set():
                cost = 0
                raise StoppedError
            call = self.meter.open(cost)
            tokens = None
            try:
                reply = read_reply(self.endpoint.send(body))
                tokens = reply.tokens
            except CallError as error:
                tokens = None if error.maybe_billed else (0, 0)
                raise
            finally:
                if tokens:
                    cost = self.prices.cost(*tokens)
                    self.meter.close(call, tokens, cost)
            return reply
        finally:
            self.budget.settle(reserved, cost or 0)

    def _error_for_user(self, error: CallError, model: str) -> Exception:
        """The exception to raise for a failed call, with a message that says what to do next."""
        answered = f"{self.settings.address} answered with {error.cause}"
        match error.fault:
            case Fault.TEMPORARY | Fault.RATE_LIMIT:
                return GaveUpError(error.cause)
            case Fault.NO_CREDIT:
                return ModelError(
                    f"The account's credit is used up, as {answered}; "
                    "add credit and run it again, which repeats no call that gave an answer."
                )
            case Fault.DAILY_QUOTA:
                return ModelError(
                    f"The daily quota is used up, as {answered}; raise the quota or run it again "
                    "tomorrow, which repeats no call that gave an answer."
                )
            case Fault.WRONG_KEY:
                advice = "check OPENAI_API_KEY"
            case Fault.FORBIDDEN:
                advice = f"check that OPENAI_API_KEY may use {model}, and from this region"
            case Fault.NOT_FOUND:
                advice = (
                    f"check that it has a model {model}, "
                    "and that its address ends as it should, usually in /v1"
                )
            case _:
                advice = "change the setting in [llm] that it names, or the mode"
        return EndpointError(f"{answered}; {advice}.")
