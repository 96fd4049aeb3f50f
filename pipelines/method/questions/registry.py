"""The registry of question families, and the choice of which questions a run considers."""

from collections.abc import Sequence
from dataclasses import dataclass

from pipelines.config.settings import QuestionSettings
from pipelines.method.labels.codebook import Codebook
from pipelines.method.questions.family import Family, Question
from pipelines.method.questions.feature_sentiment import FeatureSentiment
from pipelines.method.questions.pairwise import Pairwise
from pipelines.method.questions.platform import Platform
from pipelines.method.questions.rating import Rating
from pipelines.method.questions.theme_prevalence import ThemePrevalence
from pipelines.method.questions.theme_rating import ThemeRating

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        Rating(),
        ThemeRating(),
        ThemePrevalence(),
        Pairwise(),
        Platform(),
        FeatureSentiment(),
    )
}


@dataclass(frozen=True)
class Shortlist:
    """The questions that a run considers, and those that `max_per_family` left out."""

    questions: list[Question]
    over_limit: list[Question]


def shortlist(
    codebook: Codebook, platforms: Sequence[str], settings: QuestionSettings
) -> Shortlist:
    """Take each family's first `max_per_family` candidates, by count in training and then by id."""
    chosen = Shortlist([], [])
    for family in FAMILIES.values():
        if family.name not in settings.families:
            continue
        ranked = sorted(
            family.candidates(codebook, platforms),
            key=lambda candidate: (-candidate.training_count, candidate.question.id),
        )
        questions = [candidate.question for candidate in ranked]
        chosen.questions.extend(questions[: settings.max_per_family])
        chosen.over_limit.extend(questions[settings.max_per_family :])
    return chosen
