"""Finding the rows that a file gives twice, as a scraper does when its pages overlap or loop.

Equal rows are not enough, since two people do write "good" on one day. A row is a repeat only if
its own words or reviewer, or the rows around it, rule out chance.
"""

import polars as pl

from pipelines.reviews.readers.column_values import are_row_numbers
from pipelines.reviews.readers.export import COLUMNS, Export

_LONG_TEXT_BYTES = 30
"""Length is counted in bytes, since ten Chinese characters say as much as thirty letters."""
_BOILERPLATE_SHARE = 0.1
"""A text that over this share of a file's reviews have is one that the site fills in."""
_ROW_HASH = pl.col("row_hash")


def without_repeats(export: Export) -> pl.DataFrame:
    """The export's reviews without the rows that only repeat an earlier row."""
    reviews = export.reviews
    ids = reviews["review_id"]
    ids_are_made_up = export.id_is_guessed or are_row_numbers(ids)
    if not (ids_are_made_up or ids.has_nulls()):
        return reviews
    compared = [*COLUMNS, "app", "author"]
    if ids_are_made_up:
        compared.remove("review_id")
    row_hash = pl.struct(compared).hash()
    rows = reviews.with_columns(author=export.authors)
    # Few rows usually share a time, so most files leave here quickly.
    sharing_a_time = rows.filter(reviews["created_at"].is_duplicated())
    if not sharing_a_time.select(row_hash.is_duplicated().any()).item():
        return reviews
    rows = _with_evidence(rows.with_columns(row_hash=row_hash))
    is_repeat = _in_repeated_pages(rows)
    # A column that is really named `review_id` is trusted, unless whole pages repeat.
    if export.id_is_guessed or ids.has_nulls():
        remaining = rows.with_row_index("row").filter(~is_repeat)
        is_repeat = is_repeat.scatter(_scattered_repeats(remaining), True)
    return reviews.filter(~is_repeat)


def _with_evidence(rows: pl.DataFrame) -> pl.DataFrame:
    """Mark how unlikely it is that a second person wrote each row.

    A row is `distinctive` if its text is long or its reviewer has no other review. It is `unique`
    if that evidence is strong enough to rule out chance without help from the rows around it.
    """
    rows = rows.with_columns(
        is_long=pl.sum_horizontal(pl.col("title", "text").str.len_bytes()) >= _LONG_TEXT_BYTES,
        reviews_with_text=_ROW_HASH.n_unique().over("title", "text"),
        own_author=(_ROW_HASH.n_unique().over("author") == 1) & (pl.col("author").n_unique() > 2),
    )
    reviews_with_text, own_author = pl.col("reviews_with_text"), pl.col("own_author")
    own_text = pl.col("is_long") & (reviews_with_text <= _BOILERPLATE_SHARE * _ROW_HASH.n_unique())
    has_minutes = pl.col("created_at").dt.truncate("1h") != pl.col("created_at")
    texts_rarely_recur = (reviews_with_text > 1).filter("is_long").mean() < _BOILERPLATE_SHARE
    duplicated_texts = _ROW_HASH.filter(own_text & _ROW_HASH.is_duplicated()).n_unique()
    many_repeat = duplicated_texts > _ROW_HASH.filter(own_text).n_unique() / 4
    return rows.select(
        "created_at",
        "row_hash",
        distinctive=own_text | own_author,
        unique=own_author | (own_text & (has_minutes | texts_rarely_recur | many_repeat)),
    )


def _in_repeated_pages(rows: pl.DataFrame) -> pl.Series:
    """Whether each row is in a run of rows that came before in the same order.

    A run counts if it has several different rows and one is distinctive, or if it has three rows
    whose times no other review shares.
    """
    starts_run = pl.struct(_ROW_HASH, _ROW_HASH.shift().alias("previous")).is_first_distinct()
    rows = rows.with_columns(
        run=starts_run.cum_sum(),
        seen_before=~_ROW_HASH.is_first_distinct(),
        own_time=_ROW_HASH.n_unique().over("created_at") == 1,
    )
    has_distinctive_row = pl.col("distinctive").any() & (_ROW_HASH.n_unique() > 1)
    has_own_times = _ROW_HASH.filter("own_time").n_unique() >= 3
    runs = (
        rows.filter("seen_before").group_by("run").agg(proven=has_distinctive_row | has_own_times)
    )
    return rows["seen_before"] & rows["run"].is_in(runs.filter("proven")["run"].implode())


def _scattered_repeats(rows: pl.DataFrame) -> pl.Series:
    """The numbers of the repeated rows that are not in runs, as when a file was sorted afterwards.

    A unique row counts once. If three or more unique rows were repeated, every other row is taken
    to have been scraped as many times as the unique rows nearest to it in time.
    """
    rows = rows.with_columns(
        copies=pl.len().over("row_hash"), nth=pl.int_range(1, pl.len() + 1).over("row_hash")
    )
    certain = rows.filter("unique", pl.col("nth") > 1)
    if certain["row_hash"].n_unique() < 3:
        return certain["row"]
    scrapes = pl.col("scrapes")
    scrapes_by_time = (
        rows.group_by("created_at")
        .agg(scrapes=pl.col("copies").filter("unique").min())
        .sort("created_at")
        .with_columns(scrapes=pl.max_horizontal(scrapes.forward_fill(), scrapes.backward_fill()))
    )
    times_written = (pl.col("copies") / scrapes).ceil()
    inferred = rows.join(scrapes_by_time, on="created_at").filter(
        ~pl.col("unique"), pl.col("nth") > times_written
    )
    return pl.concat([certain["row"], inferred["row"]])
