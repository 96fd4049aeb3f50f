"""An audience's stored reviews, and the things that are computed once for each of them."""

import contextlib
import datetime as dt
import functools
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
import polars as pl

from pipelines.config.scope import Scope
from pipelines.errors import InputError
from pipelines.reviews.readers.facets import in_scope
from pipelines.reviews.windows import Windows
from pipelines.store.files import (
    Document,
    as_parquet,
    digest,
    read_document,
    read_table,
    verified,
    write_atomically,
)
from pipelines.store.store import AudienceStore

Derivation = Callable[[pl.DataFrame], pl.DataFrame]
"""From reviews' `title` and `text` to one row for each, which may depend on that review alone."""

_OPENING = pl.col("title").str.replace(r"(…|\.{3})$", "").str.replace_all(r"\s+", "")
_TITLE_REPEATS_TEXT = (
    pl.col("text").str.replace_all(r"\s+", "").str.starts_with(_OPENING).fill_null(False)
)
QUOTED = pl.concat_str(
    pl.when(~_TITLE_REPEATS_TEXT).then("title"), "text", separator=": ", ignore_nulls=True
)
"""A review as people are shown it. Trustpilot makes a missing title from the text's first words, which is left out."""

_CHUNK_ROWS, _CHUNK_BYTES = 125_000, 20 * 2**20
_CHUNKS_AT_ONCE = 2
"""These bound the memory that a derivation needs."""
FACTS = ["review", "version", "created_at", "known_from", "rating", "platform", "has_text"]
LABELS = "labels.parquet"


class Catalogue(Document):
    """The current batches of review versions, and the scale of their ratings. An ingest adds one batch."""

    batches: tuple[str, ...] = ()
    lowest_rating: int = 1
    highest_rating: int = 5

    @property
    def scale(self) -> range:
        return range(self.lowest_rating, self.highest_rating + 1)


def read_catalogue(audience_store: AudienceStore) -> Catalogue:
    return (
        read_document(audience_store.catalogue, Catalogue)
        if audience_store.has_reviews
        else Catalogue()
    )


class Corpus:
    """Every version of every review in a catalogue. A version's `row` is its place in the batches, end to end."""

    order: ClassVar[Literal["time", "random"]] = "time"
    shuffled_for: Windows | None = None
    """The windows for which the reviews' dates were shuffled, to make a random split."""

    def __init__(
        self, audience_store: AudienceStore, catalogue: Catalogue, scope: Scope | None = None
    ) -> None:
        self.audience_store, self.catalogue, self.scope = audience_store, catalogue, scope
        self._source = source_of(audience_store, scope)
        self._derived: dict[str, pl.DataFrame] = {}

    @functools.cached_property
    def stored(self) -> pl.DataFrame:
        """One row per version, without its text, whether it is in the scope or not."""
        facts = pl.concat(read_table(path, FACTS) for path in self.paths)
        return (
            facts.with_row_index("row").with_columns(day=pl.col("created_at").dt.date()).rechunk()
        )

    @functools.cached_property
    def versions(self) -> pl.DataFrame:
        """Those that are in the scope."""
        if not (self.scope and self.scope.narrowing):
            return self.stored
        facets = pl.concat(read_table(path, list(self.scope.narrowing)) for path in self.paths)
        return self.stored.filter(in_scope(facets, self.scope))

    @functools.cached_property
    def frozen_labels(self) -> pl.DataFrame | None:
        """In a frame, one row per version, as the labeller of its day saw them."""
        return read_table(path) if (path := self.audience_store.frozen / LABELS).exists() else None

    @property
    def newest_day(self) -> dt.date:
        if self.versions.is_empty():
            raise InputError(
                f"No review of {self._source.audience} has the platform, country and language that "
                f"audiences.{self.audience_store.audience} asks for; change those settings, or ingest such reviews."
            )
        day: dt.date = self.versions.select("day").max().item()
        return day

    def digest_until(self, day: dt.date) -> str:
        """Identifies what was known by the end of this day, whatever order or batches it came in."""
        known = self._by_version.filter(pl.col("known_from").dt.date() <= day)
        parts = (
            known["version"].to_numpy().tobytes(),
            known["known_from"].to_numpy().astype(np.int64).tobytes(),
        )
        scale = self.catalogue.scale
        return (
            digest(*parts)
            if scale == Catalogue().scale
            else digest(*parts, f"{scale[0]}-{scale[-1]}")
        )

    @functools.cached_property
    def _by_version(self) -> pl.DataFrame:
        return self.versions.select("version", "known_from").sort("version", "known_from")

    def fetch(self, rows: pl.Series, *columns: str) -> pl.DataFrame:
        """Stored columns of a few versions, in the order asked for."""
        stored = pl.scan_parquet(self.paths, glob=False).select(columns).with_row_index("row")
        found = stored.filter(pl.col("row").is_in(rows.implode())).collect()
        return (
            rows.to_frame("row")
            .join(found, on="row", how="left", maintain_order="left")
            .drop("row")
        )

    def quote(self, versions: Sequence[str]) -> dict[str, str]:
        """The title and text of a few versions, by their ids in decimal."""
        found = self.stored.filter(pl.col("version").cast(pl.String).is_in(list(versions)))
        texts = self.fetch(found["row"], "title", "text").select(QUOTED)
        return dict(zip(found["version"].cast(pl.String), texts.to_series(), strict=True))

    def derived(self, key: str, derive: Derivation) -> pl.DataFrame:
        """One row per version, computed once per batch. The key names the model or pattern that makes it."""
        if key not in self._derived:
            self._derived[key] = pl.concat(
                self._derive(path, key, derive) for path in self.paths
            ).rechunk()
        return self._derived[key]

    @functools.cached_property
    def paths(self) -> list[Path]:
        return [verified(self._source.batches / name) for name in self.catalogue.batches]

    def _derive(self, batch: Path, key: str, derive: Derivation) -> pl.DataFrame:
        path = self._source.derived / batch.stem / f"{digest(key)}.parquet"
        with contextlib.suppress(
            InputError, OSError
        ):  # Only a cache: what is missing or damaged is made again.
            os.utime(path)  # `gc` frees what has not been used for a while.
            return read_table(path)
        with ThreadPoolExecutor(_CHUNKS_AT_ONCE) as pool:
            table = pl.concat(pool.map(derive, _chunks(_texts(batch))))
        write_atomically(path, as_parquet(table))
        return table


def _chunks(texts: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Fewer rows at a time where the reviews are long."""
    size = texts.select(pl.sum_horizontal(pl.all().str.len_bytes().cast(pl.Int64)).sum()).item()
    return texts.iter_slices(min(_CHUNK_ROWS, 1 + _CHUNK_BYTES * texts.height // max(size, 1)))


@functools.lru_cache(maxsize=1)
def _texts(batch: Path) -> pl.DataFrame:
    return read_table(batch, ["title", "text"])


@functools.lru_cache(maxsize=1)
def open_corpus(audience_store: AudienceStore, catalogue: Catalogue, scope: Scope | None) -> Corpus:
    """Batches never change, so the steps and dates that one process runs share one copy."""
    return Corpus(audience_store, catalogue, scope)


def count_reviews(audience_store: AudienceStore) -> int:
    catalogue = read_catalogue(audience_store)
    return (
        Corpus(audience_store, catalogue).versions["review"].n_unique() if catalogue.batches else 0
    )


def source_of(audience_store: AudienceStore, scope: Scope | None) -> AudienceStore:
    """Where an audience's reviews are kept."""
    return audience_store.store.for_audience(scope.app) if scope and scope.app else audience_store


def current_corpus(audience_store: AudienceStore, scope: Scope | None = None) -> Corpus:
    source = source_of(audience_store, scope)
    if source != audience_store and audience_store.has_reviews:
        raise InputError(
            f"{audience_store.audience} has reviews of its own, so it cannot take those of {source.audience}; remove "
            f"audiences.{audience_store.audience}.app, or give that section another name."
        )
    catalogue = read_catalogue(source)
    if not catalogue.batches:
        raise InputError(
            f"The audience {source.audience} has no reviews; load some with "
            f"`hindcast ingest FILE --audience {source.audience}`."
        )
    return open_corpus(audience_store, catalogue, scope)
