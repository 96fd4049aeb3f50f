"""The ratings of the reviews that mention a theme."""

from collections.abc import Iterator, Sequence

import polars as pl

from pipelines.method.labels.codebook import Codebook, theme_column
from pipelines.method.labels.topics import Topic
from pipelines.method.questions.family import Candidate, Family, Question, Shares, Tendencies


class ThemeRating(Family):
    name = "theme_rating"
    title = "Rating by theme"
    required_label = "themes"
    by_rating = True

    def candidates(self, codebook: Codebook, platforms: Sequence[str]) -> Iterator[Candidate]:
        for theme in codebook.themes:
            text = rating_question(theme, codebook)
            yield self.candidate([theme.name], text, codebook.scale, theme.training_mentions)

    def response(self, *subjects: str) -> pl.Expr:
        return pl.when(theme_column(*subjects)).then("stars")

    def expectation(self, personas: Tendencies, *subjects: str) -> Shares:
        return personas.themes[subjects[0]][:, None] * personas.stars

    def search_for(self, codebook: Codebook, *subjects: str) -> Topic:
        return next(theme for theme in codebook.themes if theme.name == subjects[0])


def rating_question(topic: Topic, codebook: Codebook) -> str:
    return f"If your review mentions {topic.label}, how do you rate {codebook.subject}?"


def theme_rating_questions(codebook: Codebook) -> list[Question]:
    """This family's question about each of the codebook's themes."""
    return [candidate.question for candidate in ThemeRating().candidates(codebook, [])]
