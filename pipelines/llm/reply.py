"""The part of a chat completion that is kept. Servers differ, so nothing else in it is relied on."""

import json
import re
from collections.abc import Callable, Mapping
from typing import TypeVar

from pipelines.llm.endpoint import CallError
from pipelines.store.files import Document

T = TypeVar("T")
Candidates = list[tuple[str, float]]


class Reply(Document):
    content: str | None = None
    refused: bool = False
    """By the model, or by the provider's filter."""
    truncated: bool = False
    logprobs: list[Candidates] | None = None
    """At each position, the likeliest tokens with their log-probabilities."""
    tokens: tuple[int, int] | None = None
    """In and out, where the server said."""


class InvalidReplyError(Exception):
    """The model said something that is neither an answer nor an abstention. The message completes "The reply …"."""


def read_reply(response: bytes) -> Reply:
    try:
        completion = json.loads(response)
        choice = completion["choices"][0]
        message, finish = choice["message"], choice.get("finish_reason")
        if finish == "error":
            raise LookupError
        content, positions = message.get("content"), (choice.get("logprobs") or {}).get("content")
        return Reply(
            content=content.encode(errors="replace").decode() if content is not None else None,
            refused=bool(message.get("refusal")) or finish == "content_filter",
            truncated=finish == "length",
            logprobs=[_candidates(each.get("top_logprobs") or []) for each in positions] if positions else None,
            tokens=_tokens(completion.get("usage")),
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise CallError("a response that is not a chat completion", maybe_billed=True) from None


def _candidates(top: list[dict[str, object]]) -> Candidates:
    """An impossible token comes as null or as minus infinity."""
    pairs = ((str(each["token"]).encode(errors="replace").decode(), each["logprob"]) for each in top)
    return [(token, min(logprob, 0)) for token, logprob in pairs if isinstance(logprob, int | float) and logprob > -1e4]


def _tokens(usage: object) -> tuple[int, int] | None:
    """No prompt has zero tokens, so a server that says so has not counted."""
    match usage:
        case {"prompt_tokens": int(sent), "completion_tokens": int(received)} if sent > 0 and received >= 0:
            return sent, received
    return None


def one_word(words: Mapping[str, T]) -> Callable[[str], T]:
    """The word must stand alone or open the reply with a stop after it: "relevant? No" is no judgement."""

    def read(text: str) -> T:
        found = re.match(r"""[\s*"'`]*(\w+)(?: relevant)?[*"'`]*(?:\s*$|[.:,\n])""", text.lower())
        if not found or found[1] not in words:
            raise InvalidReplyError("was not one of the words asked for")
        return words[found[1]]

    return read
