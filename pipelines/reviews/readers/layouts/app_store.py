"""Apple's App Store: App Store Connect, the public feed, and the two scrapers."""

import polars as pl

from pipelines.reviews.readers.layouts.layout import Layout
from pipelines.reviews.readers.ratings import STARS


def _fill_from_link(rows: pl.DataFrame, preamble: str) -> pl.DataFrame:
    """Take the app's id and the country from each review's link."""
    return rows.with_columns(
        app=pl.coalesce("app", pl.col("link").str.extract(r"/review\?id=(\d+)")),
        country=pl.coalesce("country", pl.col("link").str.extract(r"apple\.com/([a-z]{2})/")),
    )


def _refine_feed(rows: pl.DataFrame, preamble: str) -> pl.DataFrame:
    """Drop the entry for the app itself that may begin a page, and keep the name that it gives."""
    rows = rows.with_columns(app_name=pl.coalesce("app_name", pl.col("entry").forward_fill()))
    is_review = pl.col("entry").is_null() | pl.col("rating").is_not_null()
    return _fill_from_link(rows.filter(is_review), preamble)


CONNECT = Layout(
    name="App Store Connect",
    signatures=[
        ("rating", "createdDate", "territory"),
        ("rating", "createdDate", "reviewerNickname"),
    ],
    columns={"review_id": ("id",), "created_at": ("createdDate",), "text": ("body",)},
    platform="ios",
    scale=STARS,
)

FEED = Layout(
    name="Apple's feed",
    signatures=[("im:rating",)],
    columns={
        "review_id": ("id",),
        "created_at": ("updated",),
        "rating": ("im:rating",),
        "text": ("content",),
        "app_version": ("im:version",),
    },
    platform="ios",
    scale=STARS,
    extras={"entry": ("im:name",), "link": ("link.href",)},
    refine=_refine_feed,
)

PYTHON_SCRAPER = Layout(
    name="app-store-scraper (Python)",
    signatures=[("date", "rating", "review", "isEdited")],
    columns={"created_at": ("date",), "text": ("review",)},
    platform="ios",
    scale=STARS,
    utc=True,
)

NODE_SCRAPER = Layout(
    name="app-store-scraper (Node)",
    signatures=[("id", "score", "text", "updated", "userUrl")],
    columns={"review_id": ("id",), "created_at": ("updated",), "rating": ("score",)},
    platform="ios",
    scale=STARS,
    extras={"link": ("url",)},
    refine=_fill_from_link,
)
