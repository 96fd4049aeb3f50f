"""The log of spending. A call is logged before it is sent, so that a killed run loses none."""

import contextlib
import uuid
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from pipelines.store.files import Document
from pipelines.store.store import AudienceStore


class MeteredCall(Document):
    """One line of the log. A call's later line replaces its earlier one."""

    call: str
    tokens: tuple[int, int] | None
    """The input and output tokens, if they are known."""
    cost: float | None
    """The call's cost or, if its tokens are unknown, the most that it can have cost."""


class Usage(Document):
    """The totals of some calls.

    The tokens and `cost` leave out the unmetered calls, and are null if there are no others.
    """

    calls: int
    unmetered_calls: int
    """The calls that timed out, were cut off, or came back with no count of tokens."""
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    """Null also if the model has no prices."""
    cost_at_most: float | None
    """The cost with each unmetered call charged at the most that it can have cost."""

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
    """The log for one purpose: a run, however often it is resumed, or one question."""

    def __init__(self, audience_store: AudienceStore, purpose: str) -> None:
        self._path = audience_store.usage / f"{purpose}.jsonl"
        self.fresh: list[MeteredCall] = []
        """The lines that this object has written, as opposed to those of earlier attempts."""

    def open(self, most: float | None) -> str:
        """Log a call that is about to be sent, at the most that it can cost, and return its id."""
        call = uuid.uuid4().hex[:16]
        self.close(call, None, most)
        return call

    def close(self, call: str, tokens: tuple[int, int] | None, cost: float | None) -> None:
        """Log what a call used."""
        line = MeteredCall(call=call, tokens=tokens, cost=cost)
        self.fresh.append(line)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab", buffering=0) as file:
            # The line break comes first, in case the previous line was only partly written.
            file.write(b"\n" + line.model_dump_json().encode())

    def lines(self) -> list[MeteredCall]:
        return _read(self._path) if self._path.exists() else []


def charged(lines: Iterable[MeteredCall]) -> float:
    """The total that counts against a budget: the cost in the last line of each call."""
    return sum({line.call: line.cost or 0.0 for line in lines}.values())


def largest_overrun(lines: Iterable[MeteredCall]) -> float:
    """The highest cost of any call that exceeded what its first line reserved, or else 0."""
    reserved: dict[str, float] = {}
    largest: float = 0
    for line in lines:
        if not line.cost:
            continue
        reserved.setdefault(line.call, line.cost)
        if line.cost > reserved[line.call]:
            largest = max(largest, line.cost)
    return largest


def metered(audience_store: AudienceStore) -> dict[str, list[MeteredCall]]:
    """The lines of all an audience's logs, by purpose."""
    return {path.stem: _read(path) for path in sorted(audience_store.usage.glob("*.jsonl"))}


def _read(path: Path) -> list[MeteredCall]:
    lines = []
    for written in path.read_bytes().split():
        # A partly written line is safe to skip: if it opened a call, that call was never sent.
        with contextlib.suppress(ValidationError):
            lines.append(MeteredCall.model_validate_json(written))
    return lines
