"""A theme or feature, and which reviews mention it."""

from typing import Literal
from weakref import WeakKeyDictionary

import polars as pl

from pipelines.method.labels.inference import TONE, Inference
from pipelines.method.labels.lookalikes import Lookalikes
from pipelines.method.text.index import embeddings_of, terms_of
from pipelines.reviews.derived import Condition
from pipelines.reviews.selection import WORDS, Selection
from pipelines.store.files import Document


class Topic(Document):
    """A theme or feature. Its `name` goes into question ids, and its `label` into sentences."""

    name: str
    label: str
    pattern: str
    unless: str | None = None
    """A pattern that is removed from the text first, so that "no bugs" reports no problem."""
    source: Literal["builtin", "configured", "discovered"]
    training_mentions: int = 0
    lookalikes: Lookalikes | None = None
    """A classifier learnt from training. The reviews that it picks count as mentions too."""
    tone_by: Inference | None = None
    """What a local model is asked about a feature's tone, in place of the word lists."""

    @property
    def patterns(self) -> str:
        """`pattern` and `unless` as one string."""
        return f"{self.pattern}\0{self.unless}" if self.unless else self.pattern

    @property
    def rule(self) -> str:
        """The patterns and `tone_by` as one string, to tell whether the definition changed."""
        if self.tone_by is None:
            return self.patterns
        return f"{self.patterns}\0{self.tone_by.model_dump_json()}"

    def with_local_model(self) -> "Topic":
        """This feature with its tone read by the model. Its pattern still finds the mentions."""
        return self.model_copy(update={"tone_by": TONE})

    def found_in(self, text: pl.Expr) -> pl.Expr:
        """Whether the text matches the pattern, in any case. Lookalikes are not considered."""
        if self.unless:
            text = text.str.replace_all(f"(?i){self.unless}", ".")
        return text.str.contains(f"(?i){self.pattern}")


_predictions: WeakKeyDictionary[Selection, dict[tuple[int, ...], pl.Series]] = WeakKeyDictionary()
"""Each selection's lookalikes by classifier, since a date asks for them three times."""


def mentions(reviews: Selection, topic: Topic) -> pl.Series:
    """For each review, whether it matches the topic's pattern or is one of its lookalikes."""
    matched = pattern_matches(reviews, topic)
    if topic.lookalikes is None:
        return matched
    predictions = _predictions.setdefault(reviews, {})
    classifier = (*topic.lookalikes.weights, topic.lookalikes.threshold)
    if classifier not in predictions:
        found = topic.lookalikes.predict(embeddings_of(reviews), terms_of(reviews))
        predictions[classifier] = pl.Series(found)
    return matched | predictions[classifier]


def pattern_matches(reviews: Selection, topic: Topic) -> pl.Series:
    """For each review, whether it matches the pattern. The whole corpus is matched, and cached."""
    return reviews.meet(matching(topic))


def matching(topic: Topic) -> Condition:
    def match(texts: pl.DataFrame) -> pl.DataFrame:
        return texts.lazy().select(mentions=topic.found_in(WORDS)).collect(engine="streaming")

    return Condition(f"mentions/1/{topic.patterns}", match)
