"""The cache of values that are derived from each review's text, such as its embedding.

A night adds one small batch, so a cache for each batch would grow to thousands of files that every
run must open. Consecutive batches are therefore cached together as a *segment*, and a segment that
has gained batches is extended from its earlier cache.
"""

import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import polars as pl

from pipelines.progress import tracked
from pipelines.store.files import digest, read_table, write_disposable
from pipelines.store.locks import holding

Derivation = Callable[[pl.DataFrame], pl.DataFrame]
"""Maps a table of `title` and `text` to one row per review, using no other review for that row."""


class Condition(NamedTuple):
    """A derivation that gives one Boolean column, and the key under which it is cached."""

    key: str
    test: Derivation


_UNREADABLE = (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException)

_SEGMENT_ROWS = 100_000
"""A segment takes no further batch once it has this many rows, so no night rewrites more."""

# These bound the memory that a derivation needs.
_CHUNK_ROWS = 50_000
_CHUNK_BYTES = 10 * 2**20
_CHUNKS_AT_ONCE = 2
_MIN_CHUNK_ROWS = 5_000
"""Fewer reviews are not worth sharing between threads."""
_THREADS = ThreadPoolExecutor(_CHUNKS_AT_ONCE, "derive")
"""They are kept, because Polars compiles a pattern again in each new thread."""


@dataclass(frozen=True)
class Segment:
    batches: tuple[Path, ...]
    end_row: int
    """The row in the corpus that follows the last of these batches."""

    @functools.cached_property
    def folder_names(self) -> list[str]:
        """The name of the cache's folder for the first batch, the first two, and so on."""
        return list(itertools.accumulate((batch.stem for batch in self.batches), digest))

    def derive(
        self, cache: Path, key: str, derivation: Derivation, wanted: pl.Series | None
    ) -> pl.DataFrame:
        """The derivation's table for these batches. Only those that are not cached are read.

        `wanted` has a flag for each row of the corpus, and None stands for all of them.
        """
        file_name = f"{digest(key)}.arrow"
        with _one_process_at_a_time(cache / self.folder_names[-1] / file_name):
            return self._load_or_derive(cache, file_name, derivation, wanted)

    def _load_or_derive(
        self, cache: Path, file_name: str, derivation: Derivation, wanted: pl.Series | None
    ) -> pl.DataFrame:
        cached_batches, tables = self._longest_cached(cache, file_name)
        if cached_batches == len(self.batches):
            return tables[0]
        texts = _read_texts(self.batches[cached_batches:])
        if wanted is not None:
            texts = texts.filter(wanted[self.end_row - len(texts) : self.end_row])
        tables += tracked(_THREADS.map(derivation, _chunks(texts)), len(texts), "reviews", len)
        table = pl.concat(tables, rechunk=False)
        del tables
        for column in table.columns:  # One at a time, since each is briefly held twice.
            table = table.with_columns(table[column].rechunk())
        # Arrow's own format loads several times faster than Parquet.
        content = table.write_ipc(None, compression="lz4").getvalue()
        write_disposable(cache / self.folder_names[-1] / file_name, content)
        return table

    def _longest_cached(self, cache: Path, file_name: str) -> tuple[int, list[pl.DataFrame]]:
        """How many of the batches the cache has, with their table if it has any."""
        folders = {path.name for path in cache.glob("*")}
        for count in range(len(self.batches), 0, -1):
            if self.folder_names[count - 1] in folders:
                path = cache / self.folder_names[count - 1] / file_name
                with contextlib.suppress(*_UNREADABLE):
                    os.utime(path)  # Tidying frees what has not been used for a while.
                    return count, [pl.read_ipc(path.read_bytes())]
        return 0, []


def segments_of(batches: Sequence[Path], row_counts: Sequence[int]) -> list[Segment]:
    segments = []
    first_batch = first_row = 0
    for end_batch, end_row in enumerate(itertools.accumulate(row_counts), start=1):
        if end_row - first_row >= _SEGMENT_ROWS or end_batch == len(batches):
            segments.append(Segment(tuple(batches[first_batch:end_batch]), end_row))
            first_batch, first_row = end_batch, end_row
    return segments


@contextlib.contextmanager
def _one_process_at_a_time(path: Path) -> Iterator[None]:
    """While the file is missing, wait for any process that is making it, and keep others out."""
    if path.exists():
        yield
        return
    lock = path.with_suffix(".lock")
    with holding(lock):
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


def _chunks(texts: pl.DataFrame) -> list[pl.DataFrame]:
    """Slice a table into at least one chunk. Chunks have fewer rows when the reviews are long."""
    size = texts.select(pl.sum_horizontal(pl.all().str.len_bytes().cast(pl.Int64)).sum()).item()
    rows_that_fit = 1 + _CHUNK_BYTES * texts.height // max(size, 1)
    equal_share = max(_MIN_CHUNK_ROWS, 1 + texts.height // _CHUNKS_AT_ONCE)
    return list(texts.iter_slices(min(_CHUNK_ROWS, rows_that_fit, equal_share))) or [texts]


@functools.lru_cache(maxsize=1)
def _read_texts(batches: tuple[Path, ...]) -> pl.DataFrame:
    return pl.concat(read_table(batch, ["title", "text"]) for batch in batches)
