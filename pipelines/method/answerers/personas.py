"""Personas: segments of the training reviews, each with a name, needs, a weight and quotes."""

import datetime as dt

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.method.answerers import naming
from pipelines.method.answerers.forecast.history import Timeline
from pipelines.method.answerers.forecast.persona_shares import persona_shares
from pipelines.method.answerers.forecast.tuning import SHIPPED
from pipelines.method.answerers.naming import Need
from pipelines.method.answerers.profiles import Profile, profile
from pipelines.method.answerers.segments import (
    Segment,
    are_satisfied,
    assign,
    find_segments,
    general_themes,
)
from pipelines.method.labels.codebook import Codebook, label
from pipelines.method.labels.shifts import Shift, shift
from pipelines.method.text.index import embeddings_of
from pipelines.reviews.selection import WORDS, Selection
from pipelines.reviews.training import TrainingReviews
from pipelines.store.files import Document

TREND_DAYS = 90
_TYPICAL = 3
_NAMING_SAMPLE = 3_000
_LONGEST_TYPICAL = 400


class TypicalReview(Document):
    """A reference to a stored review. Its text is not copied."""

    review_id: str | None
    version: str
    day: dt.date
    rating: int


class Persona(Document):
    name: str
    description: str
    weight: float
    """The share of the coming window's reviews that the persona is expected to write."""
    profile: Profile
    typical_reviews: list[TypicalReview]
    trend: Shift | None = None
    """Its share of the last 90 days of training, and of the 90 before. Null if either is thin."""
    wants: list[Need] | None = None
    """The themes of its requests. Null in a run from before personas had needs."""
    likes: list[Need] | None = None
    upsets: list[Need] | None = None


class Personas(Document):
    personas: list[Persona]
    segments: list[Segment]
    """In the order in which they are tried."""
    positions: list[int]
    """For each segment, the position of its persona."""
    built_through: dt.date

    @property
    def weights(self) -> NDArray[np.float64]:
        return np.array([persona.weight for persona in self.personas])

    def members(self, reviews: Selection) -> NDArray[np.intp]:
        """For each review, the position of its persona."""
        return np.asarray(np.array(self.positions)[assign(reviews, self.segments)])

    def timeline(self, reviews: TrainingReviews, horizon: int | None = None) -> Timeline:
        """Assign each review to its persona, for a forecast."""
        return Timeline(reviews, self.members(reviews), len(self.personas), horizon)


def build_personas(training: TrainingReviews, codebook: Codebook, count: int) -> Personas:
    """Divide the training reviews into at most `count` personas, the heaviest first."""
    segments = find_segments(training, codebook.themes, count)
    members = assign(training, segments)
    writers = Timeline(training, members, len(segments)).writers()
    weights = persona_shares(writers, SHIPPED)[0].sum(axis=1)
    labels = label(training, codebook).drop("review", "version")  # Each persona copies its rows.
    labelled = labels.with_columns(persona=members, satisfied=are_satisfied(training))
    recent = labelled.filter(pl.col("day") > pl.col("day").max() - dt.timedelta(2 * TREND_DAYS))
    sampled = training.newest_with_text(_NAMING_SAMPLE)
    sample = _read_sample(training.take(sampled), members[sampled])

    general = general_themes(training, codebook.themes)
    needs = [theme for theme in codebook.themes if theme.name not in general]

    personas = []
    for position, segment in enumerate(segments):
        own, own_sample = labelled.filter(persona=position), sample.filter(persona=position)
        own_profile = profile(own, codebook)
        wants, likes = naming.wants(own, needs), naming.likes(own, needs)
        upsets = naming.upsets(own, needs)
        is_own, days = recent["persona"] == position, recent["day"]
        persona = Persona(
            name=naming.name_of(segment, own_sample, sample, codebook.subject),
            description=naming.describe(own_profile, wants, likes, upsets),
            weight=weights[position],
            profile=own_profile,
            typical_reviews=_typical_reviews(own_sample),
            trend=shift(is_own, days, days[-1], TREND_DAYS, tests=len(segments)),
            wants=wants,
            likes=likes,
            upsets=upsets,
        )
        personas.append(persona)
    order = np.argsort(-weights, kind="stable")
    return Personas(
        personas=[personas[at] for at in order],
        segments=segments,
        positions=np.argsort(order).tolist(),
        built_through=training.windows.train_end,
    )


def _read_sample(reviews: TrainingReviews, members: NDArray[np.intp]) -> pl.DataFrame:
    """For each review: its persona, its writer's traits, and its likeness to that persona."""
    vectors = embeddings_of(reviews).astype(np.int64)
    likeness = np.zeros(len(reviews), np.int64)
    for persona in np.unique(members):
        own = members == persona
        likeness[own] = vectors[own] @ vectors[own].sum(axis=0)
    stored = reviews.fetch("review_id", "title", "text")
    traits = {name: WORDS.str.contains(f"(?i){each}") for name, each in naming.TRAITS.items()}
    return reviews.facts.select("version", "day", "rating").with_columns(
        *stored.select("review_id", **traits, is_short=WORDS.str.len_chars() <= _LONGEST_TYPICAL),
        persona=members,
        likeness=likeness,
    )


def _typical_reviews(own_sample: pl.DataFrame) -> list[TypicalReview]:
    """The reviews most like the others, short ones first. Equally like ones count as duplicates."""
    chosen = (
        own_sample.unique("likeness", keep="last", maintain_order=True)
        .sort("is_short", "likeness", descending=True)
        .head(_TYPICAL)
        .with_columns(pl.col("version").cast(pl.String))
    )
    return [TypicalReview.model_validate(row) for row in chosen.iter_rows(named=True)]
