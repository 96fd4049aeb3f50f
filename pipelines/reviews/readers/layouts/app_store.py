"""Apple's App Store: App Store Connect, the public feed, and the two scrapers."""

import polars as pl

from pipelines.reviews.readers.layouts.layout import Layout
from pipelines.reviews.readers.ratings import STARS


def _read_link(rows: pl.DataFrame, preamble: str) -> pl.DataFrame:
    return rows.with_columns(
        app=pl.coalesce("app", pl.col("link").str.extract(r"/review\?id=(\d+)")),
        country=pl.coalesce("country", pl.col("link").str.extract(r"apple\.com/([a-z]{2})/")),
    )


def _without_the_app(rows: pl.DataFrame, preamble: str) -> pl.DataFrame:
    """A page may begin with an entry for the app itself."""
    named = rows.with_columns(app_name=pl.coalesce("app_name", pl.col("entry").forward_fill()))
    return _read_link(
        named.filter(pl.col("entry").is_null() | pl.col("rating").is_not_null()), preamble
    )


CONNECT = Layout(
    "App Store Connect",
    [("rating", "createdDate", "territory"), ("rating", "createdDate", "reviewerNickname")],
    {"review_id": ("id",), "created_at": ("createdDate",), "text": ("body",)},
    "ios",
    STARS,
)

FEED = Layout(
    "Apple's feed",
    [("im:rating",)],
    {
        "review_id": ("id",),
        "created_at": ("updated",),
        "rating": ("im:rating",),
        "text": ("content",),
        "app_version": ("im:version",),
    },
    "ios",
    STARS,
    extras={"entry": ("im:name",), "link": ("link.href",)},
    refine=_without_the_app,
)

PYTHON_SCRAPER = Layout(
    "app-store-scraper (Python)",
    [("date", "rating", "review", "isEdited")],
    {"created_at": ("date",), "text": ("review",)},
    "ios",
    STARS,
    utc=True,
)

NODE_SCRAPER = Layout(
    "app-store-scraper (Node)",
    [("id", "score", "text", "updated", "userUrl")],
    {"review_id": ("id",), "created_at": ("updated",), "rating": ("score",)},
    "ios",
    STARS,
    extras={"link": ("url",)},
    refine=_read_link,
)
