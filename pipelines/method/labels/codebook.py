"""The frozen labeller: chosen on the training window, then applied unchanged to both sides."""

import itertools
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import polars as pl

from pipelines.config.settings import Method, TopicSettings
from pipelines.method.labels import builtin, discovery
from pipelines.method.labels.lookalikes import fit_lookalikes
from pipelines.method.labels.sentiment import Lexicon, learn_lexicon, tones
from pipelines.method.labels.topics import Topic, mentions
from pipelines.method.text.index import embeddings_of, terms_of
from pipelines.reviews.selection import Selection
from pipelines.reviews.training import TrainingReviews
from pipelines.store.files import Document

_SAMPLE = 5_000
_LEAST_SHARE = 0.005


class Codebook(Document):
    """What reviews are labelled with, and the training counts by which questions are chosen."""

    themes: list[Topic]
    features: list[Topic]
    lexicon: Lexicon
    shared_mentions: dict[str, dict[str, int]]
    """For themes a before b, how many training reviews mention both."""
    platforms: dict[str, int]
    scale: list[int]


_labelled: WeakKeyDictionary[Selection, tuple[Codebook, pl.DataFrame]] = WeakKeyDictionary()
"""Three steps label the same training reviews."""


def theme_column(name: str) -> str:
    return f"theme:{name}"


def feature_column(name: str) -> str:
    return f"feature:{name}"


def label(reviews: Selection, codebook: Codebook) -> pl.DataFrame:
    """One row per review: its facts, its `stars` counted from 0, its themes, and its tone on each feature."""
    if reviews not in _labelled or _labelled[reviews][0] != codebook:
        _labelled[reviews] = codebook, _label(reviews, codebook)
    return _labelled[reviews][1]


def _label(reviews: Selection, codebook: Codebook) -> pl.DataFrame:
    frozen = reviews.frozen_labels
    return reviews.facts.hstack(labels_of(reviews, codebook) if frozen is None else frozen)


def labels_of(reviews: Selection, codebook: Codebook) -> pl.DataFrame:
    return reviews.facts.select(
        *(mentions(reviews, theme).alias(theme_column(theme.name)) for theme in codebook.themes),
        *(
            tones(reviews, topic, codebook.lexicon).alias(feature_column(topic.name))
            for topic in codebook.features
        ),
        stars=pl.col("rating") - reviews.scale[0],
    )


def build_codebook(training: TrainingReviews, method: Method) -> Codebook:
    with_features = "feature_sentiment" in method.questions.families
    sample = training.take(training.newest_with_text(_SAMPLE))
    texts = sample.texts()
    discovering = method.themes.discover or (with_features and method.features.discover)
    offered = discovery.candidates(texts) if discovering and len(texts) else []
    # Everyone predicts "hardly ever mentioned" perfectly, so a topic that does not apply would flatter the average.
    least = max(method.questions.min_answers, _LEAST_SHARE * int(training.facts["has_text"].sum()))

    def choose(settings: TopicSettings, standard: Sequence[Topic]) -> list[Topic]:
        topics = [_counted(training, topic) for topic in configured(settings)]
        unwanted = {*settings.patterns, *settings.exclude}
        room = settings.discover
        if settings.builtin:
            counted = (
                _counted(training, _taught(sample, topic))
                for topic in standard
                if topic.name not in unwanted
            )
            applicable = [topic for topic in counted if topic.training_mentions >= least]
            topics += applicable
            room *= (
                1 if applicable else 2
            )  # In another language, discovery stands in for the built-in list.
        wanted = [topic for topic in offered if topic.name not in unwanted]
        found = (
            _counted(training, topic)
            for topic in itertools.islice(discovery.novel(wanted, topics, texts), room)
        )
        discovered = [topic for topic in found if topic.training_mentions >= least]
        return sorted([*topics, *discovered], key=lambda topic: topic.name)

    themes = choose(method.themes, builtin.THEMES)
    features = choose(method.features, builtin.FEATURES) if with_features else []
    found = {theme.name: mentions(training, theme) for theme in themes}
    return Codebook(
        themes=themes,
        features=features,
        lexicon=learn_lexicon(training) if features else Lexicon(terms=[], leanings=[]),
        shared_mentions={
            a: {b: int((found[a] & found[b]).sum()) for b in found if a < b} for a in found
        },
        platforms=dict(
            training.facts["platform"].drop_nulls().value_counts().sort("platform").iter_rows()
        ),
        scale=list(training.scale),
    )


def configured(settings: TopicSettings) -> list[Topic]:
    return [
        Topic(name=name, label=f"“{name}”", pattern=pattern, source="configured")
        for name, pattern in settings.patterns.items()
    ]


def _taught(sample: TrainingReviews, topic: Topic) -> Topic:
    if topic not in builtin.INTENTS:
        return topic
    learnt = fit_lookalikes(
        embeddings_of(sample), terms_of(sample), mentions(sample, topic).to_numpy()
    )
    return topic.model_copy(update={"lookalikes": learnt})


def _counted(training: TrainingReviews, topic: Topic) -> Topic:
    return topic.model_copy(update={"training_mentions": int(mentions(training, topic).sum())})
