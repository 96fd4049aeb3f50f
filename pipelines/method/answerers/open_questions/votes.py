"""The reviews that bear on an open question, and how each of them answers it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipelines.config.settings import FamilyName
from pipelines.method.answerers.open_questions.reading import UnanswerableError
from pipelines.method.answerers.open_questions.search import Flags, Match
from pipelines.method.labels.topics import Topic
from pipelines.reviews.training import TrainingReviews


@dataclass(frozen=True)
class NewTopic:
    """A question about how a subject's reviews rate, which can be forecast if it has too few."""

    topic: Topic
    spread: NDArray[np.float64]
    """Ratings × options: how a forecast of the ratings becomes an answer."""


@dataclass(frozen=True)
class OpenEvidence:
    positions: NDArray[np.intp]
    """Positions in training of all the reviews that bear on the question, oldest first."""
    votes: NDArray[np.float64] | None
    """Those reviews × options, each row summing to 1. None if they cannot be mapped to options."""
    reading: str
    """Sentences for the user on how reviews were turned into answers, or why they cannot be."""
    family: FamilyName | None = None
    """The scored family that the question resembles, if any."""
    subject: Match | None = None
    option_matches: tuple[Match | None, ...] = ()
    """For a choice among topics, what each option found. None for one such as "Other"."""
    new_topic: NewTopic | None = None


def on_platform(training: TrainingReviews, platform: str | None) -> Flags:
    """Which reviews are from the platform that a question names. All are if it names none."""
    if platform is None:
        return np.ones(len(training), bool)
    found: Flags = training.facts["platform"].eq_missing(platform).to_numpy()
    if not found.any():
        raise UnanswerableError(f"No review is known to be from {platform}.")
    return found
