"""The overall rating, which every review answers, with or without text."""

from collections.abc import Iterator, Sequence

import polars as pl

from pipelines.method.labels.codebook import Codebook
from pipelines.method.questions.family import Candidate, Family, Shares, Tendencies


class Rating(Family):
    name = "rating"
    title = "Overall rating"
    by_rating = True

    def candidates(self, codebook: Codebook, platforms: Sequence[str]) -> Iterator[Candidate]:
        yield self.candidate([], f"How would you rate {codebook.subject}?", codebook.scale, 0)

    def response(self, *subjects: str) -> pl.Expr:
        return pl.col("stars")

    def expectation(self, personas: Tendencies, *subjects: str) -> Shares:
        return personas.stars
