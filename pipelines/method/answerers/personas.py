"""Personas: clusters of training reviews, each with a name, a profile, a weight and typical reviews."""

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
_PORTRAIT_SAMPLE = 3_000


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
    """The share of the coming window's reviews that it is expected to write."""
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
        """The reviews, each with the position of its nearest persona."""
        members = nearest(points(reviews), np.array(self.centres, np.float32))
        return Timeline(reviews, members, len(self.personas), horizon)


def build_personas(training: TrainingReviews, codebook: Codebook, count: int) -> Personas:
    centres, located = find_centres(training, count), points(training)
    members = nearest(located, centres)
    weights = persona_shares(Timeline(training, members, len(centres)).writers(), SHIPPED)[0].sum(
        axis=1
    )
    labelled = label(training, codebook).with_columns(persona=members)
    profiles = [profile(labelled.filter(persona=at), codebook) for at in range(len(centres))]

    sample = training.newest_with_text(_PORTRAIT_SAMPLE)
    portrait = training.take(sample)
    words = distinctive_words(portrait.texts(), members[sample], len(centres))
    names = name_personas(profiles, profile(labelled, codebook), words, codebook)
    typical = _typical(portrait, members[sample], located[sample], centres)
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


def _typical(
    reviews: TrainingReviews,
    members: NDArray[np.intp],
    located: NDArray[np.float32],
    centres: NDArray[np.float32],
) -> list[list[TypicalReview]]:
    """The reviews nearest each centre. Equal distances nearly always mean equal words, so they count once."""
    chosen = (
        reviews.facts.with_columns(
            position=pl.int_range(pl.len()),
            persona=members,
            distance=((located - centres[members]) ** 2).sum(axis=1),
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
