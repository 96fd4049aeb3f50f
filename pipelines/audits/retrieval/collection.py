"""The reviews that a concept is searched for in."""

import functools
import re
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.method.text.embedding import embed
from pipelines.method.text.words import Words, split_words, terms, tokens
from pipelines.reviews.selection import WORDS
from pipelines.reviews.training import TrainingReviews

MOST_REVIEWS = 100_000
METADATA = ("rating", "platform", "app_version", "country", "language")
_LEAST_TERMS = 3
_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff가-힣]"
"""Scripts that join a word to its particles or neighbours."""


@dataclass(frozen=True, eq=False)
class Collection:
    reviews: pl.DataFrame
    """Oldest first: a `key`, `review_id`, `title` and `text` for each, and whichever of `METADATA` are known."""

    @classmethod
    def of(cls, training: TrainingReviews) -> "Collection":
        """The newest that have text. A key names a version, so a judgement does not outlive an edit."""
        newest = training.take(training.newest_with_text(MOST_REVIEWS))
        reviews = newest.fetch("version", "review_id", "title", "text", *METADATA)
        return cls(reviews.with_columns(key=pl.col("version").cast(pl.String)))

    def __len__(self) -> int:
        return len(self.reviews)

    @functools.cached_property
    def keys(self) -> list[str]:
        return self.reviews["key"].to_list()

    @functools.cached_property
    def texts(self) -> pl.Series:
        return self.reviews.select(WORDS).to_series()

    @functools.cached_property
    def words(self) -> Words:
        return split_words(self.texts)

    @functools.cached_property
    def terms(self) -> pl.Series:
        return terms(self.words)

    @functools.cached_property
    def embeddings(self) -> NDArray[np.int8]:
        return embed(self.words)

    @functools.cached_property
    def boilerplate(self) -> NDArray[np.bool_]:
        """Reviews with under three different terms, such as "great app", which tell a reader nothing."""
        return (self.terms.list.n_unique() < _LEAST_TERMS).to_numpy()

    @functools.cached_property
    def repeats(self) -> NDArray[np.bool_]:
        """Reviews with just the same terms as a newer one, in any order."""
        return ~self.terms.list.unique().list.sort().is_last_distinct().to_numpy()

    def have_phrase(self, positions: NDArray[np.intp], phrase: str) -> bool:
        """Whether one of these has the very words in order, whatever the case and punctuation."""
        if re.search(_UNSPACED, phrase):
            return (
                self.texts.gather(positions)
                .str.to_lowercase()
                .str.contains(phrase.lower(), literal=True)
                .any()
            )
        wanted, *written = tokens(
            pl.concat([pl.Series([phrase]), self.texts.gather(positions)])
        ).list.join(" ")
        return bool(wanted) and any(f" {wanted} " in f" {text} " for text in written)
