"""Parsing a chat completion. Servers differ, so only a few of its fields are relied on."""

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
    """Whether the model or the provider's filter refused."""
    filtered: bool = False
    """Whether it was the filter that refused."""
    truncated: bool = False
    logprobs: list[Candidates] | None = None
    """At each position, the likeliest tokens with their log-probabilities."""
    tokens: tuple[int, int] | None = None
    """The input and output tokens, if the server counted them."""

    @property
    def text(self) -> str:
        """The content without the reasoning that some servers put before it."""
        return _THOUGHTS.sub("", self.content or "")


class InvalidReplyError(Exception):
    """The reply is neither an answer nor an abstention. The message completes "The reply …"."""


class CutOffError(InvalidReplyError):
    def __init__(self) -> None:
        super().__init__("was cut off at llm.max_tokens")


def read_reply(response: bytes) -> Reply:
    """Parse the body of a response. Raises `CallError` if it is not a chat completion."""
    try:
        completion = json.loads(response)
        choice = completion["choices"][0]
        finish = choice.get("finish_reason") or ""
        if finish == "error":
            raise LookupError
        # Gemini adds the filter's reason to this value, and leaves out the message.
        filtered = finish.startswith("content_filter")
        ended_early = filtered or finish in ("length", "refusal")
        message = (choice.get("message") or {}) if ended_early else choice["message"]
        positions = (choice.get("logprobs") or {}).get("content") or []
        logprobs = [_candidates(position.get("top_logprobs") or []) for position in positions]
        return Reply(
            content=_content(message.get("content")),
            refused=filtered or finish == "refusal" or bool(message.get("refusal")),
            filtered=filtered,
            truncated=finish == "length",
            logprobs=logprobs or None,
            tokens=_tokens(completion.get("usage")),
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise read_error(200, response) from None


def _content(content: str | list[dict[str, str]] | None) -> str | None:
    """The message's text. Some reasoning models send a list of parts, not all of them text."""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    return None if content is None else content.encode(errors="replace").decode()


def _candidates(top: list[dict[str, object]]) -> Candidates:
    """The possible tokens at one position. An impossible token comes as null or minus infinity."""
    pairs = (
        (str(each["token"]).encode(errors="replace").decode(), each["logprob"]) for each in top
    )
    return [
        (token, min(logprob, 0))
        for token, logprob in pairs
        if isinstance(logprob, int | float) and logprob > -1e4
    ]


def _tokens(usage: object) -> tuple[int, int] | None:
    """The input and output tokens that are billed, or None if the server did not count them.

    OpenAI counts reasoning within `completion_tokens`, xAI beside it, and Gemini only within
    `total_tokens`.
    """
    sent = _count(usage, "prompt_tokens")
    completed = _count(usage, "completion_tokens")
    total = _count(usage, "total_tokens") or 0
    # No prompt has zero tokens, so a server that says so has not counted.
    if not sent or not isinstance(usage, dict):
        return None
    if completed is None and total < sent:
        return None
    received = completed or 0
    details = usage.get("completion_tokens_details")
    reasoning = _count(details, "reasoning_tokens") or _count(usage, "reasoning_tokens")
    if reasoning and reasoning > received:
        received += reasoning
    return sent, max(received, total - sent)


def _count(counts: object, name: str) -> int | None:
    count = counts.get(name) if isinstance(counts, dict) else None
    return count if isinstance(count, int) and count >= 0 else None


def one_word(words: Mapping[str, T]) -> Callable[[str], T]:
    """Make a parser for a reply that is one of these words, which returns the word's value.

    The word must stand alone, or open the reply with a stop after it. "relevant? No" is invalid.
    """

    def read(text: str) -> T:
        found = re.match(r"""[\s*"'`]*(\w+)(?: relevant)?[*"'`]*(?:\s*$|[.:,\n])""", text.lower())
        if not found or found[1] not in words:
            raise InvalidReplyError("was not one of the words asked for")
        return words[found[1]]

    return read
