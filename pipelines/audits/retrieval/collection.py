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

MAX_REVIEWS = 100_000
METADATA = ("rating", "platform", "app_version", "country", "language")
_MIN_TERMS = 3
_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff가-힣]"
"""Scripts that join a word to its particles or neighbours."""


@dataclass(frozen=True, eq=False)
class Collection:
    """Reviews to search, with their terms and embeddings, which are computed on first use."""

    reviews: pl.DataFrame
    """The columns `key`, `review_id`, `title`, `text` and any of `METADATA`, oldest first."""

    @classmethod
    def of(cls, training: TrainingReviews) -> "Collection":
        """The newest training reviews that have text.

        A key names one version of a review, so a judgement lapses when the review is edited.
        """
        newest = training.take(training.newest_with_text(MAX_REVIEWS))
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
        """Whether each review has under three different terms, as "great app" does."""
        return (self.terms.list.n_unique() < _MIN_TERMS).to_numpy()

    @functools.cached_property
    def repeats(self) -> NDArray[np.bool_]:
        """Whether each review has exactly the terms of a newer one, in any order."""
        return ~self.terms.list.unique().list.sort().is_last_distinct().to_numpy()

    def have_phrase(self, positions: NDArray[np.intp], phrase: str) -> bool:
        """Whether any review at these positions has the phrase, ignoring case and punctuation."""
        texts = self.texts.gather(positions)
        if re.search(_UNSPACED, phrase):
            return texts.str.to_lowercase().str.contains(phrase.lower(), literal=True).any()
        wanted, *reviews = tokens(pl.concat([pl.Series([phrase]), texts])).list.join(" ")
        return bool(wanted) and any(f" {wanted} " in f" {review} " for review in reviews)
