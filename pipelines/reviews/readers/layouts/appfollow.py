"""AppFollow's CSV and XLSX exports, for either store."""

import re

import polars as pl

from pipelines.reviews.readers.facets import known_platform
from pipelines.reviews.readers.layouts.google_play import id_in_link
from pipelines.reviews.readers.layouts.layout import Layout
from pipelines.reviews.readers.ratings import STARS


def _fill_platform_and_id(rows: pl.DataFrame, preamble: str) -> pl.DataFrame:
    """Take the platform from the title line or else the app's id, and the id from the link."""
    from_title = None
    store = re.search(r"Store: *(\w+)", preamble)
    if store:
        from_title = known_platform(store[1]) or store[1]
    # Apple's app ids are numbers, and Google's are dotted names.
    from_app_id = (
        pl.when(pl.col("app").str.contains(r"^\d+$"))
        .then(pl.lit("ios"))
        .when(pl.col("app").str.contains(r"^\w+\.[a-zA-Z]"))
        .then(pl.lit("android"))
    )
    return rows.with_columns(
        platform=pl.coalesce("platform", pl.lit(from_title, pl.String), from_app_id),
        review_id=pl.coalesce("review_id", id_in_link(pl.col("link"))),
    )


EXPORT = Layout(
    name="AppFollow",
    signatures=[("Submission date", "AppID", "Rating"), ("AppID", "Rating", "AF Link")],
    columns={"created_at": ("Submission date",), "text": ("Review",)},
    scale=STARS,
    # Updated is AppFollow's crawl time, and OS is the device's version. Listing them here keeps
    # them from being mistaken for the edit time and the platform.
    extras={"link": ("Link",), "crawled": ("Updated",), "system": ("OS",)},
    refine=_fill_platform_and_id,
)
