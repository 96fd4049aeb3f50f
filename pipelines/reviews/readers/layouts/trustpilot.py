"""Trustpilot: the export for businesses, and scrapes of its pages."""

import polars as pl

from pipelines.reviews.readers.layouts.layout import Layout
from pipelines.reviews.readers.ratings import STARS


def _company_in_link(rows: pl.DataFrame, preamble: str) -> pl.DataFrame:
    company = pl.col("link").str.extract(r"trustpilot\.com/review/(?:www\.)?([\w.-]+)")
    return rows.with_columns(app=pl.coalesce("app", company))


BUSINESS = Layout(
    "Trustpilot", [("Review Stars", "Review Created (UTC)")], {}, "trustpilot", STARS, utc=True
)

SCRAPE = Layout(
    "Trustpilot scrape",
    [
        ("rating", "published", "experienced"),
        ("rating", "publishedDate", "experiencedDate"),
        ("rating", "publishedDate", "experienceDate"),
    ],
    {"created_at": ("published", "publishedDate"), "edited_at": ("updated", "updatedDate")},
    "trustpilot",
    STARS,
    extras={"link": ("source",)},
    refine=_company_in_link,
)
