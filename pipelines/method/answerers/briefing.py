"""What a language model is shown of a persona's reviews: tallies of all, and quotes from a few."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.method.text.masking import excerpt
from pipelines.reviews.selection import WORDS
from pipelines.reviews.training import TrainingReviews

_LONGEST_QUOTE = 400


@dataclass(frozen=True)
class Quote:
    version: int
    day: dt.date
    rating: int
    text: str


@dataclass(frozen=True)
class Briefing:
    """The evidence that is shown for one persona and one question."""

    tallies: dict[str, NDArray[np.float64]]
    """A count for each option, under a caption that says what was counted."""
    quotes: list[Quote]


def first_of_each(
    ranked: NDArray[np.intp], members: NDArray[np.intp], personas: int, count: int
) -> list[NDArray[np.intp]]:
    """For each persona, the first `count` of the ranked positions that are its own reviews.

    `members` has the persona of every review.
    """
    return [ranked[members[ranked] == persona][:count] for persona in range(personas)]


def quotes_at(
    positions: Sequence[NDArray[np.intp]], training: TrainingReviews, words: pl.Expr = WORDS
) -> dict[int, Quote]:
    """A quote of the review at each of these positions, with contact details masked."""
    wanted = np.unique(np.concatenate([np.array([], np.intp), *positions]))
    chosen = training.take(wanted)
    rows = zip(
        wanted.tolist(),
        chosen.facts["version", "day", "rating"].iter_rows(),
        chosen.texts(words),
        strict=True,
    )
    return {
        at: Quote(version, day, rating, excerpt(text, _LONGEST_QUOTE))
        for at, (version, day, rating), text in rows
    }
