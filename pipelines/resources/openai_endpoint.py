"""Any OpenAI-compatible server, through the `openai` package. Retrying is the caller's job, so it is off here."""

import contextlib
import datetime as dt
import email.utils
import textwrap
from collections.abc import Mapping

import httpx2
import openai

from pipelines.llm.endpoint import Body, CallError


class OpenAiEndpoint:
    def __init__(self, address: str, key: str, timeout: float) -> None:
        self._client = openai.OpenAI(base_url=address, api_key=key, timeout=timeout, max_retries=0)
        self._key, self._timeout = key, timeout

    def send(self, body: Body) -> bytes:
        try:
            return self._client.chat.completions.with_raw_response.create(**body).http_response.content
        except openai.APIStatusError as error:
            said = error.body.get("message") if isinstance(error.body, dict) else None
            detail = textwrap.shorten(str(said).replace(self._key, "…") if len(self._key) > 8 else str(said), 200)
            code = "insufficient_quota" if error.type == "insufficient_quota" else error.code
            cause = f"HTTP {error.status_code}" + f" ({detail})" * bool(said)
            gateway = error.status_code in (408, 502, 504, 524)  # The model behind it may have finished.
            raise CallError(cause, error.status_code, code, _wait(error.response.headers), gateway) from None
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise CallError(f"no connection to {self._client.base_url}") from None
            late = isinstance(error, openai.APITimeoutError)
            cause = f"no response within {self._timeout:g} seconds" if late else "a broken connection"
            raise CallError(cause, maybe_billed=True) from None


def _wait(headers: Mapping[str, str]) -> float | None:
    written = headers.get("retry-after", "")
    with contextlib.suppress(ValueError):
        return max(0, float(written))
    with contextlib.suppress(ValueError, TypeError):
        return max(0, (email.utils.parsedate_to_datetime(written) - dt.datetime.now(dt.UTC)).total_seconds())
    return None
