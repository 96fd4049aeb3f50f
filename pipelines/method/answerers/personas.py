"""Personas: clusters of training reviews, each with a name, profile, weight and typical reviews."""

import datetime as dt

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.method.answerers.clustering import find_centres, nearest, points
from pipelines.method.answerers.forecast.history import Timeline
from pipelines.method.answerers.forecast.persona_shares import persona_shares
from pipelines.method.answerers.forecast.tuning import SHIPPED
from pipelines.method.answerers.naming import describe, distinctive_words, name_personas
from pipelines.method.answerers.profiles import Profile, profile
from pipelines.method.labels.codebook import Codebook, label
from pipelines.reviews.training import TrainingReviews
from pipelines.store.files import Document

_TYPICAL = 3
_NAMING_SAMPLE = 3_000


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


class Personas(Document):
    personas: list[Persona]
    centres: list[list[int]]
    built_through: dt.date

    @property
    def weights(self) -> NDArray[np.float64]:
        return np.array([persona.weight for persona in self.personas])

    def timeline(self, reviews: TrainingReviews, horizon: int | None = None) -> Timeline:
        """Assign each review to its nearest persona, for a forecast."""
        members = nearest(points(reviews), np.array(self.centres, np.float32))
        return Timeline(reviews, members, len(self.personas), horizon)


def build_personas(training: TrainingReviews, codebook: Codebook, count: int) -> Personas:
    """Cluster the training reviews into at most `count` personas, the heaviest first."""
    centres = find_centres(training, count)
    vectors = points(training)
    members = nearest(vectors, centres)
    writers = Timeline(training, members, len(centres)).writers()
    weights = persona_shares(writers, SHIPPED)[0].sum(axis=1)
    labelled = label(training, codebook).with_columns(persona=members)
    profiles = [profile(labelled.filter(persona=at), codebook) for at in range(len(centres))]

    sampled = training.newest_with_text(_NAMING_SAMPLE)
    sample = training.take(sampled)
    words = distinctive_words(sample.texts(), members[sampled], len(centres))
    names = name_personas(profiles, profile(labelled, codebook), words, codebook)
    typical = _typical_reviews(sample, members[sampled], vectors[sampled], centres)
    personas = [
        Persona(
            name=names[at],
            description=describe(profiles[at], words[at], codebook),
            weight=weights[at],
            profile=profiles[at],
            typical_reviews=typical[at],
        )
        for at in range(len(centres))
    ]
    order = np.argsort(-weights, kind="stable")
    return Personas(
        personas=[personas[at] for at in order],
        centres=centres[order].astype(int).tolist(),
        built_through=training.windows.train_end,
    )


def _typical_reviews(
    reviews: TrainingReviews,
    members: NDArray[np.intp],
    vectors: NDArray[np.float32],
    centres: NDArray[np.float32],
) -> list[list[TypicalReview]]:
    """The reviews nearest each centre. Reviews at one distance are taken for duplicates."""
    chosen = (
        reviews.facts.with_columns(
            position=pl.int_range(pl.len()),
            persona=members,
            distance=((vectors - centres[members]) ** 2).sum(axis=1),
        )
        .unique(["persona", "distance"], keep="last", maintain_order=True)
        .sort("persona", "distance")
        .filter(pl.int_range(pl.len()).over("persona") < _TYPICAL)
    )
    chosen = chosen.with_columns(
        *reviews.take(chosen["position"]).fetch("review_id"), pl.col("version").cast(pl.String)
    )
    return [
        [
            TypicalReview.model_validate(row)
            for row in chosen.filter(persona=at).iter_rows(named=True)
        ]
        for at in range(len(centres))
    ]
