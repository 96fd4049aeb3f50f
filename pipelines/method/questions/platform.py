"""The ratings from one platform, where training has two or more."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from pipelines.method.labels.business import OTHER
from pipelines.method.labels.codebook import Codebook
from pipelines.method.questions.family import Candidate, Family, Shares, Tendencies

_NAMES = {"ios": "iOS", "android": "Android"}


class Platform(Family):
    name = "platform"
    title = "Rating by platform"
    by_rating = True

    def candidates(self, codebook: Codebook, platforms: Sequence[str]) -> Iterator[Candidate]:
        if len(codebook.platforms) < 2:
            return
        for platform in {*codebook.platforms, *platforms}:
            name = _NAMES.get(platform, platform)
            text = f"If you use {codebook.subject} on {name}, how would you rate it?"
            if codebook.subject == OTHER:
                text = f"If you write your review on {name}, how would you rate {OTHER}?"
            yield self.candidate(
                [platform], text, codebook.scale, codebook.platforms.get(platform, 0)
            )

    def response(self, *subjects: str) -> pl.Expr:
        return pl.when(pl.col("platform") == subjects[0]).then("stars")

    def expectation(self, personas: Tendencies, *subjects: str) -> Shares:
        # On a platform that training lacks, every persona is taken to be equally likely.
        unknown = np.full(len(personas.stars), 0.5)
        return personas.platforms.get(subjects[0], unknown)[:, None] * personas.stars
