"""The connector for Google Play, which gives reviews written or edited in the last week."""

import datetime as dt
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from pipelines.config.sources import Source
from pipelines.reviews.connectors.addresses import base_url
from pipelines.reviews.connectors.client import Client, StoreEndpoint
from pipelines.reviews.connectors.fetched import Fetched
from pipelines.reviews.connectors.google_key import GoogleKey, load_google_key
from pipelines.reviews.connectors.paging import PageTracker
from pipelines.reviews.connectors.quotas import Quota
from pipelines.reviews.connectors.replies import (
    StoreReply,
    as_list,
    dig,
    parse_json_object,
    unexpected_reply,
)

_DEFAULT_URL = "https://androidpublisher.googleapis.com"
_HISTORY = dt.timedelta(days=7)
_PAGE_FIELD_TYPES = {"reviews": list, "tokenPagination": dict, "pageInfo": dict}
_RATE_LIMIT_REASONS = {
    "rateLimitExceeded",
    "userRateLimitExceeded",
    "quotaExceeded",
    "dailyLimitExceeded",
    "RATE_LIMIT_EXCEEDED",
}
_API_DISABLED_REASONS = {"accessNotConfigured", "SERVICE_DISABLED"}


def fetch(
    source: Source, since: dt.datetime | None, client: Client, environ: Mapping[str, str]
) -> Fetched:
    """Fetch pages of `reviews.list`, newest first, until they are older than `since`."""
    base = base_url(source.url, _DEFAULT_URL, for_credentials=True)
    url = f"{base}/androidpublisher/v3/applications/{source.app}/reviews"
    key = load_google_key(source, environ)
    endpoint = StoreEndpoint(
        Quota(f"google-play {source.app}", calls=200, seconds=3600),
        explain_error=lambda reply: _explain_error(reply, key),
        is_rate_limit=_is_rate_limit,
        key=key,
    )
    pages = []
    tracker = PageTracker()
    query = {"maxResults": "100"}
    while True:
        page = client.get_json(f"{url}?{urlencode(query, errors='replace')}", endpoint)
        if not _is_page_of_reviews(page):
            raise unexpected_reply("JSON that is not a page of reviews")
        pages.append(page)
        reviews = page.get("reviews", [])
        tracker.add_page(
            (dig(review, "reviewId"), _last_modified(review, "userComment")) for review in reviews
        )
        cursor = dig(page, "tokenPagination", "nextPageToken")
        if not cursor or (tracker.has_passed(since) and not _ends_with_new_reply(reviews, since)):
            now = dt.datetime.fromtimestamp(client.now(), dt.UTC)
            return Fetched(pages, _notes_on_missing_reviews(since, tracker, now))
        query["token"] = str(cursor)
        tracker.add_cursor(query["token"])


def _is_page_of_reviews(page: dict[str, Any]) -> bool:
    if not page:
        return True  # Google leaves out empty fields, so `{}` is a week without reviews.
    known = page.keys() & _PAGE_FIELD_TYPES.keys()
    return bool(known) and all(isinstance(page[name], _PAGE_FIELD_TYPES[name]) for name in known)


def _last_modified(review: Any, comment_kind: str) -> dt.datetime | None:
    """When a review's `userComment` or `developerComment` last changed, if that is known."""
    comments = as_list(dig(review, "comments"))
    timestamps = [dig(comment, comment_kind, "lastModified", "seconds") for comment in comments]
    try:
        newest = max(int(timestamp) for timestamp in timestamps if timestamp)
        return dt.datetime.fromtimestamp(newest, dt.UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def _ends_with_new_reply(reviews: list[Any], since: dt.datetime | None) -> bool:
    """Whether the developer has replied to the page's last review since `since`.

    A reply may move an old review up the list, so newer reviews could still follow it.
    """
    replied = _last_modified(reviews[-1], "developerComment") if reviews else None
    return replied is not None and since is not None and replied >= since


def _notes_on_missing_reviews(
    since: dt.datetime | None, tracker: PageTracker, now: dt.datetime
) -> list[str]:
    advice = "ingest the Play Console's monthly review reports"
    if since is None:
        return [
            f"Google Play gives only the last week's written reviews; for earlier ones, {advice}."
        ]
    earliest = now - _HISTORY
    if since >= earliest or tracker.has_passed(since):
        return []
    return [
        f"Google Play gives only the last week's reviews, so any from {since:%Y-%m-%d} to "
        f"{earliest:%Y-%m-%d} that are not yet stored are missing; {advice} for those days, "
        "and pull more often."
    ]


def _error_reasons(reply: StoreReply) -> set[str]:
    error = dig(parse_json_object(reply.body), "error")
    entries = as_list(dig(error, "errors")) + as_list(dig(error, "details"))
    return {str(dig(entry, "reason")) for entry in entries}


def _is_rate_limit(reply: StoreReply) -> bool:
    return reply.status == 403 and bool(_error_reasons(reply) & _RATE_LIMIT_REASONS)


def _explain_error(reply: StoreReply, key: GoogleKey) -> str | None:
    if reply.status == 403 and _error_reasons(reply) & _API_DISABLED_REASONS:
        return (
            "The Google Play Android Developer API is off in the project of the key from "
            f"{key.setting}; enable it in the Google Cloud console."
        )
    if reply.status in (401, 403):
        return (
            f"The service account from {key.setting} may not read this app's reviews; "
            'invite it in the Play Console with the "Reply to reviews" permission.'
        )
    if reply.status == 404:
        return "Google Play has no such app; set app to the package name of a published app."
    return None
