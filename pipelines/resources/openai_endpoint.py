"""Any OpenAI-compatible server, through the `openai` package. Retrying is the caller's job, so it is off here."""

import re
import time

import openai

from pipelines.method.llm.endpoint import LIMIT, Body, CallError, Fault
from pipelines.method.llm.provider_errors import read_error
from pipelines.reviews.connectors.quotas import retry_after

_LIMIT_NAMES = ((LIMIT, "max_tokens"), (LIMIT,), ("max_tokens",))
"""The names under which the token limit is sent, in the order in which they are tried.

Both come first, since a server that does not know a name may ignore it in silence, as Ollama does the newer one.
"""
_UNKNOWN_FIELD = re.compile(
    r"extra|unknown|unrecogni[sz]ed|unsupported|not (supported|permitted)", re.IGNORECASE
)
_NEVER_SENT = ("ConnectError", "ConnectTimeout")
"""The errors of the package's HTTP client that come before any request."""


class OpenAiEndpoint:
    def __init__(self, address: str, key: str, timeout: float) -> None:
        self._client = openai.OpenAI(base_url=address, api_key=key, timeout=timeout, max_retries=0)
        self._key, self._timeout = key, timeout
        self._naming = 0
        """The first entry of `_LIMIT_NAMES` that the server has not rejected."""

    def send(self, body: Body) -> bytes:
        naming, rest = self._naming, {name: value for name, value in body.items() if name != LIMIT}
        try:
            return self._post(rest | dict.fromkeys(_LIMIT_NAMES[naming], body[LIMIT]))
        except CallError as error:
            if not _rejects(error, _LIMIT_NAMES[naming]):
                raise
        self._naming = max(self._naming, naming + 1)
        return self.send(body)

    def _post(self, body: Body) -> bytes:
        try:
            response = self._client.chat.completions.with_raw_response.create(**body).http_response
        except openai.APIStatusError as error:
            said, wait = (
                self._without_key(error.response.content),
                retry_after(error.response.headers, time.time()),
            )
            raise read_error(error.status_code, said, wait) from None
        except openai.APIConnectionError as error:
            if type(error.__cause__).__name__ in _NEVER_SENT:
                raise CallError(f"no connection to {self._client.base_url}") from None
            late = isinstance(error, openai.APITimeoutError)
            cause = (
                f"no response within {self._timeout:g} seconds" if late else "a broken connection"
            )
            raise CallError(cause, maybe_billed=True) from None
        return (
            response.content
            if b'"choices"' in response.content
            else self._without_key(response.content)
        )

    def _without_key(self, response: bytes) -> bytes:
        """An error can quote the key. A short key is a placeholder, such as "none", which may be one of its words."""
        return response.replace(self._key.encode(), b"...") if len(self._key) > 8 else response


def _rejects(error: CallError, names: tuple[str, ...]) -> bool:
    """Whether the server objects to these names for the limit, and the next ones are worth trying."""
    if (
        error.fault is not Fault.BAD_REQUEST
        or error.maybe_billed
        or LIMIT not in names
        or LIMIT not in error.cause
    ):
        return False
    return len(names) > 1 or bool(_UNKNOWN_FIELD.search(error.cause))
