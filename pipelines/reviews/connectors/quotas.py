"""Rate limits: how long to wait before the next request to a store."""

import datetime as dt
import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from pipelines.reviews.connectors.replies import StoreReply

DEFAULT_PAUSE_SECONDS = 60.0
"""How long to wait when a store is at its rate limit and sends no `Retry-After`."""


@dataclass(frozen=True)
class Quota:
    """A limit of `calls` in any `seconds`. With no `calls`, only the store's headers set waits."""

    name: str
    calls: int = 0
    seconds: float = 0


class QuotaUsage:
    """The recent calls that one client has made against one quota."""

    def __init__(self, quota: Quota) -> None:
        self._quota = quota
        self._call_times: deque[float] = deque(maxlen=quota.calls)
        self._paused_until = 0.0
        self.has_retry_after = False
        """Whether the latest reply said how long to wait."""

    def seconds_to_wait(self, now: float) -> float:
        is_used_up = self._call_times and len(self._call_times) == self._quota.calls
        next_free_call = self._call_times[0] + self._quota.seconds if is_used_up else now
        return max(0, next_free_call - now, self._paused_until - now)

    def record(self, now: float, reply: StoreReply | None) -> None:
        """Count a call, and note any pause that its reply asks for."""
        pause = retry_after(reply.headers, now) if reply else None
        self.has_retry_after = pause is not None
        if pause is None:
            pause = DEFAULT_PAUSE_SECONDS if reply and _has_no_calls_left(reply) else 0
        self._call_times.append(now)
        self._paused_until = now + pause


def retry_after(headers: Mapping[str, str], now: float) -> float | None:
    """The seconds that the `Retry-After` header asks for, or None if it is absent or malformed."""
    value = headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value)
    until = _parse_http_date(value)
    if until is None:
        return None
    # A date is compared with the server's clock, which may differ from ours.
    server_now = _parse_http_date(headers.get("Date", "")) or now
    return max(0, until - server_now)


def _has_no_calls_left(reply: StoreReply) -> bool:
    """Whether Apple's `X-Rate-Limit` header reads like `user-hour-lim:3500;user-hour-rem:0;`."""
    return re.search(r"-rem:\s*0+\b", reply.headers.get("X-Rate-Limit", "")) is not None


def _parse_http_date(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or dt.UTC).timestamp()
    except (ValueError, OverflowError):
        return None
