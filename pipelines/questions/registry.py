"""The families, and which of their questions a run considers."""

from collections.abc import Sequence
from dataclasses import dataclass

from pipelines.config.settings import QuestionSettings
from pipelines.labels.codebook import Codebook
from pipelines.questions.family import Family, Question
from pipelines.questions.feature_sentiment import FeatureSentiment
from pipelines.questions.pairwise import Pairwise
from pipelines.questions.platform import Platform
from pipelines.questions.rating import Rating
from pipelines.questions.theme_prevalence import ThemePrevalence
from pipelines.questions.theme_rating import ThemeRating

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (Rating(), ThemeRating(), ThemePrevalence(), Pairwise(), Platform(), FeatureSentiment())
}


@dataclass(frozen=True)
class Shortlist:
    questions: list[Question]
    over_limit: list[Question]


def shortlist(codebook: Codebook, platforms: Sequence[str], settings: QuestionSettings) -> Shortlist:
    """Each family's first `max_per_family` candidates, by their count in training and then by id."""
    chosen = Shortlist([], [])
    for family in FAMILIES.values():
        if family.name in settings.families:
            ranked = sorted(family.candidates(codebook, platforms), key=lambda c: (-c.training_count, c.question.id))
            chosen.questions.extend(candidate.question for candidate in ranked[: settings.max_per_family])
            chosen.over_limit.extend(candidate.question for candidate in ranked[settings.max_per_family :])
    return chosen
