"""Whether a review with text mentions a theme."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from pipelines.method.labels.codebook import Codebook, theme_column
from pipelines.method.questions.family import Candidate, Family, Shares, Tendencies


class ThemePrevalence(Family):
    name = "theme_prevalence"
    title = "How often a theme comes up"
    required_label = "themes"

    def candidates(self, codebook: Codebook, platforms: Sequence[str]) -> Iterator[Candidate]:
        # These questions all have the same number of answers, so they are ranked by mentions.
        for theme in codebook.themes:
            text = f"Would your review mention {theme.label}?"
            yield self.candidate(
                [theme.name], text, ["mentions it", "does not"], theme.training_mentions
            )

    def response(self, *subjects: str) -> pl.Expr:
        return pl.when("has_text").then(~pl.col(theme_column(*subjects)))

    def quotable(self, *subjects: str) -> pl.Expr:
        return self.response(*subjects) == 0

    def expectation(self, personas: Tendencies, *subjects: str) -> Shares:
        mentions = personas.themes[subjects[0]]
        return np.column_stack([mentions, personas.text - mentions])
