"""Apple's public feed: the newest 500 reviews of any app in one country, with no key."""

import datetime as dt
import re
from collections.abc import Mapping
from typing import Any

from pipelines.config.sources import Source
from pipelines.errors import RefusalError
from pipelines.reviews.connectors.addresses import store_address
from pipelines.reviews.connectors.client import Client, StoreEndpoint
from pipelines.reviews.connectors.fetched import Fetched
from pipelines.reviews.connectors.paging import Trail, iso_time
from pipelines.reviews.connectors.quotas import Quota
from pipelines.reviews.connectors.replies import dig, listed, unexpected

ADDRESS = "https://itunes.apple.com"
_PAGES = 10
_PAGE_SIZE = 50
_CURE = "pull from app-store-connect or ingest an export"
_NO_SUCH_FEED = "Apple has no feed for this app and country; check app, country and any url."
_ENDPOINT = StoreEndpoint(
    Quota("apple-feed"),
    complaint=lambda reply: _NO_SUCH_FEED if reply.status in (400, 401, 404) else None,
    # There is no key to refuse: this is how the feed turns away a caller who asks too often.
    is_limit=lambda reply: reply.status == 403,
)


def fetch(
    source: Source, since: dt.datetime | None, client: Client, environ: Mapping[str, str]
) -> Fetched:
    feed = f"{store_address(source.url, ADDRESS, for_credentials=False)}/{source.country}/rss/customerreviews"
    pages: list[dict[str, Any]] = []
    trail, last = Trail(), 0
    for number in range(1, _PAGES + 1):
        # The feed sometimes serves a page empty, and full a moment later.
        page = client.ask_until(
            f"{feed}/page={number}/id={source.app}/sortby=mostrecent/json", _ENDPOINT, _reviews
        )
        if page is None:
            return Fetched(pages, [_explain_empty(number, last)])
        pages.append(page)
        reviews, last = _reviews(page), _last_page(page) or last
        trail.add(
            (dig(review, "id", "label"), iso_time(dig(review, "updated", "label")))
            for review in reviews
        )
        is_end = number >= last if last else len(reviews) < _PAGE_SIZE
        if trail.idle_pages and not is_end:
            raise unexpected("pages that go round in a loop")
        if is_end or trail.has_passed(since):
            break
    return Fetched(pages, _notes(since, trail, is_capped=len(pages) == _PAGES))


def _reviews(page: dict[str, Any]) -> list[Any]:
    if not isinstance(page.get("feed"), dict):
        raise unexpected("JSON that is not a page of reviews")
    # The entry with a name is the app itself.
    return [entry for entry in listed(page["feed"].get("entry")) if dig(entry, "im:name") is None]


def _last_page(page: dict[str, Any]) -> int | None:
    for link in listed(page["feed"].get("link")):
        number = re.search(r"/page=([0-9]{1,4})/", str(dig(link, "attributes", "href")))
        if number and dig(link, "attributes", "rel") == "last":
            return int(number[1])
    return None


def _explain_empty(number: int, last: int) -> str:
    """A note if the page may truly be the end, and a refusal if the feed said that it is not."""
    if number <= last:
        raise RefusalError(
            f"Apple's feed kept serving page {number} of {last} empty; pull again later."
        )
    if number == 1:
        return (
            "Apple's feed was empty, which means no reviews, a wrong app or country, or a passing fault; "
            "check app and country, and pull again later."
        )
    return f"Apple's feed was empty from page {number}, so older reviews may be missing; to be sure, {_CURE}."


def _notes(since: dt.datetime | None, trail: Trail, *, is_capped: bool) -> list[str]:
    limit = f"Apple's feed gives only a country's newest {_PAGES * _PAGE_SIZE} reviews"
    if since is None:
        return [f"{limit}; for an app's whole history, {_CURE}."]
    oldest = trail.oldest
    if not is_capped or (oldest and oldest < since):
        return []
    days = f"from {since:%Y-%m-%d} to {oldest:%Y-%m-%d}" if oldest else f"since {since:%Y-%m-%d}"
    return [f"{limit}, so some {days} may be missing; {_CURE} for those days, and pull more often."]
