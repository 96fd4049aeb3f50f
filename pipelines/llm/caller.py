"""Asking many things at once. Whatever has been asked before is read from the cache."""

import contextlib
import itertools
import json
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Generic, TypeVar

from pipelines.config.llm import LlmSettings, ModelFacts
from pipelines.errors import ModelError
from pipelines.llm.cache import Cache
from pipelines.llm.connection import Connection, GaveUpError, StoppedError
from pipelines.llm.endpoint import Body
from pipelines.llm.meter import Meter, Usage
from pipelines.llm.reply import InvalidReplyError, Reply
from pipelines.llm.sizes import fewest_tokens, most_tokens
from pipelines.store.files import Document

T = TypeVar("T")

_THOUGHT = re.compile(r"(?s)^\s*<think>.*?</think>")
_FAILURES_IN_A_ROW = 10
"""Then the fault is not in one request, and going on would only cost more."""


@dataclass(frozen=True)
class Request(Generic[T]):
    body: Body
    repeat: int
    read: Callable[[Reply], T]
    """It raises `InvalidReplyError` to have the model asked again."""


class Estimate(Document):
    """Ranges hold if every reply is valid. The cost is null without prices."""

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
            self._fetch_all(missing, self.connection)
        return [self._walk(request, None, 0) for request in requests]

    def about(self, model: str, role: str, facts: Mapping[str, object], read: Callable[[str], T]) -> Request[T | None]:
        """A request whose data is kept apart from its instructions. Its result is None where the model refuses."""
        data = json.dumps({name: fact for name, fact in facts.items() if fact}, ensure_ascii=False)
        body = {
            "model": model,
            "messages": [{"role": "system", "content": role}, {"role": "user", "content": data}],
            "max_completion_tokens": self.settings.max_tokens,
            **self.settings.model_dump(include={"temperature", "reasoning_effort"}, exclude_none=True),
        }
        return Request(body, 0, lambda reply: None if reply.refused else read(_THOUGHT.sub("", reply.content or "")))

    def estimate(self, requests: Sequence[Request[T]]) -> Estimate:
        bodies = [request.body for request in self._missing(requests)]
        fewest, most = (
            (sum(size(body)[0] for body in bodies), sum(size(body)[1] for body in bodies))
            for size in (fewest_tokens, most_tokens)
        )
        low, high = self.prices.cost(*fewest), self.prices.cost(*most)
        return Estimate(
            calls=len(bodies),
            cached=len(requests) - len(bodies),
            input_tokens=(fewest[0], most[0]),
            output_tokens=(fewest[1], most[1]),
            cost=None if low is None or high is None else (low, high),
        )

    def usage(self) -> Usage:
        return Usage.of(self.meter.lines())

    def _missing(self, requests: Sequence[Request[T]]) -> list[Request[T]]:
        """Of two that are the same, one."""
        missing = {}
        for request in requests:
            try:
                self._walk(request, None, 0)
            except GaveUpError:
                missing[self.cache.key(request.body, request.repeat, 0)] = request
        return list(missing.values())

    def _walk(self, request: Request[T], connection: Connection | None, asks: int) -> T:
        """Through the stored replies and then up to so many new ones, as far as the first that is valid."""
        body, fault = request.body, "no reply"
        for ask in itertools.count():
            key = self.cache.key(body, request.repeat, ask)
            if (reply := self.cache.get(key)) is None:
                if not (connection and asks):
                    break
                self.cache.put(key, reply := connection.fetch(body))
                asks -= 1
            try:
                return request.read(reply)
            except InvalidReplyError as error:
                body, fault = _corrected(request.body, error, ask + 1), f"a reply that {error}"
        raise GaveUpError(fault)

    def _fetch_all(self, requests: Sequence[Request[T]], connection: Connection) -> None:
        outcomes: list[str | None] = []
        connection.stopped = threading.Event()

        def fetch(request: Request[T]) -> None:
            try:
                with contextlib.suppress(StoppedError):
                    self._walk(request, connection, self.settings.asks)
                    outcomes.append(None)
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
                pool.submit(fetch, requests[0]).result()  # Alone, so that a wrong key or model costs one call.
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


def _corrected(body: Body, error: InvalidReplyError, replies: int) -> Body:
    """Asked in the same words, a model at temperature 0 would say the same again."""
    *earlier, last = body["messages"]
    note = f"\n\nYour reply number {replies} {error}. Follow the format exactly."
    return body | {"messages": [*earlier, last | {"content": last["content"] + note}]}
