"""Deciding when a pull has fetched enough pages, and noticing pages that repeat."""

import datetime as dt
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from pipelines.reviews.connectors.replies import unexpected_reply

_MAX_PAGES_WITHOUT_NEW_REVIEWS = 5


class PageTracker:
    """The reviews and cursors that one pull has seen so far."""

    def __init__(self) -> None:
        self._time_by_id: dict[str, dt.datetime | None] = {}
        self._cursors: set[str] = set()
        self._last_time: dt.datetime | None = None
        self._is_newest_first = True
        self.pages_without_new_reviews = 0
        """How many pages in a row have brought no new review."""

    def add_page(self, page: Iterable[tuple[Any, dt.datetime | None]]) -> None:
        """Record the id and time of each review on a page."""
        reviews = list(page)
        if not all(isinstance(review_id, str) for review_id, _ in reviews):
            raise unexpected_reply("reviews that have no ids")
        # A review that arrives during a pull pushes others on to the next page. Those repeats are
        # skipped, so that they do not look out of order.
        new = {review_id: time for review_id, time in reviews if review_id not in self._time_by_id}
        times = [time for time in (self._last_time, *new.values()) if time]
        if any(previous < time for previous, time in pairwise(times)):
            self._is_newest_first = False
        if times:
            self._last_time = times[-1]
        self._time_by_id |= new
        self.pages_without_new_reviews = 0 if new else self.pages_without_new_reviews + 1

    def add_cursor(self, cursor: str) -> None:
        """Record the cursor of the next page. Raises if the pages are going round in a loop."""
        is_stuck = self.pages_without_new_reviews >= _MAX_PAGES_WITHOUT_NEW_REVIEWS
        if cursor in self._cursors or is_stuck:
            raise unexpected_reply("pages that go round in a loop")
        self._cursors.add(cursor)

    def has_passed(self, since: dt.datetime | None) -> bool:
        """Whether all remaining reviews are older than `since`. False if any came out of order."""
        if since is None or self._last_time is None:
            return False
        return self._is_newest_first and self._last_time < since

    @property
    def oldest(self) -> dt.datetime | None:
        return min((time for time in self._time_by_id.values() if time), default=None)


def parse_iso_time(text: Any) -> dt.datetime | None:
    """An ISO 8601 time with an offset, converted to UTC. None for any other value."""
    try:
        time = dt.datetime.fromisoformat(text)
        return time.astimezone(dt.UTC) if time.tzinfo else None
    except (TypeError, ValueError, OverflowError):
        return None
