"""The connector for Apple's public feed, which gives any app's newest 500 reviews in a country."""

import datetime as dt
import re
from collections.abc import Mapping
from typing import Any

from pipelines.config.sources import Source
from pipelines.errors import RefusalError
from pipelines.reviews.connectors.addresses import base_url
from pipelines.reviews.connectors.client import Client, StoreEndpoint
from pipelines.reviews.connectors.fetched import Fetched
from pipelines.reviews.connectors.paging import PageTracker, parse_iso_time
from pipelines.reviews.connectors.quotas import Quota
from pipelines.reviews.connectors.replies import as_list, dig, unexpected_reply

_DEFAULT_URL = "https://itunes.apple.com"
_MAX_PAGES = 10
_PAGE_SIZE = 50
_ADVICE = "pull from app-store-connect or ingest an export"
_NO_SUCH_FEED = "Apple has no feed for this app and country; check app, country and any url."
_ENDPOINT = StoreEndpoint(
    Quota("apple-feed"),
    explain_error=lambda reply: _NO_SUCH_FEED if reply.status in (400, 401, 404) else None,
    # The feed takes no key, so its 403 can only mean that it was called too often.
    is_rate_limit=lambda reply: reply.status == 403,
)


def fetch(
    source: Source, since: dt.datetime | None, client: Client, environ: Mapping[str, str]
) -> Fetched:
    """Fetch pages of the feed, newest first, until they are older than `since`."""
    base = base_url(source.url, _DEFAULT_URL, for_credentials=False)
    feed_url = f"{base}/{source.country}/rss/customerreviews"
    pages: list[dict[str, Any]] = []
    tracker = PageTracker()
    last_page = 0  # Unknown until the feed links to it.
    for number in range(1, _MAX_PAGES + 1):
        url = f"{feed_url}/page={number}/id={source.app}/sortby=mostrecent/json"
        # The feed sometimes serves a page empty, and full a moment later.
        page = client.get_json_until(url, _ENDPOINT, accepts=_reviews_on)
        if page is None:
            return Fetched(pages, [_explain_empty_page(number, last_page)])
        pages.append(page)
        reviews = _reviews_on(page)
        last_page = _last_page_number(page) or last_page
        tracker.add_page(
            (dig(review, "id", "label"), parse_iso_time(dig(review, "updated", "label")))
            for review in reviews
        )
        is_end = number >= last_page if last_page else len(reviews) < _PAGE_SIZE
        if tracker.pages_without_new_reviews and not is_end:
            raise unexpected_reply("pages that go round in a loop")
        if is_end or tracker.has_passed(since):
            break
    is_capped = len(pages) == _MAX_PAGES
    return Fetched(pages, _notes_on_missing_reviews(since, tracker.oldest, is_capped=is_capped))


def _reviews_on(page: dict[str, Any]) -> list[Any]:
    if not isinstance(page.get("feed"), dict):
        raise unexpected_reply("JSON that is not a page of reviews")
    # The entry with a name describes the app itself.
    return [entry for entry in as_list(page["feed"].get("entry")) if dig(entry, "im:name") is None]


def _last_page_number(page: dict[str, Any]) -> int | None:
    for link in as_list(page["feed"].get("link")):
        number = re.search(r"/page=([0-9]{1,4})/", str(dig(link, "attributes", "href")))
        if number and dig(link, "attributes", "rel") == "last":
            return int(number[1])
    return None


def _explain_empty_page(number: int, last_page: int) -> str:
    """A note about a page that stayed empty. Raises if the feed said that the page exists."""
    if number <= last_page:
        raise RefusalError(
            f"Apple's feed kept serving page {number} of {last_page} empty; pull again later."
        )
    if number == 1:
        return (
            "Apple's feed was empty, which means no reviews, a wrong app or country, or a passing "
            "fault; check app and country, and pull again later."
        )
    return (
        f"Apple's feed was empty from page {number}, so older reviews may be missing; "
        f"to be sure, {_ADVICE}."
    )


def _notes_on_missing_reviews(
    since: dt.datetime | None, oldest: dt.datetime | None, *, is_capped: bool
) -> list[str]:
    limit = f"Apple's feed gives only a country's newest {_MAX_PAGES * _PAGE_SIZE} reviews"
    if since is None:
        return [f"{limit}; for an app's whole history, {_ADVICE}."]
    if not is_capped or (oldest and oldest < since):
        return []
    days = f"from {since:%Y-%m-%d} to {oldest:%Y-%m-%d}" if oldest else f"since {since:%Y-%m-%d}"
    return [
        f"{limit}, so some {days} may be missing; {_ADVICE} for those days, and pull more often."
    ]
