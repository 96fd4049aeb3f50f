"""How many tokens a request can take, without the model's tokenizer."""

import json

from pipelines.llm.endpoint import Body

_FRAMING = 200
"""Tokens that a chat template may add."""


def most_tokens(body: Body) -> tuple[int, int]:
    """In and out. A token is at least a byte, so this is a bound and not a guess."""
    return _bytes(body) + _FRAMING, body["max_completion_tokens"]


def fewest_tokens(body: Body) -> tuple[int, int]:
    """English runs at about four bytes a token, and hardly ever at six."""
    return _bytes(body) // 6, 1


def _bytes(body: Body) -> int:
    schema = json.dumps(body["response_format"]) if "response_format" in body else ""
    return len(schema) + sum(len(message["content"].encode()) for message in body["messages"])
