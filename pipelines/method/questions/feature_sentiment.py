"""The tone of the sentences that mention a feature."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from pipelines.method.labels.codebook import Codebook, feature_column
from pipelines.method.labels.sentiment import TONES, polarity
from pipelines.method.labels.topics import Topic
from pipelines.method.questions.family import Candidate, Family, Shares, Tendencies

_OFF_TONE = 0.3
"""The share of sentences whose tone is taken to be unrelated to their review's stars."""


class FeatureSentiment(Family):
    name = "feature_sentiment"
    title = "Feeling about a feature"
    required_label = "tone"

    def candidates(self, codebook: Codebook, platforms: Sequence[str]) -> Iterator[Candidate]:
        for feature in codebook.features:
            text = f"If your review mentions {feature.label}, how does it feel about that?"
            yield self.candidate([feature.name], text, TONES, feature.training_mentions)

    def response(self, *subjects: str) -> pl.Expr:
        return pl.col(feature_column(*subjects))

    def expectation(self, personas: Tendencies, *subjects: str) -> Shares:
        tone_of_star = np.eye(len(TONES))[_tones_of_stars(personas.stars.shape[1])]
        tones = (1 - _OFF_TONE) * personas.stars @ tone_of_star + _OFF_TONE / len(TONES)
        return np.asarray(personas.features[subjects[0]][:, None] * tones)

    def search_for(self, codebook: Codebook, *subjects: str) -> Topic:
        return next(feature for feature in codebook.features if feature.name == subjects[0])

    def near_response(self, codebook: Codebook) -> pl.Expr:
        return pl.col("stars").replace_strict(dict(enumerate(_tones_of_stars(len(codebook.scale)))))


def _tones_of_stars(points: int) -> list[int]:
    """The position in `TONES` of each rating on a scale with this many points."""
    polarities = polarity(np.arange(points), range(points))
    return [int(tone) for tone in np.digitize(polarities, [-0.25, 0.25])]
