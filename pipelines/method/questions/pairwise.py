"""Which of two themes a review mentions, among those that mention exactly one."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from pipelines.method.labels.codebook import Codebook, theme_column
from pipelines.method.questions.family import Candidate, Family, Question, Shares, Tendencies


class Pairwise(Family):
    name = "pairwise"
    title = "Which of two themes comes up"
    required_label = "themes"

    def candidates(self, codebook: Codebook, platforms: Sequence[str]) -> Iterator[Candidate]:
        themes = sorted(codebook.themes, key=lambda theme: theme.name)
        for a, b in itertools.combinations(themes, 2):
            both = codebook.shared_mentions[a.name][b.name]
            count = a.training_mentions + b.training_mentions - 2 * both
            text = f"If your review mentions just one of these, is it {a.label} or {b.label}?"
            yield self.candidate([a.name, b.name], text, [a.name, b.name], count)

    def response(self, *subjects: str) -> pl.Expr:
        a, b = (pl.col(theme_column(name)) for name in subjects)
        return pl.when(a ^ b).then(b)  # False is the first option, and True the second.

    def wording(self, question: Question, codebook: Codebook) -> tuple[str, ...]:
        labels = {theme.name: theme.label for theme in codebook.themes}
        return tuple(labels[option].strip("“”") for option in question.options)

    def expectation(self, personas: Tendencies, *subjects: str) -> Shares:
        a, b = (personas.themes[name] for name in subjects)
        return np.column_stack([a * (1 - b), b * (1 - a)])
