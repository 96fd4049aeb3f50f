"""Sending a batch of requests to a model. A request that was made before is read from the cache."""

import contextlib
import itertools
import json
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Generic, TypeVar

from pipelines.config.llm import LlmSettings, ModelFacts
from pipelines.errors import ModelError
from pipelines.method.llm.cache import Cache, older_limits
from pipelines.method.llm.connection import Connection, GaveUpError
from pipelines.method.llm.endpoint import LIMIT, Body
from pipelines.method.llm.meter import Meter, Usage
from pipelines.method.llm.reply import CutOffError, InvalidReplyError, Reply
from pipelines.method.llm.retrying import StoppedError
from pipelines.method.llm.sizes import fewest_tokens, most_tokens, token_limits
from pipelines.store.files import Document

T = TypeVar("T")

_FAILURES_IN_A_ROW = 10
"""After this many failures the fault is not in one request, and going on would only cost more."""
_FEWEST_FILTERED = 5
"""Fewer filtered prompts than this say nothing about the provider, whatever their share."""
_CUT_OFF = "a reply that was cut off (raise llm.max_tokens, or lower llm.reasoning_effort)"


@dataclass(frozen=True)
class Request(Generic[T]):
    """A request to the model, with the function that turns its reply into a result."""

    body: Body
    repeat: int
    """Tells apart requests with the same body, each of which needs a reply of its own."""
    read: Callable[[Reply], T]
    """Parses the reply, or raises `InvalidReplyError` to have the model asked again."""


class CostEstimate(Document):
    """What a batch would cost, if every reply is valid and fits the first token limit.

    The cost is null if the model has no prices.
    """

    calls: int
    cached: int
    input_tokens: tuple[int, int]
    output_tokens: tuple[int, int]
    cost: tuple[float, float] | None


@dataclass
class Caller:
    cache: Cache
    meter: Meter
    settings: LlmSettings
    prices: ModelFacts
    connection: Connection | None
    """None when offline, so that only cached replies can be used."""
    progress: Callable[[str], None] = lambda _: None

    def ask(self, requests: Sequence[Request[T]]) -> list[T]:
        """Return a result for every request, in order, or raise `ModelError`."""
        missing = self._missing(requests)
        if missing:
            if self.connection is None:
                raise ModelError(
                    f"{len(missing):,} of {len(requests):,} replies from {self.cache.address} are "
                    "not stored; run it without --offline, or with the endpoint, model and "
                    "settings that were used before."
                )
            batch_size = len({self._key(request) for request in requests})
            self._fetch_all(missing, self.connection, batch_size)
        return [self._stored(request) for request in requests]

    def build_request(
        self, model: str, role: str, facts: Mapping[str, object], read: Callable[[str], T]
    ) -> Request[T | None]:
        """Build a request that keeps its data, `facts`, apart from its instructions, `role`.

        The request's result is None if the model refuses.
        """
        data = json.dumps({name: fact for name, fact in facts.items() if fact}, ensure_ascii=False)
        body = {
            "model": model,
            "messages": [{"role": "system", "content": role}, {"role": "user", "content": data}],
            LIMIT: self.settings.max_tokens,
            **self.settings.model_dump(
                include={"temperature", "reasoning_effort"}, exclude_none=True
            ),
        }

        def read_reply(reply: Reply) -> T | None:
            if reply.refused:
                return None
            if reply.truncated:
                raise CutOffError
            return read(reply.text)

        return Request(body, 0, read_reply)

    def estimate(self, requests: Sequence[Request[T]]) -> CostEstimate:
        """Estimate the tokens and the cost of the requests that are not cached."""
        bodies = [request.body for request in self._missing(requests)]
        fewest_in, fewest_out = _total_tokens([fewest_tokens(body) for body in bodies])
        most_in, most_out = _total_tokens([most_tokens(body) for body in bodies])
        low, high = self.prices.cost(fewest_in, fewest_out), self.prices.cost(most_in, most_out)
        return CostEstimate(
            calls=len(bodies),
            cached=len(requests) - len(bodies),
            input_tokens=(fewest_in, most_in),
            output_tokens=(fewest_out, most_out),
            cost=None if low is None or high is None else (low, high),
        )

    def usage(self) -> Usage:
        return Usage.of(self.meter.lines())

    def _key(self, request: Request[T]) -> str:
        return self.cache.key(request.body, request.repeat, 0)

    def _missing(self, requests: Sequence[Request[T]]) -> list[Request[T]]:
        """The requests that have no valid reply in the cache, without duplicates."""
        missing = {}
        for request in requests:
            try:
                self._stored(request)
            except GaveUpError:
                missing[self._key(request)] = request
        return list(missing.values())

    def _stored(self, request: Request[T]) -> T:
        """The result of the first valid reply in the cache. An earlier release's keys go first."""
        for limit in older_limits(request.body):
            with contextlib.suppress(GaveUpError):
                return self._first_valid(request, limit=limit)
        return self._first_valid(request)

    def _first_valid(
        self,
        request: Request[T],
        fetch: Callable[[str, Body], Reply] | None = None,
        *,
        limit: int | None = None,
    ) -> T:
        """Read the cached replies, then fetch up to `llm.asks` new ones, until one is valid.

        Raises `GaveUpError` if none is. A new reply that is cut off raises `CutOffError` at once:
        it already had the highest token limit, so asking again would be the costliest call.
        """
        body = request.body
        fault = "no reply"
        fetched = 0
        for ask in itertools.count():
            key = self.cache.key(body, request.repeat, ask, limit)
            reply = self.cache.get(key)
            if reply is None:
                if fetch is None or fetched == self.settings.asks:
                    break
                reply = fetch(key, body)
                fetched += 1
            try:
                return request.read(reply)
            except CutOffError as error:
                if fetched:
                    raise
                complaint = f"{error}, which is {limit}" if limit else str(error)
                body = _with_correction(request.body, complaint, ask + 1)
            except InvalidReplyError as error:
                body = _with_correction(request.body, str(error), ask + 1)
                fault = f"a reply that {error}"
        raise GaveUpError(fault)

    def _fetch_all(
        self, requests: Sequence[Request[T]], connection: Connection, batch_size: int
    ) -> None:
        """Fetch and cache the replies to these requests, which are part of a larger batch.

        Replies that a content filter blocked are cached only once all else has succeeded, so that a
        provider that blocks everything for an hour leaves no false abstentions behind.
        """
        outcomes: list[str | None] = []  # For each finished request, why it failed, or None.
        filtered: dict[str, Reply] = {}
        connection.stopped = threading.Event()

        def fetch_and_cache(key: str, body: Body) -> Reply:
            reply = connection.fetch(body)
            if not reply.filtered:
                self.cache.put(key, reply)
                return reply
            filtered[key] = reply
            # Half of a run's prompts quote reviews. With those blocked, the audience has no answer.
            if len(filtered) >= _FEWEST_FILTERED and 2 * len(filtered) >= batch_size:
                raise ModelError(
                    f"The content filter at {self.cache.address} blocked half or more of the "
                    f"{batch_size:,} prompts, too many to count as abstentions; "
                    "run it again later, or use another model or endpoint."
                )
            return reply

        def fetch(request: Request[T]) -> None:
            try:
                with contextlib.suppress(StoppedError):
                    self._first_valid(request, fetch_and_cache)
                    outcomes.append(None)
            except CutOffError:
                outcomes.append(_CUT_OFF)
                if outcomes.count(_CUT_OFF) > outcomes.count(None):
                    connection.stopped.set()
                    raise ModelError(
                        f"The model was allowed up to {token_limits(request.body)[-1]:,} tokens "
                        f"and gave {_CUT_OFF}, so nothing more was asked. "
                        "If it never finishes, use another model."
                    ) from None
            except GaveUpError as error:
                outcomes.append(str(error))
                if len(outcomes) >= _FAILURES_IN_A_ROW and all(outcomes[-_FAILURES_IN_A_ROW:]):
                    connection.stopped.set()
            except BaseException:
                connection.stopped.set()
                raise
            self.progress(f"Asking the model ({len(outcomes):,} of {len(requests):,})")

        with ThreadPoolExecutor(self.settings.concurrency) as pool:
            try:
                # The first request goes alone, so that a wrong key or model costs one call.
                pool.submit(fetch, requests[0]).result()
                list(pool.map(fetch, requests[1:]))
            finally:
                connection.stopped.set()
                self.progress("Waiting for the calls in flight, which are paid for")
        _raise_if_any_failed(outcomes, len(requests))
        for key, reply in filtered.items():
            self.cache.put(key, reply)


def _raise_if_any_failed(outcomes: Sequence[str | None], requests: int) -> None:
    failures = [outcome for outcome in outcomes if outcome]
    if not failures:
        return
    message = (
        f"{len(failures):,} of {requests:,} calls to the model failed, the last with {failures[-1]}"
    )
    untried = requests - len(outcomes)
    if untried:
        message += f", and {untried:,} were not tried"
    raise ModelError(f"{message}; run it again, which repeats no call that succeeded.")


def _total_tokens(calls: Sequence[tuple[int, int]]) -> tuple[int, int]:
    return sum(sent for sent, _ in calls), sum(received for _, received in calls)


def _with_correction(body: Body, fault: str, replies: int) -> Body:
    """Add a note on what was wrong. Without it, a model at temperature 0 would repeat itself."""
    *earlier, last = body["messages"]
    note = f"\n\nYour reply number {replies} {fault}. Follow the format exactly."
    return body | {"messages": [*earlier, last | {"content": last["content"] + note}]}
