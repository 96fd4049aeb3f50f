"""Trustpilot: the export for businesses, and scrapes of its pages."""

import polars as pl

from pipelines.reviews.readers.layouts.layout import Layout
from pipelines.reviews.readers.ratings import STARS


def _fill_app_from_link(rows: pl.DataFrame, preamble: str) -> pl.DataFrame:
    company = pl.col("link").str.extract(r"trustpilot\.com/review/(?:www\.)?([\w.-]+)")
    return rows.with_columns(app=pl.coalesce("app", company))


BUSINESS = Layout(
    name="Trustpilot",
    signatures=[("Review Stars", "Review Created (UTC)")],
    platform="trustpilot",
    scale=STARS,
    utc=True,
)

SCRAPE = Layout(
    name="Trustpilot scrape",
    signatures=[
        ("rating", "published", "experienced"),
        ("rating", "publishedDate", "experiencedDate"),
        ("rating", "publishedDate", "experienceDate"),
    ],
    columns={"created_at": ("published", "publishedDate"), "edited_at": ("updated", "updatedDate")},
    platform="trustpilot",
    scale=STARS,
    extras={"link": ("source",)},
    refine=_fill_app_from_link,
)
