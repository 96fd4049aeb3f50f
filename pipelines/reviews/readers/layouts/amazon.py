"""The Amazon Reviews datasets of 2023 and 2018."""

import polars as pl

from pipelines.reviews.readers.layouts.layout import Layout
from pipelines.reviews.readers.ratings import STARS


def _one_product(rows: pl.DataFrame, preamble: str) -> pl.DataFrame:
    """A file of one product names it. A whole category is one audience, since few products have reviews enough."""
    product = pl.col("product")
    return rows.with_columns(
        app=pl.coalesce("app", pl.when(product.drop_nulls().n_unique() == 1).then(product))
    )


REVIEWS = Layout(
    "Amazon Reviews",
    [("rating", "parent_asin", "timestamp"), ("overall", "asin", "unixReviewTime")],
    {"created_at": ("timestamp", "unixReviewTime"), "text": ("text", "reviewText")},
    "amazon",
    STARS,
    utc=True,
    extras={"product": ("parent_asin", "asin")},
    refine=_one_product,
)
