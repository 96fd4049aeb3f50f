"""Knowing when to stop turning pages."""

import datetime as dt
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from pipelines.reviews.connectors.replies import unexpected

_MOST_IDLE_PAGES = 5


class Trail:
    """The reviews and cursors that one pull has met."""

    def __init__(self) -> None:
        self._times: dict[str, dt.datetime | None] = {}
        self._cursors: set[str] = set()
        self._last: list[dt.datetime] = []
        self._is_newest_first = True
        self.idle_pages = 0
        """How many pages in a row have brought no new review."""

    def add(self, page: Iterable[tuple[Any, dt.datetime | None]]) -> None:
        """Take in one page's ids and times."""
        reviews = list(page)
        if not all(isinstance(review_id, str) for review_id, _ in reviews):
            raise unexpected("reviews that have no ids")
        # A review that arrives during a pull pushes others on to the next page, where they are not out of order.
        new = {review_id: time for review_id, time in reviews if review_id not in self._times}
        times = self._last + [time for time in new.values() if time]
        self._is_newest_first &= all(newer >= older for newer, older in pairwise(times))
        self._last = times[-1:]
        self._times |= new
        self.idle_pages = 0 if new else self.idle_pages + 1

    def follow(self, cursor: str) -> None:
        if cursor in self._cursors or self.idle_pages >= _MOST_IDLE_PAGES:
            raise unexpected("pages that go round in a loop")
        self._cursors.add(cursor)

    def has_passed(self, since: dt.datetime | None) -> bool:
        """Whether all that is left is older than `since`, which only a store that kept its order can show."""
        return (
            since is not None and self._is_newest_first and any(time < since for time in self._last)
        )

    @property
    def oldest(self) -> dt.datetime | None:
        return min((time for time in self._times.values() if time), default=None)


def iso_time(text: Any) -> dt.datetime | None:
    """A time with an offset, in UTC. Anything else cannot be placed against `since`."""
    try:
        time = dt.datetime.fromisoformat(text)
        return time.astimezone(dt.UTC) if time.tzinfo else None
    except (TypeError, ValueError, OverflowError):
        return None
