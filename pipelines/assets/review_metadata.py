"""What the Dagster UI shows about reviews. An erasure cannot reach its log, so only totals do."""

import polars as pl

from pipelines.assets.metadata import PREVIEW_ROWS, ROWS, Metadata, preview

_FEWEST_TO_AVERAGE = 5
"""The mean of fewer ratings would come close to telling what one review gave."""


def review_metadata(versions: pl.DataFrame) -> Metadata:
    """The count of some versions of reviews, and their totals in each of the newest months."""
    days = versions.group_by("day").agg(pl.sum("has_text", "rating"), rows=pl.len())
    count = pl.sum("rows")
    mean_rating = pl.when(count >= _FEWEST_TO_AVERAGE).then(pl.sum("rating") / count)
    months = days.group_by(month=pl.col("day").dt.truncate("1mo")).agg(
        rows=count, with_text=pl.sum("has_text"), mean_rating=mean_rating
    )
    newest = months.sort("month", descending=True).head(PREVIEW_ROWS)
    rows = newest.with_columns(pl.col("month").dt.strftime("%Y-%m")).to_dicts()
    return {ROWS: len(versions), **preview(rows, grouped_by="month")}
