"""What is searched for, and how relevant a review is to it."""

from typing import Literal

from pipelines.store.files import Document

ConceptType = Literal["cause", "effect", "signal", "part"]

RELEVANT, PARTIAL, IRRELEVANT = 1.0, 0.5, 0.0


class Concept(Document):
    """Its id outlives its wording. A user's file may leave out the type and the category."""

    id: str
    text: str
    type: ConceptType | None = None
    category: str | None = None
    app: str | None = None
    """In a judged set of several apps, whose reviews are searched."""
    votes: dict[str, bool | None] = {}
    """By model: whether to keep it, or null where the model would not say."""


class Dropped(Document):
    concept: Concept
    reason: str


class Concepts(Document):
    kept: list[Concept]
    dropped: list[Dropped] = []
    seeded: bool


class Judgements(Document):
    """By concept id, then by the review's key. What is absent is unjudged, which is not irrelevant."""

    grades: dict[str, dict[str, float]]
    model: str | None = None
    """Null where people judged."""
