"""Finding the rows that a file gives twice, as a scraper does when its pages overlap or loop.

Equal rows are not enough, since two people do write "good" on one day. A row is a repeat only where its own words or
reviewer, or the rows around it, rule chance out.
"""

import polars as pl

from pipelines.reviews.readers.column_values import count_rows
from pipelines.reviews.readers.export import COLUMNS, Export

_LONG_BYTES = 30
"""Counted in bytes, since ten Chinese characters say as much as thirty letters."""
_STOCK_SHARE = 0.1
"""A text that more of a file's reviews have is one that the site fills in."""
_SAME = pl.col("same")


def without_repeats(export: Export) -> pl.DataFrame:
    """The file's reviews, each as often as it was written."""
    reviews, ids = export.reviews, export.reviews["review_id"]
    made_up_ids = export.id_is_guessed or count_rows(ids)
    if not (made_up_ids or ids.has_nulls()):
        return reviews
    compared = [
        name for name in (*COLUMNS, "app", "author") if not (name == "review_id" and made_up_ids)
    ]
    rows, same = reviews.with_columns(author=export.authors), pl.struct(compared).hash()
    sharing_a_time = rows.filter(
        reviews["created_at"].is_duplicated()
    )  # Usually few, so most files end here quickly.
    if not sharing_a_time.select(same.is_duplicated().any()).item():
        return reviews
    rows = _with_evidence(rows.with_columns(same=same))
    repeats = _in_repeated_pages(rows)
    if export.id_is_guessed or ids.has_nulls():  # A `review_id` is trusted, short of whole pages.
        repeats = repeats.scatter(
            _scattered_repeats(rows.with_row_index("row").filter(~repeats)), True
        )
    return reviews.filter(~repeats)


def _with_evidence(rows: pl.DataFrame) -> pl.DataFrame:
    """`telling` where a row's text is long or its reviewer has no other, and `unique` where that rules out chance."""
    rows = rows.with_columns(
        long=pl.sum_horizontal(pl.col("title", "text").str.len_bytes()) >= _LONG_BYTES,
        with_its_text=_SAME.n_unique().over("title", "text"),
        named=(_SAME.n_unique().over("author") == 1) & (pl.col("author").n_unique() > 2),
    )
    long = pl.col("long") & (pl.col("with_its_text") <= _STOCK_SHARE * _SAME.n_unique())
    has_clock = pl.col("created_at").dt.truncate("1h") != pl.col("created_at")
    texts_rarely_recur = (pl.col("with_its_text") > 1).filter("long").mean() < _STOCK_SHARE
    many_repeat = (
        _SAME.filter(long & _SAME.is_duplicated()).n_unique() > _SAME.filter(long).n_unique() / 4
    )
    unique = pl.col("named") | (long & (has_clock | texts_rarely_recur | many_repeat))
    return rows.select("created_at", "same", telling=long | pl.col("named"), unique=unique)


def _in_repeated_pages(rows: pl.DataFrame) -> pl.Series:
    """Runs of rows that have come in the same order before, with a telling row or three times that nobody shares."""
    follows_as_before = ~pl.struct(_SAME, _SAME.shift().alias("previous")).is_first_distinct()
    rows = rows.with_columns(
        run=(~follows_as_before).cum_sum(),
        seen=~_SAME.is_first_distinct(),
        own_time=_SAME.n_unique().over("created_at") == 1,
    )
    proven = (pl.col("telling").any() & (_SAME.n_unique() > 1)) | (
        _SAME.filter("own_time").n_unique() >= 3
    )
    repeated = rows.filter("seen").group_by("run").agg(proven=proven).filter("proven")["run"]
    return rows["seen"] & rows["run"].is_in(repeated.implode())


def _scattered_repeats(rows: pl.DataFrame) -> pl.Series:
    """The numbers of repeated rows that are not in runs, as where the file was sorted afterwards.

    A unique row counts once. Where several came again, any other row was given as often as those nearest in time.
    """
    rows = rows.with_columns(
        copies=pl.len().over("same"), nth=pl.int_range(1, pl.len() + 1).over("same")
    )
    sure = rows.filter("unique", pl.col("nth") > 1)
    if sure["same"].n_unique() < 3:
        return sure["row"]
    given = pl.col("given")
    times = (
        rows.group_by("created_at")
        .agg(given=pl.col("copies").filter("unique").min())
        .sort("created_at")
    )
    times = times.with_columns(given=pl.max_horizontal(given.forward_fill(), given.backward_fill()))
    written = (pl.col("copies") / given).ceil()
    others = rows.join(times, on="created_at").filter(~pl.col("unique"), pl.col("nth") > written)
    return pl.concat([sure["row"], others["row"]])
