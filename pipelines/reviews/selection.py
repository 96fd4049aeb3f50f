"""Some of a corpus's reviews, each in one version."""

import functools
from dataclasses import dataclass

import polars as pl

from pipelines.reviews.corpus import Corpus, Derivation
from pipelines.reviews.windows import Windows

WORDS = pl.col("title").fill_null("") + " " + pl.col("text").fill_null("")
"""What a pattern is matched against."""


@dataclass(frozen=True, eq=False)
class Selection:
    """Reviews in order of time. Every method gives one row for each of them, and nothing about any other."""

    corpus: Corpus
    rows: pl.Series
    windows: Windows

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def scale(self) -> range:
        return self.corpus.catalogue.scale

    @functools.cached_property
    def facts(self) -> pl.DataFrame:
        return self.corpus.stored.select(
            "review", "version", "day", "rating", "platform", "has_text"
        )[self.rows]

    def derived(self, key: str, derive: Derivation, column: str) -> pl.Series:
        return self.corpus.derived(key, derive)[column].gather(self.rows)

    def texts(self, words: pl.Expr = WORDS) -> pl.Series:
        return self.corpus.fetch(self.rows, "title", "text").select(words).to_series()
