"""An audience's stored reviews.

A review has one *version* for each time that it was written or edited. Versions are stored in
*batches*, which are Parquet files that never change. A *catalogue* lists the current batches.
"""

import datetime as dt
import functools
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.config.scope import Scope
from pipelines.errors import InputError
from pipelines.reviews.derived import Derivation, Segment, segments_of
from pipelines.reviews.readers.facets import in_scope
from pipelines.reviews.windows import Windows
from pipelines.store.files import (
    Document,
    digest,
    read_document,
    read_table,
    verified,
)
from pipelines.store.queries import query
from pipelines.store.store import AudienceStore

_TITLE_STEM = pl.col("title").str.replace(r"(…|\.{3})$", "").str.replace_all(r"\s+", "")
_TITLE_REPEATS_TEXT = (
    pl.col("text").str.replace_all(r"\s+", "").str.starts_with(_TITLE_STEM).fill_null(False)
)
QUOTED = pl.concat_str(
    pl.when(~_TITLE_REPEATS_TEXT).then("title"), "text", separator=": ", ignore_nulls=True
)
"""A review as "title: text", for showing to people.

A title that only repeats the start of the text is left out. Trustpilot generates such titles.
"""

FACTS = ["review", "version", "created_at", "known_from", "rating", "platform", "has_text"]
"""The columns that are kept in memory for every version. Text is read from disk when needed."""
LABELS = "labels.parquet"
_BLOCK_ROWS = 50_000


class Catalogue(Document):
    """The file names of an audience's current batches, and the scale of their ratings."""

    batches: tuple[str, ...] = ()
    lowest_rating: int = 1
    highest_rating: int = 5

    @property
    def scale(self) -> range:
        return range(self.lowest_rating, self.highest_rating + 1)


def read_catalogue(audience_store: AudienceStore) -> Catalogue:
    if not audience_store.has_reviews:
        return Catalogue()
    return read_document(audience_store.catalogue, Catalogue)


class Corpus:
    """Every version of every review in a catalogue.

    A version's `row` is its position in the catalogue's batches, taken one after another.
    """

    order: ClassVar[Literal["time", "random"]] = "time"
    shuffled_for: Windows | None = None
    """The windows for which the reviews' dates were shuffled, to make a random split."""

    def __init__(
        self, audience_store: AudienceStore, catalogue: Catalogue, scope: Scope | None = None
    ) -> None:
        self.audience_store = audience_store
        self.catalogue = catalogue
        self.scope = scope
        self._source = source_of(audience_store, scope)
        self._derived: dict[str, pl.DataFrame] = {}
        self._digests: dict[dt.date, str] = {}
        self._locks: dict[str, threading.Lock] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the same catalogue, and is sent no review."""
        return open_corpus, (self.audience_store, self.catalogue, self.scope)

    def load(self) -> None:
        """Read and sort now what every date needs, which is otherwise done on first use."""
        _ = self._by_version, self.spans

    @functools.cached_property
    def stored(self) -> pl.DataFrame:
        """One row per version, without its text, whether it is in the scope or not."""
        facts = pl.concat(self._facts_by_batch)
        return (
            facts.with_row_index("row").with_columns(day=pl.col("created_at").dt.date()).rechunk()
        )

    @functools.cached_property
    def has_text(self) -> NDArray[np.bool_]:
        return self.stored["has_text"].to_numpy()

    @functools.cached_property
    def versions(self) -> pl.DataFrame:
        """The rows of `stored` that match the scope's platform, country and language."""
        if not (self.scope and self.scope.narrowing):
            return self.stored
        facets = pl.concat(read_table(path, list(self.scope.narrowing)) for path in self.paths)
        return self.stored.filter(in_scope(facets, self.scope))

    @functools.cached_property
    def spans(self) -> pl.DataFrame:
        """When each of `versions` counts, which every date's split shares."""
        return spans_of(self.versions)

    @functools.cached_property
    def frozen_labels(self) -> pl.DataFrame | None:
        """The labels that a frozen frame stored for each version, or None outside a frame."""
        path = self.audience_store.frozen / LABELS
        return read_table(path) if path.exists() else None

    @property
    def newest_day(self) -> dt.date:
        if self.versions.is_empty():
            raise InputError(
                f"No review of {self._source.audience} has the platform, country and language "
                f"that audiences.{self.audience_store.audience} asks for; change those settings, "
                "or ingest such reviews."
            )
        day: dt.date = self.versions.select("day").max().item()
        return day

    def digest_until(self, day: dt.date) -> str:
        """A hash of the versions known by the end of a day, regardless of order and batching."""
        if day not in self._digests:
            self._digests[day] = self._digest_until(day)
        return self._digests[day]

    def _digest_until(self, day: dt.date) -> str:
        known = self._by_version.filter(pl.col("known_from").dt.date() <= day)
        parts = (
            known["version"].to_numpy().tobytes(),
            known["known_from"].to_numpy().astype(np.int64).tobytes(),
        )
        scale = self.catalogue.scale
        if scale == Catalogue().scale:
            return digest(*parts)
        return digest(*parts, f"{scale[0]}-{scale[-1]}")

    @functools.cached_property
    def _by_version(self) -> pl.DataFrame:
        return self.versions.select("version", "known_from").sort("version", "known_from")

    def fetch(self, rows: pl.Series, *columns: str) -> pl.DataFrame:
        """Read columns of a few versions from disk, in the order of `rows`."""
        wanted = rows.to_numpy()
        first, last = (int(wanted.min()), int(wanted.max())) if len(wanted) else (0, 0)
        block = first // _BLOCK_ROWS
        if block == last // _BLOCK_ROWS:
            blocks = [_read_block(tuple(self.paths), block, column) for column in columns]
            return pl.DataFrame(blocks)[rows - block * _BLOCK_ROWS]
        stored = pl.scan_parquet(self.paths, glob=False).select(columns)
        between = stored.slice(first, last - first + 1).with_row_index("row", offset=first)
        found = between.filter(pl.col("row").is_in(rows.implode())).collect()
        return (
            rows.to_frame("row")
            .join(found, on="row", how="left", maintain_order="left")
            .drop("row")
        )

    def quote(self, versions: Sequence[str]) -> dict[str, str]:
        """The title and text of a few versions, keyed by each version's hash in decimal."""
        found = self.stored.filter(pl.col("version").cast(pl.String).is_in(list(versions)))
        texts = self.fetch(found["row"], "title", "text").select(QUOTED)
        return dict(zip(found["version"].cast(pl.String), texts.to_series(), strict=True))

    def derived(
        self, key: str, derive: Derivation, wanted: pl.Series | None = None
    ) -> pl.DataFrame:
        """The result of `derive` for every version, or for each that is `wanted`, cached on disk.

        `key` names the cache entry, so it must identify the model or pattern that `derive` uses,
        and the rule for what is wanted.
        """
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._derived:
                cache = self._source.derived
                tables = [segment.derive(cache, key, derive, wanted) for segment in self.segments]
                self._derived[key] = pl.concat(tables).rechunk()
        return self._derived[key]

    @functools.cached_property
    def paths(self) -> list[Path]:
        return [verified(self._source.batches / name) for name in self.catalogue.batches]

    @functools.cached_property
    def row_counts(self) -> list[int]:
        """How many versions each batch has."""
        return [len(facts) for facts in self._facts_by_batch]

    @functools.cached_property
    def segments(self) -> list[Segment]:
        return segments_of(self.paths, self.row_counts)

    @functools.cached_property
    def _facts_by_batch(self) -> list[pl.DataFrame]:
        return [read_table(path, FACTS) for path in self.paths]


@functools.lru_cache(maxsize=4)
def _read_block(batches: tuple[Path, ...], block: int, column: str) -> pl.Series:
    """One column of a range of rows. It is kept, because a date fetches nearby rows many times."""
    stored = pl.scan_parquet(list(batches), glob=False).select(column)
    return stored.slice(block * _BLOCK_ROWS, _BLOCK_ROWS).collect().to_series().rechunk()


def spans_of(versions: pl.DataFrame) -> pl.DataFrame:
    columns = versions.select("row", "review", "version", "created_at", "known_from", "day")
    return query("version_spans", {"versions": columns})


@functools.lru_cache(maxsize=1)
def open_corpus(audience_store: AudienceStore, catalogue: Catalogue, scope: Scope | None) -> Corpus:
    """The corpus of a catalogue. It is cached, which is safe because batches never change."""
    return Corpus(audience_store, catalogue, scope)


def count_reviews(audience_store: AudienceStore) -> int:
    catalogue = read_catalogue(audience_store)
    if not catalogue.batches:
        return 0
    return Corpus(audience_store, catalogue).versions["review"].n_unique()


def source_of(audience_store: AudienceStore, scope: Scope | None) -> AudienceStore:
    """The store that holds an audience's reviews: its own, or that of the app it borrows from."""
    return audience_store.store.for_audience(scope.app) if scope and scope.app else audience_store


def current_corpus(audience_store: AudienceStore, scope: Scope | None = None) -> Corpus:
    """Open the audience's reviews as they are stored now. Raises if it has none."""
    source = source_of(audience_store, scope)
    if source != audience_store and audience_store.has_reviews:
        name = audience_store.audience
        raise InputError(
            f"{name} has reviews of its own, so it cannot take those of {source.audience}; "
            f"remove audiences.{name}.app, or give that section another name."
        )
    catalogue = read_catalogue(source)
    if not catalogue.batches:
        raise InputError(
            f"The audience {source.audience} has no reviews; load some with "
            f"`hindcast ingest FILE --audience {source.audience}`."
        )
    return open_corpus(audience_store, catalogue, scope)
