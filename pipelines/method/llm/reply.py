"""The part of a chat completion that is kept. Servers differ, so nothing else in it is relied on."""

import json
import re
from collections.abc import Callable, Mapping
from typing import TypeVar

from pipelines.method.llm.provider_errors import read_error
from pipelines.store.files import Document

T = TypeVar("T")
Candidates = list[tuple[str, float]]

_THOUGHTS = re.compile(r"(?s)^\s*<(think|thought)>.*?(</\1>|\Z)")


class Reply(Document):
    content: str | None = None
    refused: bool = False
    """By the model, or by the provider's filter."""
    filtered: bool = False
    """Whether it was the filter that refused."""
    truncated: bool = False
    logprobs: list[Candidates] | None = None
    """At each position, the likeliest tokens with their log-probabilities."""
    tokens: tuple[int, int] | None = None
    """In and out, where the server said."""

    @property
    def text(self) -> str:
        """The content without the reasoning that some servers put before it."""
        return _THOUGHTS.sub("", self.content or "")


class InvalidReplyError(Exception):
    """The model said something that is neither an answer nor an abstention. The message completes "The reply …"."""


class CutOffError(InvalidReplyError):
    def __init__(self) -> None:
        super().__init__("was cut off at llm.max_tokens")


def read_reply(response: bytes) -> Reply:
    try:
        completion = json.loads(response)
        choice = completion["choices"][0]
        finish = choice.get("finish_reason") or ""
        if finish == "error":
            raise LookupError
        filtered = finish.startswith(
            "content_filter"
        )  # Gemini adds the reason, and leaves out the message.
        ended_early = filtered or finish in ("length", "refusal")
        message = (choice.get("message") or {}) if ended_early else choice["message"]
        positions = (choice.get("logprobs") or {}).get("content")
        return Reply(
            content=_content(message.get("content")),
            refused=filtered or finish == "refusal" or bool(message.get("refusal")),
            filtered=filtered,
            truncated=finish == "length",
            logprobs=[_candidates(each.get("top_logprobs") or []) for each in positions]
            if positions
            else None,
            tokens=_tokens(completion.get("usage")),
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise read_error(200, response) from None


def _content(content: str | list[dict[str, str]] | None) -> str | None:
    """Some reasoning models send a list of parts, of which only the text is the answer."""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    return None if content is None else content.encode(errors="replace").decode()


def _candidates(top: list[dict[str, object]]) -> Candidates:
    """An impossible token comes as null or as minus infinity."""
    pairs = (
        (str(each["token"]).encode(errors="replace").decode(), each["logprob"]) for each in top
    )
    return [
        (token, min(logprob, 0))
        for token, logprob in pairs
        if isinstance(logprob, int | float) and logprob > -1e4
    ]


def _tokens(usage: object) -> tuple[int, int] | None:
    """The tokens that are billed, in and out. No prompt has zero tokens, so a server that says so has not counted.

    OpenAI counts reasoning within `completion_tokens`, xAI beside it, and Gemini only within `total_tokens`.
    """
    sent, completed, total = (
        _count(usage, f"{name}_tokens") for name in ("prompt", "completion", "total")
    )
    if not (sent and isinstance(usage, dict)) or (completed is None and (total or 0) < sent):
        return None
    received = completed or 0
    reasoning = _count(usage.get("completion_tokens_details"), "reasoning_tokens") or _count(
        usage, "reasoning_tokens"
    )
    if reasoning and reasoning > received:
        received += reasoning
    return sent, max(received, (total or 0) - sent)


def _count(counts: object, name: str) -> int | None:
    count = counts.get(name) if isinstance(counts, dict) else None
    return count if isinstance(count, int) and count >= 0 else None


def one_word(words: Mapping[str, T]) -> Callable[[str], T]:
    """The word must stand alone or open the reply with a stop after it: "relevant? No" is no judgement."""

    def read(text: str) -> T:
        found = re.match(r"""[\s*"'`]*(\w+)(?: relevant)?[*"'`]*(?:\s*$|[.:,\n])""", text.lower())
        if not found or found[1] not in words:
            raise InvalidReplyError("was not one of the words asked for")
        return words[found[1]]

    return read
