"""An ordinary random split, made by dealing the reviews' dates out again and then splitting by time.

Each side keeps its size, and every baseline and check works unchanged, but a date no longer says anything.
"""

import functools

import polars as pl

from pipelines.reviews.corpus import Corpus
from pipelines.reviews.split import sides_of
from pipelines.reviews.windows import Windows

_TIMES = ("created_at", "known_from", "day")


class ShuffledCorpus(Corpus):
    order = "random"
    shuffled_for: Windows

    def __init__(self, original: Corpus, windows: Windows) -> None:
        super().__init__(original.audience_store, original.catalogue, original.scope)
        self.original, self.shuffled_for = original, windows

    @functools.cached_property
    def versions(self) -> pl.DataFrame:
        """One for each review on either side. They are dealt in the order of their hashes, whatever the files' was."""
        by_time = self.original.stored[sides_of(self.original.versions, self.shuffled_for)["row"]]
        return by_time.sort("version", "review").with_columns(by_time.select(_TIMES).sort(_TIMES))

    @functools.cached_property
    def stored(self) -> pl.DataFrame:
        return self.original.stored.update(self.versions.select("row", *_TIMES), on="row").sort(
            "row"
        )


@functools.lru_cache(maxsize=1)
def shuffled(corpus: Corpus, windows: Windows) -> ShuffledCorpus:
    return ShuffledCorpus(corpus, windows)
