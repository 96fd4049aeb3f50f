"""The connector for App Store Connect, which gives an app's whole history in every country."""

import datetime as dt
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

from pipelines.config.sources import Source
from pipelines.reviews.connectors.addresses import base_url
from pipelines.reviews.connectors.apple_key import (
    ISSUER_ID_VARIABLE,
    KEY_ID_VARIABLE,
    AppleKey,
    load_apple_key,
)
from pipelines.reviews.connectors.client import Client, StoreEndpoint
from pipelines.reviews.connectors.fetched import Fetched
from pipelines.reviews.connectors.paging import PageTracker, parse_iso_time
from pipelines.reviews.connectors.quotas import Quota
from pipelines.reviews.connectors.replies import StoreReply, dig, unexpected_reply

_DEFAULT_URL = "https://api.appstoreconnect.apple.com"
_QUERY = {"sort": "-createdDate", "limit": "200"}


def fetch(
    source: Source, since: dt.datetime | None, client: Client, environ: Mapping[str, str]
) -> Fetched:
    """Fetch pages of `customerReviews`, newest first, until they are older than `since`."""
    base = base_url(source.url, _DEFAULT_URL, for_credentials=True)
    url = f"{base}/v1/apps/{source.app}/customerReviews"
    key = load_apple_key(source, environ)
    endpoint = StoreEndpoint(
        Quota(f"app-store-connect {key.key_id}"),
        explain_error=lambda reply: _explain_error(reply, key),
        key=key,
    )
    pages = []
    tracker = PageTracker()
    query = urlencode(_QUERY)
    while True:
        page = client.get_json(f"{url}?{query}", endpoint)
        reviews = page.get("data")
        if not isinstance(reviews, list) or not isinstance(page.get("links"), dict | None):
            raise unexpected_reply("JSON that is not a page of reviews")
        pages.append(page)
        tracker.add_page(
            (dig(review, "id"), parse_iso_time(dig(review, "attributes", "createdDate")))
            for review in reviews
        )
        next_link = dig(page, "links", "next")
        if not next_link or tracker.has_passed(since):
            return Fetched(pages, notes=[])
        query = _next_query(next_link)
        tracker.add_cursor(query)


def _next_query(link: Any) -> str:
    """The query string for the next page.

    The link's host and path are ignored, so that no reply can choose where the token goes.
    """
    query = dict(parse_qsl(link.partition("?")[2])) if isinstance(link, str) else {}
    if not query:
        raise unexpected_reply("a link to the next page that has no cursor")
    return urlencode(_QUERY | query, errors="replace")


def _explain_error(reply: StoreReply, key: AppleKey) -> str | None:
    if reply.status == 401:
        hint = "left unset for an individual key" if key.issuer_id else "which a team key needs"
        return (
            f"Apple rejected the key from {key.setting}; check that it is not revoked, that "
            f"key_id or {KEY_ID_VARIABLE} and issuer_id or {ISSUER_ID_VARIABLE} ({hint}) "
            "belong to it, and that this computer's clock is right."
        )
    if reply.status == 403:
        return (
            f"The key from {key.setting} may not read this app's reviews; use one with a role "
            "such as Customer Support, and accept any pending agreement in App Store Connect."
        )
    if reply.status == 404:
        return (
            "App Store Connect has no such app for this key; "
            "set app to the Apple ID of one of your team's apps."
        )
    return None
