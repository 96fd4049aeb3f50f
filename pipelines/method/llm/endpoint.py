"""What is needed of a chat-completions server, and the ways in which a call to it fails."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Protocol

Body = dict[str, Any]
"""A chat-completions request."""

LIMIT = "max_completion_tokens"
"""The field that limits a reply's tokens. If it is None, the limit grows to fit the reply."""


class Endpoint(Protocol):
    def send(self, body: Body) -> bytes:
        """Send the request once, and return the response's body. Raises `CallError` on failure."""


class Fault(Enum):
    TEMPORARY = auto()
    RATE_LIMIT = auto()
    DAILY_QUOTA = auto()
    NO_CREDIT = auto()
    FILTERED = auto()
    """The provider's content filter blocked this prompt or its reply."""
    CUT_OFF = auto()
    """The reply reached the token limit, which some providers report as an error."""
    WRONG_KEY = auto()
    FORBIDDEN = auto()
    NOT_FOUND = auto()
    BAD_REQUEST = auto()


@dataclass
class CallError(Exception):
    cause: str
    fault: Fault = Fault.TEMPORARY
    retry_after: float | None = None
    """The seconds that the server asks for."""
    maybe_billed: bool = False
    """The server may have done the work, as after a timeout."""
