"""The Amazon Reviews datasets of 2023 and 2018."""

import polars as pl

from pipelines.reviews.readers.layouts.layout import Layout
from pipelines.reviews.readers.ratings import STARS


def _use_single_product_as_app(rows: pl.DataFrame, preamble: str) -> pl.DataFrame:
    """Name the app after the product, if the file has only one.

    A file of many products stays one audience, since few products have enough reviews alone.
    """
    product = pl.col("product")
    only_product = pl.when(product.drop_nulls().n_unique() == 1).then(product)
    return rows.with_columns(app=pl.coalesce("app", only_product))


REVIEWS = Layout(
    name="Amazon Reviews",
    signatures=[("rating", "parent_asin", "timestamp"), ("overall", "asin", "unixReviewTime")],
    columns={"created_at": ("timestamp", "unixReviewTime"), "text": ("text", "reviewText")},
    platform="amazon",
    scale=STARS,
    utc=True,
    extras={"product": ("parent_asin", "asin")},
    refine=_use_single_product_as_app,
)
