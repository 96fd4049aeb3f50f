"""An answer with its evidence and accuracy, as `hindcast ask --json` prints it."""

import datetime as dt
from typing import Literal

from pipelines.method.answerers.forecast.expected_error import Expected
from pipelines.method.labels.shifts import Shift
from pipelines.method.llm.meter import Usage
from pipelines.publishing.breakdown import FamilyFigures
from pipelines.scoring.calibration import Calibration
from pipelines.scoring.leakage import Leakage
from pipelines.scoring.unseen.conclusion import UnseenConclusion
from pipelines.store.files import Document

Kind = Literal["history", "new"]
"""Whether the shares are counted from a topic's reviews, or forecast for one that has too few."""


class PersonaAnswer(Document):
    """One persona's part in an answer."""

    name: str
    weight: float
    reviews: int
    shares: list[float] | None
    abstention: str | None


class QuotedReview(Document):
    persona: str
    day: dt.date
    rating: int
    text: str
    option: str | None
    """The option that it counts for. Null if it is only related to the question."""


class OptionCount(Document):
    option: str
    searched: str | None
    """The words that were looked for, if the option is a topic."""
    reviews: int
    """How many reviews count for it, wholly or in part."""
    trend: Shift | None
    """Its share of the votes in the last test window, and in the one before. Null if too few."""


class RelatedReviews(Document):
    """What the reviews on a question's subject say, where they cannot answer it."""

    searched: str
    reviews: int
    mean_rating: float
    themes: list[str]
    """The themes that they bring up most."""


class Suggestion(Document):
    """A question that the same reviews do answer."""

    question: str
    options: list[str]


class FamilyAccuracy(Leakage, FamilyFigures):
    """The score on the most similar family of questions, in the newest run of the same method."""

    run_id: str
    as_of: dt.date
    calibration: Calibration | None
    """How often the ranges held, over all of that run's questions."""


class AudienceAnswer(Document):
    audience: str
    as_of: dt.date
    simulated: bool
    engine: str
    model: str | None
    question: str
    options: list[str]
    kind: Kind | None
    shares: list[float] | None
    abstention: str | None
    coverage: float
    """The share of the audience that answered, or 0 where there is no answer."""
    expected: Expected | None
    """The expected error against the reviews of the next `expected_days` days."""
    expected_days: int
    no_expected_reason: str | None
    evidence: int
    """How many reviews were retrieved."""
    enough_evidence: bool
    """Whether 30 or more of them could be counted as answers."""
    reading: str | None
    """How the question was read, and a review counted as an answer."""
    counts: list[OptionCount]
    personas: list[PersonaAnswer]
    reviews: list[QuotedReview]
    related: RelatedReviews | None
    suggestion: Suggestion | None
    accuracy: FamilyAccuracy | None
    """For a topic with a history."""
    unseen_accuracy: UnseenConclusion | None
    """For a new one."""
    no_accuracy_reason: str | None
    usage: Usage | None
