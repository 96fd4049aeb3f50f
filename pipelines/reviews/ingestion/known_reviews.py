"""What an ingest compares each file with: the stored versions, and those accepted from the files before it."""

import datetime as dt

import polars as pl

from pipelines.reviews.corpus import open_corpus
from pipelines.reviews.ingestion.register import Register, read_aliases
from pipelines.reviews.readers.export import COLUMNS
from pipelines.store.store import AudienceStore

KEYS = pl.Schema({"review": pl.UInt64(), "version": pl.UInt64(), "created_at": pl.Datetime("us")})


def among(column: str, rows: pl.DataFrame) -> pl.Expr:
    return pl.col(column).is_in(rows[column].drop_nulls().implode()).fill_null(False)


class Known:
    def __init__(self, audience_store: AudienceStore, register: Register) -> None:
        corpus = open_corpus(audience_store, register.catalogue, None)
        self._paths = corpus.paths
        self.stored = self.keys = (
            corpus.versions.select(KEYS.names()) if self._paths else pl.DataFrame(schema=KEYS)
        )
        self.aliases = read_aliases(audience_store, register)
        self.accepted: pl.DataFrame | None = None

    def accept(self, rows: pl.DataFrame) -> None:
        self.accepted = rows if self.accepted is None else pl.concat([self.accepted, rows])
        self.keys = pl.concat([self.keys, rows.select(KEYS.names())])

    def link(self, links: pl.DataFrame, rows: pl.DataFrame) -> None:
        """Remember other keys of known reviews, so that an edit under any of them is an edit."""
        named = links.join(
            rows.unique("review").select("review", "review_id", "platform"), on="review"
        )
        self.aliases = pl.concat(
            [
                self.aliases,
                named.rename({"review": "alias", "review_known": "review"}).sort("alias"),
            ]
        )

    def resolve(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows under the keys that their reviews are stored by."""
        return rows.with_columns(
            rows["review"].replace(self.aliases["alias"], self.aliases["review"])
        )

    def near(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The versions that share an id with some rows, or lie near them in time. Only their texts are held."""
        first, last = rows.select(first=pl.min("created_at"), last=pl.max("created_at")).row(0)
        # Days that could all be months may be stored with the two swapped.
        nearby = dt.timedelta(
            days=366
            if rows["created_at"].dt.day().le(12).all() and rows["review_id"].has_nulls()
            else 1
        )
        ids = pl.concat([rows["review_id"], rows["former_id"]]).to_frame()
        close = (
            pl.col("created_at").is_between(first - nearby, last + nearby)
            | among("review_id", ids)
            | among("review", rows)
        )
        parts = [pl.scan_parquet(self._paths, glob=False)] if self._paths else []
        parts += [] if self.accepted is None else [self.accepted.lazy()]
        near = pl.concat(
            part.filter(close).select(*COLUMNS, "review", "version") for part in parts
        ).collect()
        return near.unique("version", maintain_order=True).with_columns(
            former_id=pl.lit(None, pl.String)
        )
