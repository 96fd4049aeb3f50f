"""What has been spent. A call is written down before it is sent, so that a killed run forgets none."""

import contextlib
import uuid
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from pipelines.store.files import Document
from pipelines.store.store import AudienceStore


class MeteredCall(Document):
    """A call's later line replaces its earlier one."""

    call: str
    tokens: tuple[int, int] | None
    cost: float | None
    """Where the tokens are unknown, the most that it can be."""


class Usage(Document):
    calls: int
    unmetered_calls: int
    """Those that timed out, were cut off, or came back with no count of tokens."""
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    """These three cover the other calls, and are null if there are none. The cost is also null without prices."""
    cost_at_most: float | None
    """With each unmetered call at its dearest."""

    @classmethod
    def of(cls, lines: Iterable[MeteredCall]) -> "Usage":
        calls = list({line.call: line for line in lines}.values())
        tokens = [line.tokens for line in calls if line.tokens]
        known = len(tokens) == len(calls) or any(sent for sent, _ in tokens)
        priced = all(line.cost is not None for line in calls)
        return cls(
            calls=len(calls),
            unmetered_calls=len(calls) - len(tokens),
            input_tokens=sum(sent for sent, _ in tokens) if known else None,
            output_tokens=sum(received for _, received in tokens) if known else None,
            cost=sum(line.cost or 0 for line in calls if line.tokens) if known and priced else None,
            cost_at_most=charged(calls) if priced else None,
        )


class Meter:
    """For one purpose: a run, however often it is resumed, or one question."""

    def __init__(self, audience_store: AudienceStore, purpose: str) -> None:
        self._path = audience_store.usage / f"{purpose}.jsonl"
        self.fresh: list[MeteredCall] = []

    def open(self, most: float | None) -> str:
        call = uuid.uuid4().hex[:16]
        self.close(call, None, most)
        return call

    def close(self, call: str, tokens: tuple[int, int] | None, cost: float | None) -> None:
        self.fresh.append(line := MeteredCall(call=call, tokens=tokens, cost=cost))
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab", buffering=0) as file:
            file.write(
                b"\n" + line.model_dump_json().encode()
            )  # The break comes first, in case the last was torn.

    def lines(self) -> list[MeteredCall]:
        return _read(self._path) if self._path.exists() else []


def charged(lines: Iterable[MeteredCall]) -> float:
    """What counts against a budget."""
    return sum({line.call: line.cost or 0.0 for line in lines}.values())


def largest_overrun(lines: Iterable[MeteredCall]) -> float:
    """The largest cost of a call that passed what its first line set aside, or 0 if none did."""
    reserved: dict[str, float] = {}
    overruns = (
        line.cost
        for line in lines
        if line.cost and line.cost > reserved.setdefault(line.call, line.cost)
    )
    return max(overruns, default=0)


def metered(audience_store: AudienceStore) -> dict[str, list[MeteredCall]]:
    """By purpose."""
    return {path.stem: _read(path) for path in sorted(audience_store.usage.glob("*.jsonl"))}


def _read(path: Path) -> list[MeteredCall]:
    lines = []
    for written in path.read_bytes().split():
        with contextlib.suppress(ValidationError):  # If it opened a call, that was never sent.
            lines.append(MeteredCall.model_validate_json(written))
    return lines
