"""The codebook: the topics and lexicon that are chosen from training, and label both windows."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import polars as pl

from pipelines.config.settings import Method
from pipelines.method.labels import builtin
from pipelines.method.labels.business import APP, subject_of
from pipelines.method.labels.choosing import TopicChooser
from pipelines.method.labels.sentiment import Lexicon, learn_lexicon, tones
from pipelines.method.labels.topics import Topic, mentions
from pipelines.reviews.selection import Selection
from pipelines.reviews.training import TrainingReviews
from pipelines.store.files import Document


class Codebook(Document):
    """What reviews are labelled with, and the training counts by which questions are chosen."""

    themes: list[Topic]
    features: list[Topic]
    lexicon: Lexicon
    shared_mentions: dict[str, dict[str, int]]
    """For themes a before b, how many training reviews mention both."""
    platforms: dict[str, int]
    scale: list[int]
    subject: str = APP
    """What the questions say is being rated."""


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
    chooser = TopicChooser(training, method.questions.min_answers)
    subject = subject_of(chooser.sample)
    themes = chooser.choose(method.themes, builtin.fitting(builtin.THEMES, subject))
    features = []
    if with_features:
        features = chooser.choose(method.features, builtin.fitting(builtin.FEATURES, subject))
    if method.labeller == "nli":
        features = [feature.with_local_model() for feature in features]
    by_platform = training.facts["platform"].drop_nulls().value_counts().sort("platform")
    return Codebook(
        themes=themes,
        features=features,
        lexicon=learn_lexicon(training) if features else Lexicon(terms=[], leanings=[]),
        shared_mentions=_count_shared_mentions(training, themes),
        platforms=dict(by_platform.iter_rows()),
        scale=list(training.scale),
        subject=subject,
    )


def _count_shared_mentions(
    training: TrainingReviews, themes: Sequence[Topic]
) -> dict[str, dict[str, int]]:
    found = {theme.name: mentions(training, theme) for theme in themes}
    return {a: {b: int((found[a] & found[b]).sum()) for b in found if a < b} for a in found}
