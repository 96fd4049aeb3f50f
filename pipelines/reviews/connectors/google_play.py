"""The Google Play Developer API's `reviews.list`: written reviews that were made or edited in the last week."""

import datetime as dt
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from pipelines.config.sources import Source
from pipelines.reviews.connectors.addresses import store_address
from pipelines.reviews.connectors.client import Client, StoreEndpoint
from pipelines.reviews.connectors.fetched import Fetched
from pipelines.reviews.connectors.google_key import GoogleKey, google_key
from pipelines.reviews.connectors.paging import Trail
from pipelines.reviews.connectors.quotas import Quota
from pipelines.reviews.connectors.replies import StoreReply, dig, json_object, listed, unexpected

ADDRESS = "https://androidpublisher.googleapis.com"
_HISTORY = dt.timedelta(days=7)
_FIELDS = {"reviews": list, "tokenPagination": dict, "pageInfo": dict}
_LIMITS = {
    "rateLimitExceeded",
    "userRateLimitExceeded",
    "quotaExceeded",
    "dailyLimitExceeded",
    "RATE_LIMIT_EXCEEDED",
}
_DISABLED = {"accessNotConfigured", "SERVICE_DISABLED"}


def fetch(
    source: Source, since: dt.datetime | None, client: Client, environ: Mapping[str, str]
) -> Fetched:
    store = store_address(source.url, ADDRESS, for_credentials=True)
    address = f"{store}/androidpublisher/v3/applications/{source.app}/reviews"
    key = google_key(source, environ)
    endpoint = StoreEndpoint(
        Quota(f"google-play {source.app}", calls=200, seconds=3600),
        complaint=lambda reply: _complaint(reply, key),
        is_limit=lambda reply: reply.status == 403 and bool(_reasons(reply) & _LIMITS),
        key=key,
    )
    pages, trail, query = [], Trail(), {"maxResults": "100"}
    while True:
        page = client.ask(f"{address}?{urlencode(query, errors='replace')}", endpoint)
        if not _is_page(page):
            raise unexpected("JSON that is not a page of reviews")
        pages.append(page)
        reviews, cursor = page.get("reviews", []), dig(page, "tokenPagination", "nextPageToken")
        trail.add((dig(review, "reviewId"), _modified(review, "userComment")) for review in reviews)
        if not cursor or (trail.has_passed(since) and not _may_be_lifted(reviews, since)):
            return Fetched(
                pages, _notes(since, trail, dt.datetime.fromtimestamp(client.now(), dt.UTC))
            )
        query["token"] = str(cursor)
        trail.follow(query["token"])


def _is_page(page: dict[str, Any]) -> bool:
    """Google leaves out empty fields, so `{}` is a week without reviews."""
    known = page.keys() & _FIELDS.keys()
    return not page or (
        bool(known) and all(isinstance(page[name], _FIELDS[name]) for name in known)
    )


def _modified(review: Any, kind: str) -> dt.datetime | None:
    seconds = (
        dig(comment, kind, "lastModified", "seconds") for comment in listed(dig(review, "comments"))
    )
    try:
        return dt.datetime.fromtimestamp(max(int(second) for second in seconds if second), dt.UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def _may_be_lifted(reviews: list[Any], since: dt.datetime | None) -> bool:
    """Google does not promise that a developer's answer leaves an old review in its place in the order."""
    answered = _modified(reviews[-1], "developerComment") if reviews else None
    return answered is not None and since is not None and answered >= since


def _notes(since: dt.datetime | None, trail: Trail, now: dt.datetime) -> list[str]:
    cure = "ingest the Play Console's monthly review reports"
    if since is None:
        return [
            f"Google Play gives only the last week's written reviews; for earlier ones, {cure}."
        ]
    if since >= now - _HISTORY or trail.has_passed(since):
        return []
    return [
        f"Google Play gives only the last week's reviews, so any from {since:%Y-%m-%d} to {now - _HISTORY:%Y-%m-%d} "
        f"that are not yet stored are missing; {cure} for those days, and pull more often."
    ]


def _reasons(reply: StoreReply) -> set[str]:
    error = dig(json_object(reply.body), "error")
    return {
        str(dig(entry, "reason"))
        for part in ("errors", "details")
        for entry in listed(dig(error, part))
    }


def _complaint(reply: StoreReply, key: GoogleKey) -> str | None:
    if reply.status == 403 and _reasons(reply) & _DISABLED:
        return (
            f"The Google Play Android Developer API is off in the project of the key from {key.setting}; "
            "enable it in the Google Cloud console."
        )
    if reply.status in (401, 403):
        return (
            f"The service account from {key.setting} may not read this app's reviews; "
            'invite it in the Play Console with the "Reply to reviews" permission.'
        )
    if reply.status == 404:
        return "Google Play has no such app; set app to the package name of a published app."
    return None
