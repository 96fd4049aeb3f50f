"""Asking many things at once. Whatever has been asked before is read from the cache."""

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
"""Then the fault is not in one request, and going on would only cost more."""
_FEWEST_FILTERED = 5
"""Fewer filtered prompts than this say nothing about the provider, whatever their share."""
_CUT_OFF = "a reply that was cut off (raise llm.max_tokens, or lower llm.reasoning_effort)"


@dataclass(frozen=True)
class Request(Generic[T]):
    body: Body
    repeat: int
    read: Callable[[Reply], T]
    """It raises `InvalidReplyError` to have the model asked again."""


class CostEstimate(Document):
    """Ranges hold if every reply is valid and fits the first token limit. The cost is null without prices."""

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
    """None when offline."""
    progress: Callable[[str], None] = lambda _: None

    def ask(self, requests: Sequence[Request[T]]) -> list[T]:
        """A result for every request, or else an error."""
        if missing := self._missing(requests):
            if self.connection is None:
                raise ModelError(
                    f"{len(missing):,} of {len(requests):,} replies from {self.cache.address} are not stored; run it "
                    "without --offline, or with the endpoint, model and settings that were used before."
                )
            self._fetch_all(missing, self.connection, len({self._key(each) for each in requests}))
        return [self._stored(request) for request in requests]

    def about(
        self, model: str, role: str, facts: Mapping[str, object], read: Callable[[str], T]
    ) -> Request[T | None]:
        """A request whose data is kept apart from its instructions. Its result is None where the model refuses."""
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
        bodies = [request.body for request in self._missing(requests)]
        fewest, most = (
            (sum(size(body)[0] for body in bodies), sum(size(body)[1] for body in bodies))
            for size in (fewest_tokens, most_tokens)
        )
        low, high = self.prices.cost(*fewest), self.prices.cost(*most)
        return CostEstimate(
            calls=len(bodies),
            cached=len(requests) - len(bodies),
            input_tokens=(fewest[0], most[0]),
            output_tokens=(fewest[1], most[1]),
            cost=None if low is None or high is None else (low, high),
        )

    def usage(self) -> Usage:
        return Usage.of(self.meter.lines())

    def _key(self, request: Request[T]) -> str:
        return self.cache.key(request.body, request.repeat, 0)

    def _missing(self, requests: Sequence[Request[T]]) -> list[Request[T]]:
        """Of two that are the same, one."""
        missing = {}
        for request in requests:
            try:
                self._stored(request)
            except GaveUpError:
                missing[self._key(request)] = request
        return list(missing.values())

    def _stored(self, request: Request[T]) -> T:
        """The result of the first valid reply in the cache, under the request's older keys or else its own."""
        for limit in older_limits(request.body):
            with contextlib.suppress(GaveUpError):
                return self._walk(request, limit=limit)
        return self._walk(request)

    def _walk(
        self,
        request: Request[T],
        fetch: Callable[[str, Body], Reply] | None = None,
        *,
        limit: int | None = None,
    ) -> T:
        """Through the stored replies and then up to `asks` new ones, as far as the first that is valid.

        A new reply that is cut off raises `CutOffError`. It had the highest limit, so asking again would cost the most.
        """
        body, fault, asks = request.body, "no reply", self.settings.asks
        for ask in itertools.count():
            key = self.cache.key(body, request.repeat, ask, limit)
            if (reply := self.cache.get(key)) is None:
                if not (fetch and asks):
                    break
                reply = fetch(key, body)
                asks -= 1
            try:
                return request.read(reply)
            except CutOffError as error:
                if asks < self.settings.asks:
                    raise
                body = _corrected(
                    request.body, f"{error}, which is {limit}" if limit else str(error), ask + 1
                )
            except InvalidReplyError as error:
                body, fault = _corrected(request.body, str(error), ask + 1), f"a reply that {error}"
        raise GaveUpError(fault)

    def _fetch_all(
        self, requests: Sequence[Request[T]], connection: Connection, asked: int
    ) -> None:
        """Fetch the missing requests of a batch that has `asked` in all.

        Filtered replies are stored last, so that a provider that filters everything for an hour leaves none behind.
        """
        outcomes: list[str | None] = []
        filtered: dict[str, Reply] = {}
        connection.stopped = threading.Event()

        def fetch_and_keep(key: str, body: Body) -> Reply:
            if not (reply := connection.fetch(body)).filtered:
                self.cache.put(key, reply)
                return reply
            filtered[key] = reply
            # Half of a run's prompts quote reviews, so a filter that blocks all those leaves the audience no answer.
            if len(filtered) >= _FEWEST_FILTERED and 2 * len(filtered) >= asked:
                raise ModelError(
                    f"The content filter at {self.cache.address} blocked half or more of the {asked:,} prompts, "
                    "too many to count as abstentions; run it again later, or use another model or endpoint."
                )
            return reply

        def fetch(request: Request[T]) -> None:
            try:
                with contextlib.suppress(StoppedError):
                    self._walk(request, fetch_and_keep)
                    outcomes.append(None)
            except CutOffError:
                outcomes.append(_CUT_OFF)
                if outcomes.count(_CUT_OFF) > outcomes.count(None):
                    connection.stopped.set()
                    raise ModelError(
                        f"The model was allowed up to {token_limits(request.body)[-1]:,} tokens and gave {_CUT_OFF}, "
                        "so nothing more was asked. If it never finishes, use another model."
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
                pool.submit(
                    fetch, requests[0]
                ).result()  # Alone, so that a wrong key or model costs one call.
                list(pool.map(fetch, requests[1:]))
            finally:
                connection.stopped.set()
                self.progress("Waiting for the calls in flight, which are paid for")
        if failures := [each for each in outcomes if each]:
            untried = len(requests) - len(outcomes)
            raise ModelError(
                f"{len(failures):,} of {len(requests):,} calls to the model failed, the last with {failures[-1]}"
                f"{f', and {untried:,} were not tried' * bool(untried)}; run it again, which repeats no call "
                "that succeeded."
            )
        for key, reply in filtered.items():
            self.cache.put(key, reply)


def _corrected(body: Body, fault: str, replies: int) -> Body:
    """Asked in the same words, a model at temperature 0 would say the same again."""
    *earlier, last = body["messages"]
    note = f"\n\nYour reply number {replies} {fault}. Follow the format exactly."
    return body | {"messages": [*earlier, last | {"content": last["content"] + note}]}
