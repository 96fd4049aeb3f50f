"""What is needed of a chat-completions server, and the ways in which a call to it fails."""

from dataclasses import dataclass
from typing import Any, Protocol

Body = dict[str, Any]


class Endpoint(Protocol):
    def send(self, body: Body) -> bytes:
        """One attempt: the body of a successful response, or else `CallError`."""


@dataclass
class CallError(Exception):
    cause: str
    status: int | None = None
    code: str | None = None
    retry_after: float | None = None
    maybe_billed: bool = False
    """The server may have done the work, as after a timeout."""

    @property
    def passing(self) -> bool:
        return self.code != "insufficient_quota" and (self.status in (None, 408, 409, 429) or (self.status or 0) >= 500)
