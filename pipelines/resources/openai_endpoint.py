"""Sending one request to an OpenAI-compatible server. Retrying is left to the caller."""

import re
import time

import openai

from pipelines.method.llm.endpoint import LIMIT, Body, CallError, Fault
from pipelines.method.llm.provider_errors import read_error
from pipelines.reviews.connectors.quotas import retry_after

_LIMIT_NAMES = ((LIMIT, "max_tokens"), (LIMIT,), ("max_tokens",))
"""The names under which the token limit is sent, in the order in which they are tried.

Both are sent at first, since a server may silently ignore a name, as Ollama does the newer one.
"""
_UNKNOWN_FIELD = re.compile(
    r"extra|unknown|unrecogni[sz]ed|unsupported|not (supported|permitted)", re.IGNORECASE
)
_NEVER_SENT = ("ConnectError", "ConnectTimeout")
"""The HTTP client's errors which show that no request was sent, so that none was billed."""


class OpenAiEndpoint:
    def __init__(self, address: str, key: str, timeout: float) -> None:
        self._client = openai.OpenAI(base_url=address, api_key=key, timeout=timeout, max_retries=0)
        self._key, self._timeout = key, timeout
        self._naming = 0
        """The first entry of `_LIMIT_NAMES` that the server has not rejected."""

    def send(self, body: Body) -> bytes:
        naming = self._naming
        rest = {name: value for name, value in body.items() if name != LIMIT}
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
            content = self._without_key(error.response.content)
            wait = retry_after(error.response.headers, time.time())
            raise read_error(error.status_code, content, wait) from None
        except openai.APIConnectionError as error:
            if type(error.__cause__).__name__ in _NEVER_SENT:
                raise CallError(f"no connection to {self._client.base_url}") from None
            cause = "a broken connection"
            if isinstance(error, openai.APITimeoutError):
                cause = f"no response within {self._timeout:g} seconds"
            raise CallError(cause, maybe_billed=True) from None
        is_completion = b'"choices"' in response.content
        return response.content if is_completion else self._without_key(response.content)

    def _without_key(self, response: bytes) -> bytes:
        """Mask the API key, which an error can quote."""
        is_placeholder = len(self._key) <= 8  # Such as "none", which may be a word of the error.
        return response if is_placeholder else response.replace(self._key.encode(), b"...")


def _rejects(error: CallError, names: tuple[str, ...]) -> bool:
    """Whether the server rejected these names for the limit, so that the next are worth trying."""
    if error.fault is not Fault.BAD_REQUEST or error.maybe_billed:
        return False
    if LIMIT not in names or LIMIT not in error.cause:
        return False
    return len(names) > 1 or bool(_UNKNOWN_FIELD.search(error.cause))
