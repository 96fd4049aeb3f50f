"""When a store may next be asked."""

import datetime as dt
import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from pipelines.reviews.connectors.replies import StoreReply

BREATHER = 60.0
"""Seconds to leave a store that is at its limit and does not say for how long."""


@dataclass(frozen=True)
class Quota:
    """A limit that calls share. Without `calls`, only the store's own headers enforce it."""

    name: str
    calls: int = 0
    seconds: float = 0


class QuotaUsage:
    """What one client has spent of one quota."""

    def __init__(self, quota: Quota) -> None:
        self._quota = quota
        self._calls: deque[float] = deque(maxlen=quota.calls)
        self._held_until = 0.0
        self.has_retry_after = False
        """Whether the latest reply said how long to wait."""

    def wait(self, now: float) -> float:
        is_spent = self._calls and len(self._calls) == self._quota.calls
        frees_at = self._calls[0] + self._quota.seconds if is_spent else now
        return max(0, frees_at - now, self._held_until - now)

    def record(self, now: float, reply: StoreReply | None) -> None:
        """Count a call, and note any pause that its reply asks for."""
        asked = retry_after(reply.headers, now) if reply else None
        unasked = BREATHER if reply and _is_last_call(reply) else 0
        self._calls.append(now)
        self._held_until = now + (unasked if asked is None else asked)
        self.has_retry_after = asked is not None


def retry_after(headers: Mapping[str, str], now: float) -> float | None:
    """The seconds that `Retry-After` asks for. A date is read against the server's clock, which may not be ours."""
    value = headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value)
    until = _http_date(value)
    return None if until is None else max(0, until - (_http_date(headers.get("Date", "")) or now))


def _is_last_call(reply: StoreReply) -> bool:
    """Whether Apple's `X-Rate-Limit`, such as `user-hour-lim:3500;user-hour-rem:0;`, leaves no calls."""
    return re.search(r"-rem:\s*0+\b", reply.headers.get("X-Rate-Limit", "")) is not None


def _http_date(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or dt.UTC).timestamp()
    except (ValueError, OverflowError):
        return None
