"""The reviews that an ingest compares each file with."""

import datetime as dt

import polars as pl

from pipelines.reviews.corpus import open_corpus
from pipelines.reviews.ingestion.register import Register, read_aliases
from pipelines.reviews.readers.export import COLUMNS
from pipelines.store.store import AudienceStore

KEYS = pl.Schema({"review": pl.UInt64(), "version": pl.UInt64(), "created_at": pl.Datetime("us")})


def among(column: str, rows: pl.DataFrame) -> pl.Expr:
    """Whether a column's value occurs in the same column of `rows`. False for null."""
    return pl.col(column).is_in(rows[column].drop_nulls().implode()).fill_null(False)


class KnownReviews:
    """The stored versions, plus those that this ingest has accepted from its earlier files."""

    def __init__(self, audience_store: AudienceStore, register: Register) -> None:
        corpus = open_corpus(audience_store, register.catalogue, None)
        self._paths = corpus.paths
        self.stored_keys = (
            corpus.versions.select(KEYS.names()) if self._paths else pl.DataFrame(schema=KEYS)
        )
        self.keys = self.stored_keys
        """The keys of the stored and the accepted versions."""
        self.aliases = read_aliases(audience_store, register)
        self.accepted: pl.DataFrame | None = None

    def accept(self, rows: pl.DataFrame) -> None:
        self.accepted = rows if self.accepted is None else pl.concat([self.accepted, rows])
        self.keys = pl.concat([self.keys, rows.select(KEYS.names())])

    def add_aliases(self, links: pl.DataFrame, rows: pl.DataFrame) -> None:
        """Record other keys of known reviews, so that an edit under any of them is recognised."""
        ids = rows.unique("review").select("review", "review_id", "platform")
        aliases = links.join(ids, on="review").rename({"review": "alias", "review_known": "review"})
        self.aliases = pl.concat([self.aliases, aliases.sort("alias")])

    def resolve_aliases(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Replace each alias in the `review` column with the key that the review is stored by."""
        return rows.with_columns(
            rows["review"].replace(self.aliases["alias"], self.aliases["review"])
        )

    def possible_matches(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The known versions that share an id with `rows`, or are near them in time.

        Only these versions have their text read into memory.
        """
        first, last = rows.select(first=pl.min("created_at"), last=pl.max("created_at")).row(0)
        # If every day could be a month, the same reviews may be stored with the two swapped.
        may_be_swapped = rows["created_at"].dt.day().le(12).all() and rows["review_id"].has_nulls()
        margin = dt.timedelta(days=366 if may_be_swapped else 1)
        ids = pl.concat([rows["review_id"], rows["former_id"]]).to_frame()
        may_match = (
            pl.col("created_at").is_between(first - margin, last + margin)
            | among("review_id", ids)
            | among("review", rows)
        )
        tables = []
        if self._paths:
            tables.append(pl.scan_parquet(self._paths, glob=False))
        if self.accepted is not None:
            tables.append(self.accepted.lazy())
        matches = pl.concat(
            table.filter(may_match).select(*COLUMNS, "review", "version") for table in tables
        ).collect()
        matches = matches.unique("version", maintain_order=True)
        return matches.with_columns(former_id=pl.lit(None, pl.String))
