"""A persona's profile: what it is like, without any of its reviews."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from pipelines.method.labels.codebook import Codebook, feature_column, theme_column
from pipelines.method.questions.family import Shares, Tendencies
from pipelines.store.files import Document


class Profile(Document):
    """A persona's number of reviews, in all and with each rating, theme, feature and platform."""

    reviews: int
    with_text: int
    ratings: dict[int, int]
    themes: dict[str, int]
    features: dict[str, int]
    platforms: dict[str, int]

    @property
    def mean_rating(self) -> float:
        return sum(rating * count for rating, count in self.ratings.items()) / self.reviews


def profile(labelled: pl.DataFrame, codebook: Codebook) -> Profile:
    return Profile(
        reviews=labelled.height,
        with_text=int(labelled["has_text"].sum()),
        ratings={rating: int(labelled["rating"].eq(rating).sum()) for rating in codebook.scale},
        themes={
            theme.name: int(labelled[theme_column(theme.name)].sum()) for theme in codebook.themes
        },
        features={
            feature.name: labelled[feature_column(feature.name)].count()
            for feature in codebook.features
        },
        platforms={name: int(labelled["platform"].eq(name).sum()) for name in codebook.platforms},
    )


def tendencies(profiles: Sequence[Profile]) -> Tendencies:
    """Turn the profiles' counts into shares, smoothed so that none is exactly 0 or 1."""
    reviews = np.array([profile.reviews for profile in profiles])

    def rates(counts: Sequence[dict[str, int]]) -> dict[str, Shares]:
        return {
            name: (np.array([each[name] for each in counts]) + 0.05) / (reviews + 1)
            for name in counts[0]
        }

    stars = np.array([list(profile.ratings.values()) for profile in profiles]) + 0.1
    return Tendencies(
        stars=stars / stars.sum(axis=1, keepdims=True),
        text=(np.array([profile.with_text for profile in profiles]) + 0.5) / (reviews + 1),
        themes=rates([profile.themes for profile in profiles]),
        features=rates([profile.features for profile in profiles]),
        platforms=rates([profile.platforms for profile in profiles]),
    )
