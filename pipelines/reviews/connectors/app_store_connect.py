"""App Store Connect's `customerReviews`: an app's whole history, in every country."""

import datetime as dt
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

from pipelines.config.sources import Source
from pipelines.reviews.connectors.addresses import store_address
from pipelines.reviews.connectors.apple_key import ISSUER_ID, KEY_ID, AppleKey, apple_key
from pipelines.reviews.connectors.client import Client, StoreEndpoint
from pipelines.reviews.connectors.fetched import Fetched
from pipelines.reviews.connectors.paging import Trail, iso_time
from pipelines.reviews.connectors.quotas import Quota
from pipelines.reviews.connectors.replies import StoreReply, dig, unexpected

ADDRESS = "https://api.appstoreconnect.apple.com"
_QUERY = {"sort": "-createdDate", "limit": "200"}


def fetch(
    source: Source, since: dt.datetime | None, client: Client, environ: Mapping[str, str]
) -> Fetched:
    address = f"{store_address(source.url, ADDRESS, for_credentials=True)}/v1/apps/{source.app}/customerReviews"
    key = apple_key(source, environ)
    endpoint = StoreEndpoint(
        Quota(f"app-store-connect {key.key_id}"), lambda reply: _complaint(reply, key), key=key
    )
    pages, trail, query = [], Trail(), urlencode(_QUERY)
    while True:
        page = client.ask(f"{address}?{query}", endpoint)
        reviews, link = page.get("data"), dig(page, "links", "next")
        if not isinstance(reviews, list) or not isinstance(page.get("links"), dict | None):
            raise unexpected("JSON that is not a page of reviews")
        pages.append(page)
        trail.add(
            (dig(review, "id"), iso_time(dig(review, "attributes", "createdDate")))
            for review in reviews
        )
        if not link or trail.has_passed(since):
            return Fetched(pages, [])
        query = _next_query(link)
        trail.follow(query)


def _next_query(link: Any) -> str:
    """Only the link's query is used, so that no reply can choose where the token goes."""
    query = dict(parse_qsl(link.partition("?")[2])) if isinstance(link, str) else {}
    if not query:
        raise unexpected("a link to the next page that has no cursor")
    return urlencode(_QUERY | query, errors="replace")


def _complaint(reply: StoreReply, key: AppleKey) -> str | None:
    issuer = "(left unset for an individual key)" if key.issuer_id else "(which a team key needs)"
    return {
        401: f"Apple rejected the key from {key.setting}; check that it is not revoked, that key_id or {KEY_ID} "
        f"and issuer_id or {ISSUER_ID} {issuer} belong to it, and that this computer's clock is right.",
        403: f"The key from {key.setting} may not read this app's reviews; use one with a role such as "
        "Customer Support, and accept any pending agreement in App Store Connect.",
        404: "App Store Connect has no such app for this key; set app to the Apple ID of one of your team's apps.",
    }.get(reply.status)
