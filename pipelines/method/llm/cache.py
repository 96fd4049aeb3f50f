"""The cache of every reply that has been paid for. It stores a prompt's hash, not the prompt."""

import json
from dataclasses import dataclass
from pathlib import Path

from pipelines.errors import DamageError
from pipelines.method.llm.endpoint import LIMIT, Body
from pipelines.method.llm.reply import Reply
from pipelines.store.files import digest, read_document, write_document

_FORMER_DEFAULT_LIMIT = 500


def older_limits(body: Body) -> list[int]:
    """The token limits that an earlier release may have put in this request's cache keys."""
    return [_FORMER_DEFAULT_LIMIT] if body[LIMIT] is None else [body[LIMIT], _FORMER_DEFAULT_LIMIT]


@dataclass(frozen=True)
class Cache:
    folder: Path
    address: str

    def key(self, body: Body, repeat: int, ask: int, limit: int | None = None) -> str:
        """The cache key of a request. `ask` is the number of invalid replies before this one.

        The body's token limit is left out, since a complete reply does not depend on it. Pass
        `limit` to get the key that an earlier release used, which included it.
        """
        return digest(
            self.address, json.dumps(body | {LIMIT: limit}, sort_keys=True), f"{repeat} {ask}"
        )

    def get(self, key: str) -> Reply | None:
        path = self._path(key)
        if not path.exists():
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
