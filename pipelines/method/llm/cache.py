"""Every reply that has been paid for. A prompt is not kept, only its hash."""

import json
from dataclasses import dataclass
from pathlib import Path

from pipelines.errors import DamageError
from pipelines.method.llm.endpoint import LIMIT, Body
from pipelines.method.llm.reply import Reply
from pipelines.store.files import digest, read_document, write_document

_FORMER_DEFAULT_LIMIT = 500


def older_limits(body: Body) -> list[int]:
    """The token limits to look for in older keys: the body's own, and the former default."""
    return [_FORMER_DEFAULT_LIMIT] if body[LIMIT] is None else [body[LIMIT], _FORMER_DEFAULT_LIMIT]


@dataclass(frozen=True)
class Cache:
    folder: Path
    address: str

    def key(self, body: Body, repeat: int, ask: int, limit: int | None = None) -> str:
        """`ask` counts the invalid replies before this one.

        The body's token limit is left out, since a complete reply does not depend on it. Older keys have a `limit`.
        """
        return digest(
            self.address, json.dumps(body | {LIMIT: limit}, sort_keys=True), f"{repeat} {ask}"
        )

    def get(self, key: str) -> Reply | None:
        if not (path := self._path(key)).exists():
            return None
        try:
            return read_document(path, Reply)
        except DamageError:
            raise DamageError(
                f"The stored reply {path} is damaged; restore it, or delete it to ask again."
            ) from None

    def put(self, key: str, reply: Reply) -> None:
        write_document(self._path(key), reply)

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"
