"""How many tokens a request can take, without the model's tokenizer."""

import json

from pipelines.method.llm.endpoint import LIMIT, Body

_FRAMING = 200
"""Tokens that a chat template may add."""
_GROWING_LIMITS = (500, 2_000, 8_000, 16_000)
"""Plain models need only the first limit, and some reject the others. Reasoning needs more."""


def token_limits(body: Body) -> tuple[int, ...]:
    """The limits on the reply to try, in order, for as long as it is cut off."""
    if body[LIMIT] is not None:
        return (body[LIMIT],)
    return _GROWING_LIMITS[1:] if "reasoning_effort" in body else _GROWING_LIMITS


def most_tokens(body: Body) -> tuple[int, int]:
    """Upper bounds on the input and output tokens of one call at the first token limit.

    A token is at least one byte, so the bounds are certain.
    """
    return _bytes(body) + _FRAMING, token_limits(body)[0]


def fewest_tokens(body: Body) -> tuple[int, int]:
    """Low estimates of a call's input and output tokens. English is rarely six bytes a token."""
    return _bytes(body) // 6, 1


def _bytes(body: Body) -> int:
    schema = json.dumps(body["response_format"]) if "response_format" in body else ""
    return len(schema) + sum(len(message["content"].encode()) for message in body["messages"])
