"""AppFollow's CSV and XLSX exports, for either store."""

import re

import polars as pl

from pipelines.reviews.readers.facets import known_platform
from pipelines.reviews.readers.layouts.google_play import id_in_link
from pipelines.reviews.readers.layouts.layout import Layout
from pipelines.reviews.readers.ratings import STARS


def _find_store(rows: pl.DataFrame, preamble: str) -> pl.DataFrame:
    """The title line names the store. Without it, Apple's app ids are numbers and Google's are dotted names."""
    store, app = re.search(r"Store: *(\w+)", preamble), pl.col("app")
    by_id = (
        pl.when(app.str.contains(r"^\d+$"))
        .then(pl.lit("ios"))
        .when(app.str.contains(r"^\w+\.[a-zA-Z]"))
    )
    titled = (known_platform(store[1]) or store[1]) if store else None
    return rows.with_columns(
        platform=pl.coalesce("platform", pl.lit(titled, pl.String), by_id.then(pl.lit("android"))),
        review_id=pl.coalesce("review_id", id_in_link(pl.col("link"))),
    )


EXPORT = Layout(
    "AppFollow",
    [("Submission date", "AppID", "Rating"), ("AppID", "Rating", "AF Link")],
    {"created_at": ("Submission date",), "text": ("Review",)},
    scale=STARS,
    # Updated is when AppFollow last looked, and OS is the device's version, so neither may pass for a field.
    extras={"link": ("Link",), "crawled": ("Updated",), "system": ("OS",)},
    refine=_find_store,
)
