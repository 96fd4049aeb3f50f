"""The codebook: the topics and lexicon that are chosen from training, and label both windows."""

import itertools
from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

import polars as pl

from pipelines.config.settings import Method, TopicSettings
from pipelines.method.labels import builtin, discovery
from pipelines.method.labels.lookalikes import fit_lookalikes
from pipelines.method.labels.sentiment import Lexicon, learn_lexicon, tones
from pipelines.method.labels.topics import Topic, mentions, pattern_matches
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


_label_cache: WeakKeyDictionary[Selection, tuple[Codebook, pl.DataFrame]] = WeakKeyDictionary()
"""The last labelling of each selection, since three steps label the same training reviews."""


def theme_column(name: str) -> str:
    return f"theme:{name}"


def feature_column(name: str) -> str:
    return f"feature:{name}"


def label(reviews: Selection, codebook: Codebook) -> pl.DataFrame:
    """One row per review: its facts, and the columns of `labels_of`."""
    if reviews not in _label_cache or _label_cache[reviews][0] != codebook:
        _label_cache[reviews] = codebook, _label(reviews, codebook)
    return _label_cache[reviews][1]


def _label(reviews: Selection, codebook: Codebook) -> pl.DataFrame:
    frozen = reviews.frozen_labels
    return reviews.facts.hstack(labels_of(reviews, codebook) if frozen is None else frozen)


def labels_of(reviews: Selection, codebook: Codebook) -> pl.DataFrame:
    """Each review's themes, its tone on each feature, and its rating from 0 as `stars`."""
    return reviews.facts.select(
        *(mentions(reviews, theme).alias(theme_column(theme.name)) for theme in codebook.themes),
        *(
            tones(reviews, topic, codebook.lexicon).alias(feature_column(topic.name))
            for topic in codebook.features
        ),
        stars=pl.col("rating") - reviews.scale[0],
    )


def build_codebook(training: TrainingReviews, method: Method) -> Codebook:
    """Choose the themes and features, and learn the lexicon, from the training reviews."""
    with_features = "feature_sentiment" in method.questions.families
    sample = training.take(training.newest_with_text(_SAMPLE))
    texts = sample.texts()
    discovering = method.themes.discover or (with_features and method.features.discover)
    candidates = discovery.candidates(texts) if discovering and len(texts) else []
    # Anyone can predict "hardly ever mentioned", so a rare topic would flatter the mean score.
    with_text = int(training.facts["has_text"].sum())
    min_mentions = max(method.questions.min_answers, _LEAST_SHARE * with_text)

    def frequent(topics: Iterable[Topic]) -> list[Topic]:
        counted = [_with_mention_count(training, topic) for topic in topics]
        return [topic for topic in counted if topic.training_mentions >= min_mentions]

    def choose(settings: TopicSettings, built_in: Sequence[Topic]) -> list[Topic]:
        topics = [_with_mention_count(training, topic) for topic in configured(settings)]
        unwanted = {*settings.patterns, *settings.exclude}
        to_discover = settings.discover
        if settings.builtin:
            applicable = frequent(
                _with_lookalikes(sample, topic) for topic in built_in if topic.name not in unwanted
            )
            topics += applicable
            if not applicable:
                # The reviews are in another language, so discovery replaces the built-in topics.
                to_discover *= 2
        wanted = [topic for topic in candidates if topic.name not in unwanted]
        known = {topic.name: pattern_matches(sample, topic) for topic in topics}
        distinct = discovery.distinct_topics(wanted, known, texts)
        discovered = frequent(itertools.islice(distinct, to_discover))
        return sorted([*topics, *discovered], key=lambda topic: topic.name)

    themes = choose(method.themes, builtin.THEMES)
    features = choose(method.features, builtin.FEATURES) if with_features else []
    by_platform = training.facts["platform"].drop_nulls().value_counts().sort("platform")
    return Codebook(
        themes=themes,
        features=features,
        lexicon=learn_lexicon(training) if features else Lexicon(terms=[], leanings=[]),
        shared_mentions=_count_shared_mentions(training, themes),
        platforms=dict(by_platform.iter_rows()),
        scale=list(training.scale),
    )


def configured(settings: TopicSettings) -> list[Topic]:
    """The topics that the user defined with patterns."""
    return [
        Topic(name=name, label=f"“{name}”", pattern=pattern, source="configured")
        for name, pattern in settings.patterns.items()
    ]


def _count_shared_mentions(
    training: TrainingReviews, themes: Sequence[Topic]
) -> dict[str, dict[str, int]]:
    found = {theme.name: mentions(training, theme) for theme in themes}
    return {a: {b: int((found[a] & found[b]).sum()) for b in found if a < b} for a in found}


def _with_lookalikes(sample: TrainingReviews, topic: Topic) -> Topic:
    if topic not in builtin.INTENTS:
        return topic
    learnt = fit_lookalikes(
        embeddings_of(sample), terms_of(sample), mentions(sample, topic).to_numpy()
    )
    return topic.model_copy(update={"lookalikes": learnt})


def _with_mention_count(training: TrainingReviews, topic: Topic) -> Topic:
    return topic.model_copy(update={"training_mentions": int(mentions(training, topic).sum())})
