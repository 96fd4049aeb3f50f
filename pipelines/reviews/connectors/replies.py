"""Parsing a store's HTTP replies. No message quotes a reply, since it may echo credentials."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

from pipelines.errors import RefusalError

_MAX_DEPTH = 32


@dataclass(frozen=True)
class StoreReply:
    status: int
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)


def parse_json_object(content: bytes) -> dict[str, Any] | None:
    """Parse a JSON object. None if the bytes hold anything else, or are nested too deeply."""
    try:
        document = json.loads(content, parse_constant=_reject_constant)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) and _is_shallow(document) else None


def parse_successful_reply(reply: StoreReply) -> dict[str, Any]:
    """The JSON object of a reply that succeeded. Raises `RefusalError` for any other reply."""
    if 300 <= reply.status < 400:
        raise unexpected_reply(f"a redirect (HTTP {reply.status}), which Hindcast does not follow")
    if reply.status != 200:
        raise unexpected_reply(f"HTTP {reply.status}")
    document = parse_json_object(reply.body)
    if document is None:
        raise unexpected_reply("something other than the JSON expected")
    if document.get("error") or document.get("errors"):
        raise unexpected_reply("an error marked as a success")
    return document


def dig(value: Any, *keys: str) -> Any:
    """The value under nested keys, or None if a key is missing or a level is not an object."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def as_list(value: Any) -> list[Any]:
    """A list for a JSON field that may be absent, a single value or a list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def unexpected_reply(what: str) -> RefusalError:
    return RefusalError(
        f"The store replied with {what}; pull again later, and check any proxy or url in between."
    )


def _reject_constant(_: str) -> NoReturn:
    """Reject NaN and Infinity, which Python's parser accepts although JSON does not."""
    raise ValueError


def _is_shallow(document: dict[str, Any]) -> bool:
    containers: list[Any] = [document]
    for _ in range(_MAX_DEPTH):
        children: list[Any] = []
        for container in containers:
            children += container.values() if isinstance(container, dict) else container
        containers = [child for child in children if isinstance(child, dict | list)]
    return not containers
