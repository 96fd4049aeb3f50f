"""Classifying a provider's error response.

The status is not enough: a 403 can be a content filter or a forbidden model.
"""

import contextlib
import html
import json
import re
from collections.abc import Iterator

from pipelines.method.llm.endpoint import CallError, Fault

_FILTER_CODES = {"content_filter", "content_policy_violation", "invalid_prompt", "refusal"}
_FILTER_WORDS = re.compile(
    r"input was flagged|prompt injection patterns|blocked by content filtering", re.IGNORECASE
)
_CREDIT_CODES = {"insufficient_quota", "credit_balance_exhausted", "billing_error"}
_CREDIT_WORDS = re.compile(
    r"credit balance is too low|credits are depleted|specified .*usage limits"
    r"|spending cap|key limit exceeded",
    re.IGNORECASE,
)
_CUT_OFF_WORDS = re.compile(
    r"model output limit was reached|^max completion tokens reached", re.IGNORECASE
)
"""OpenAI's message, and Groq's `failed_generation`."""
_KEY_WORDS = re.compile(
    r"api key not valid|valid api key|incorrect api key|api key expired", re.IGNORECASE
)
_BY_STATUS = {
    401: Fault.WRONG_KEY,
    402: Fault.NO_CREDIT,
    403: Fault.FORBIDDEN,
    404: Fault.NOT_FOUND,
}
_GATEWAY_STATUSES = (408, 502, 504, 524)
"""With these statuses, the model behind a gateway may have finished, and may be billed."""
_MESSAGE_FIELDS = ("", "error", "message", "detail", "title", "raw", "loc", "msg")
"""The fields that go into the message. Other fields can quote the prompt."""
_LONGEST_MESSAGE = 300
_DEEPEST = 12

Fields = list[tuple[str, object]]
"""Each plain value in an error's body, at any depth, with the name of its field."""


def read_error(status: int, response: bytes, retry_after: float | None = None) -> CallError:
    """Read the error in a response of any shape.

    If the status says success, the code in the body is used as the status.
    """
    fields = list(_fields("", response.decode(errors="replace"), _DEEPEST))
    message = _message(fields)
    cause = f"HTTP {status}" if status >= 300 else "a response that is not a chat completion"
    if len(message) > _LONGEST_MESSAGE:
        cause += f" ({message[:_LONGEST_MESSAGE]}…)"
    elif message:
        cause += f" ({message})"
    maybe_billed = status < 300 or status in _GATEWAY_STATUSES
    if status < 300:
        codes = [code for code in _values(fields, "code") if re.fullmatch(r"[45]\d\d", code)]
        status = int(codes[0]) if codes else 500
    for delay in _values(fields, "retryDelay"):  # Google's RetryInfo.
        if re.fullmatch(r"\d+(\.\d+)?s", delay):
            retry_after = max(retry_after or 0, float(delay[:-1]))
    fault = _fault(status, fields, message, retry_after)
    return CallError(cause, fault, retry_after, maybe_billed or fault is Fault.CUT_OFF)


def _fault(status: int, fields: Fields, message: str, retry_after: float | None) -> Fault:
    codes = set(_values(fields, "code", "type", "error_type"))
    if codes & _CREDIT_CODES or _CREDIT_WORDS.search(message):
        return Fault.NO_CREDIT
    if status == 429:
        return Fault.DAILY_QUOTA if _is_daily(fields, message) else Fault.RATE_LIMIT
    if status == 402 and retry_after is not None:
        # OpenRouter is holding the credit for calls in flight.
        return Fault.RATE_LIMIT
    if status in (408, 409) or status >= 500:
        return Fault.TEMPORARY
    texts = [message, *_values(fields, "failed_generation")]
    if any(_CUT_OFF_WORDS.search(text) for text in texts):
        return Fault.CUT_OFF
    flagged = (
        codes & _FILTER_CODES or _values(fields, "flagged_input") or _FILTER_WORDS.search(message)
    )
    if status in (400, 403) and flagged:
        return Fault.FILTERED
    if _KEY_WORDS.search(message):  # Gemini's status for a wrong key is 400.
        return Fault.WRONG_KEY
    return _BY_STATUS.get(status, Fault.BAD_REQUEST)


def _is_daily(fields: Fields, message: str) -> bool:
    """Whether a 429 is for a daily quota, as opposed to a rate limit."""
    # Gemini words both alike and asks for a short wait with either, so only their ids differ.
    quotas = _values(fields, "quotaId")
    if quotas:
        return any("PerDay" in quota or "Daily" in quota for quota in quotas)
    period = re.search(r"per[-_ ](day|min)", message)
    return period is not None and period[1] == "day"


def _fields(name: str, value: object, depth: int) -> Iterator[tuple[str, object]]:
    """Flatten a JSON value into its plain values, each with the name of its field."""
    # A gateway passes on its provider's error as JSON inside a string, so parse such strings too.
    if isinstance(value, str) and name in _MESSAGE_FIELDS:
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value)
    if not isinstance(value, dict | list):
        yield name, value
    elif depth:
        children = value.items() if isinstance(value, dict) else ((name, each) for each in value)
        for child_name, child in children:
            yield from _fields(child_name, child, depth - 1)


def _values(fields: Fields, *names: str) -> list[str]:
    return [str(value) for name, value in fields if name in names and value is not None]


def _message(fields: Fields) -> str:
    """The error's message as one line, without markup or control characters."""
    text = ": ".join(dict.fromkeys(filter(None, _values(fields, *_MESSAGE_FIELDS))))
    if text.lstrip().startswith("<"):
        title = re.search(r"(?i)<title>([^<]*)", text)
        text = html.unescape(title[1] if title else re.sub(r"<[^<>]*>", " ", text))
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
