"""Choosing an audience's topics: the user's own, built-in ones, and discovered ones."""

import dataclasses
import datetime as dt
import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pipelines.config.settings import TopicSettings
from pipelines.method.labels import builtin, discovery
from pipelines.method.labels.lookalikes import fit_lookalikes
from pipelines.method.labels.topics import Topic, mentions, pattern_matches
from pipelines.method.labels.word_patterns import users_pattern
from pipelines.method.text.index import embeddings_of, terms_of
from pipelines.reviews.training import TrainingReviews
from pipelines.store.files import digest

_SAMPLE = 5_000
_LEAST_SHARE = 0.005
_FEW_BUILT_IN = 3
_INTENTS = {topic.name for topic in builtin.INTENTS}


@dataclass(frozen=True)
class TopicChooser:
    training: TrainingReviews
    min_answers: int

    @functools.cached_property
    def sample(self) -> TrainingReviews:
        return self.training.take(self.training.newest_with_text(_SAMPLE))

    def choose(self, settings: TopicSettings, built_in: Sequence[Topic]) -> list[Topic]:
        """The topics that these settings give, in order of name."""
        topics = [self._counted(topic) for topic in configured(settings)]
        unwanted = {*(topic.name for topic in topics), *settings.exclude}
        to_discover = settings.discover
        # These come first because they need no index, which another process may still be making.
        candidates = _candidates(self._settled) if to_discover and len(self.sample) else None
        if settings.builtin:
            wanted = (topic for topic in built_in if topic.name not in unwanted)
            applicable = self._frequent(map(self._with_lookalikes, wanted))
            topics += applicable
            if len(applicable) < _FEW_BUILT_IN:
                # The reviews are in another language, so discovery makes up for that.
                to_discover += to_discover // 2
        if candidates is not None:
            edited_names = {*settings.exclude, *settings.rename} - {each.name for each in topics}
            offered = _under_names(candidates, edited_names)
            wanted = (topic for topic in offered if topic.name not in unwanted)
            topics += self._discover(wanted, topics, to_discover)
            # A theme that the user has renamed stays, even once others are commoner.
            missing = settings.rename.keys() - unwanted - {topic.name for topic in topics}
            topics += self._frequent(topic for topic in offered if topic.name in missing)
        edited = [self._counted(topic) for topic in renamed(topics, settings.rename)]
        return sorted(edited, key=lambda topic: topic.name)

    @functools.cached_property
    def _settled(self) -> "_Reviews":
        """The newest texts from before training's last quarter, so that themes last a quarter.

        If there are few, the audience is young, and its newest texts are used instead.
        """
        days = self.training.facts["day"]
        last_day = days[-1]
        quarter_start = dt.date(last_day.year, last_day.month - (last_day.month - 1) % 3, 1)
        is_settled = (days < quarter_start) & self.training.facts["has_text"]
        settled = self.training.take(np.flatnonzero(is_settled.to_numpy())[-_SAMPLE:])
        return _Reviews.of(settled if 2 * len(settled) >= len(self.sample) else self.sample)

    def _discover(
        self, offered: Iterable[Topic], known: Sequence[Topic], count: int
    ) -> list[Topic]:
        reviews = self._settled.reviews
        # A part that mostly comes up in reports of faults is still a subject. "Bugs" is not.
        intents = [topic for topic in known if topic.source == "builtin" and topic.name in _INTENTS]
        offered = (topic for topic in offered if not _names_an_intent(topic, intents))
        subjects = [topic for topic in known if topic not in intents]
        matches = {topic.name: pattern_matches(reviews, topic) for topic in subjects}
        distinct = discovery.distinct_topics(offered, matches, _matcher(self._settled))
        return self._frequent(itertools.islice(distinct, count))

    def _frequent(self, topics: Iterable[Topic]) -> list[Topic]:
        """Anyone can predict "hardly ever mentioned", so a rare topic would flatter the score."""
        with_text = int(self.training.facts["has_text"].sum())
        least = max(self.min_answers, _LEAST_SHARE * with_text)
        return [topic for topic in map(self._counted, topics) if topic.training_mentions >= least]

    def _counted(self, topic: Topic) -> Topic:
        if topic.training_mentions:
            return topic
        count = int(mentions(self.training, topic).sum())
        return topic.model_copy(update={"training_mentions": count})

    def _with_lookalikes(self, topic: Topic) -> Topic:
        if topic not in builtin.INTENTS:
            return topic
        sample = self.sample
        learnt = fit_lookalikes(
            embeddings_of(sample), terms_of(sample), mentions(sample, topic).to_numpy()
        )
        return topic.model_copy(update={"lookalikes": learnt})


@dataclass(frozen=True)
class _Reviews:
    """Reviews that compare equal to the same ones in any other training window."""

    reviews: TrainingReviews = dataclasses.field(compare=False)
    key: str

    @classmethod
    def of(cls, reviews: TrainingReviews) -> "_Reviews":
        versions = reviews.facts["version"].to_numpy().tobytes()
        return cls(reviews, digest(reviews.app, str(reviews.scale), versions))


@functools.lru_cache(maxsize=2)
def _candidates(sample: _Reviews) -> list[Topic]:
    return discovery.candidates(sample.reviews)


@functools.lru_cache(maxsize=2)
def _matcher(sample: _Reviews) -> Callable[[Topic], pl.Series]:
    """The dates of one quarter have the same sample, and so share its matches."""
    return discovery.matcher(sample.reviews.texts())


def _under_names(offered: Sequence[Topic], names: set[str]) -> list[Topic]:
    """Give each of these names to the first topic that has it among its words, if none has it yet.

    A subject may be "payment" at one date and "payments" at another, and an edit must find both.
    """
    topics = list(offered)
    for name in sorted(names - {topic.name for topic in offered}):
        words = pl.Series([name.replace("-", " ")])
        for at, topic in enumerate(topics):
            if topic.name not in names and words.str.contains(f"(?i)^(?:{topic.pattern})$").item():
                topics[at] = topic.model_copy(update={"name": name})
                break
    return topics


def _names_an_intent(topic: Topic, intents: Sequence[Topic]) -> bool:
    return any(_is_found_in(intent.pattern, intent.unless, topic.name) for intent in intents)


@functools.lru_cache(maxsize=4096)
def _is_found_in(pattern: str, unless: str | None, name: str) -> bool:
    """Every date is offered much the same names, and an intent's pattern is slow to compile."""
    intent = Topic(name="", label="", pattern=pattern, unless=unless, source="builtin")
    return bool(pl.select(intent.found_in(pl.lit(name))).item())


def configured(settings: TopicSettings) -> list[Topic]:
    """The topics that the user defined, with words or with a pattern."""
    patterns = {name: users_pattern(words) for name, words in settings.words.items()}
    return [
        Topic(name=name, label=f"“{name}”", pattern=pattern, source="configured")
        for name, pattern in (patterns | settings.patterns).items()
    ]


def renamed(topics: Sequence[Topic], new_names: dict[str, str]) -> list[Topic]:
    """Give topics the user's names. Those that then share a name become one."""
    by_name = defaultdict(list)
    for topic in topics:
        by_name[new_names.get(topic.name, topic.name)].append(topic)
    return [_merged(name, parts) for name, parts in by_name.items()]


def _merged(name: str, parts: Sequence[Topic]) -> Topic:
    if [part.name for part in parts] == [name]:
        return parts[0]
    return Topic(
        name=name,
        label=f"“{name}”",
        pattern="|".join(
            f"(?:{part.pattern})" for part in sorted(parts, key=lambda each: each.name)
        ),
        source="configured",
    )
