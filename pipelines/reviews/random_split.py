"""A random split, made by shuffling the reviews' dates and then splitting by time as usual.

Each side keeps its size and every baseline and check works unchanged, but dates carry no meaning.
"""

import functools
from typing import Any

import polars as pl

from pipelines.reviews.corpus import Corpus
from pipelines.reviews.split import assign_sides
from pipelines.reviews.windows import Windows

_TIME_COLUMNS = ("created_at", "known_from", "day")


class ShuffledCorpus(Corpus):
    """A corpus in which the reviews of two windows have exchanged their dates at random."""

    order = "random"
    shuffled_for: Windows

    def __init__(self, original: Corpus, windows: Windows) -> None:
        super().__init__(original.audience_store, original.catalogue, original.scope)
        self.original = original
        self.shuffled_for = windows

    def __reduce__(self) -> tuple[Any, ...]:
        return shuffle_dates, (self.original, self.shuffled_for)

    @functools.cached_property
    def versions(self) -> pl.DataFrame:
        """One version of each review in either window, with its shuffled times."""
        rows = assign_sides(self.original.spans, self.shuffled_for)["row"]
        versions = self.original.stored[rows]
        times = versions.select(_TIME_COLUMNS).sort(_TIME_COLUMNS)
        # The keys are hashes, so their order is random and yet independent of the files' order.
        return versions.sort("version", "review").with_columns(times)

    @functools.cached_property
    def stored(self) -> pl.DataFrame:
        shuffled_times = self.versions.select("row", *_TIME_COLUMNS)
        return self.original.stored.update(shuffled_times, on="row").sort("row")


@functools.lru_cache(maxsize=1)
def shuffle_dates(corpus: Corpus, windows: Windows) -> ShuffledCorpus:
    return ShuffledCorpus(corpus, windows)
