"""A theme or feature, and which reviews mention it."""

from typing import Literal

import polars as pl

from pipelines.reviews.selection import WORDS, Selection
from pipelines.store.files import Document


class Topic(Document):
    """A subject that a review mentions or does not. `name` goes into question ids and `label` into sentences."""

    name: str
    label: str
    pattern: str
    source: Literal["builtin", "configured", "discovered"]
    training_mentions: int = 0

    def found_in(self, text: pl.Expr) -> pl.Expr:
        return text.str.contains(f"(?i){self.pattern}")


def mentions(reviews: Selection, topic: Topic) -> pl.Series:
    def match(texts: pl.DataFrame) -> pl.DataFrame:
        return texts.lazy().select(mentions=topic.found_in(WORDS)).collect(engine="streaming")

    return reviews.derived(f"mentions/1/{topic.pattern}", match, "mentions")
