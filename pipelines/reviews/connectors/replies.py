"""A store's reply. A server can echo credentials, so no message ever quotes one."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

from pipelines.errors import RefusalError

DEEPEST = 32


@dataclass(frozen=True)
class StoreReply:
    status: int
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)


def json_object(content: bytes) -> dict[str, Any] | None:
    """The object that the bytes spell, unless they spell anything else or nest too deeply to handle."""
    try:
        document = json.loads(content, parse_constant=_not_json)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) and _is_shallow(document) else None


def successful_object(reply: StoreReply) -> dict[str, Any]:
    """The JSON object of a reply that succeeded. Any other reply is refused."""
    if 300 <= reply.status < 400:
        raise unexpected(f"a redirect (HTTP {reply.status}), which Hindcast does not follow")
    if reply.status != 200:
        raise unexpected(f"HTTP {reply.status}")
    if (document := json_object(reply.body)) is None:
        raise unexpected("something other than the JSON expected")
    if document.get("error") or document.get("errors"):
        raise unexpected("an error marked as a success")
    return document


def dig(value: Any, *keys: str) -> Any:
    """The value under nested keys, or None where the shape differs."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def listed(value: Any) -> list[Any]:
    """A value that may be absent, alone or in a list, as a list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def unexpected(what: str) -> RefusalError:
    return RefusalError(
        f"The store replied with {what}; pull again later, and check any proxy or url in between."
    )


def _not_json(_: str) -> NoReturn:
    raise ValueError


def _is_shallow(document: dict[str, Any]) -> bool:
    level: list[Any] = [document]
    for _ in range(DEEPEST):
        children = (
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
        )
        level = [child for child in children if isinstance(child, dict | list)]
    return not level
