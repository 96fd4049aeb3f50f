"""What is searched for, and how relevant a review is to it."""

from typing import Literal

from pipelines.store.files import Document

ConceptType = Literal["cause", "effect", "signal", "part"]

RELEVANT, PARTIAL, IRRELEVANT = 1.0, 0.5, 0.0


class Concept(Document):
    """A search query. Its id stays the same when it is reworded.

    A user's file may leave out the type and the category.
    """

    id: str
    text: str
    type: ConceptType | None = None
    category: str | None = None
    app: str | None = None
    """The app whose reviews are searched, in a judged set of several apps."""
    votes: dict[str, bool | None] = {}
    """Each model's vote on whether to keep the concept. Null where the model would not say."""


class Dropped(Document):
    """A concept that is not searched for, and why."""

    concept: Concept
    reason: str


class Concepts(Document):
    """An audit's concepts."""

    kept: list[Concept]
    dropped: list[Dropped] = []
    seeded: bool
    """Whether they were made from the audience's themes, and not supplied by the user."""


class Judgements(Document):
    """Grades by concept id and then review key. A missing pair is unjudged, not irrelevant."""

    grades: dict[str, dict[str, float]]
    model: str | None = None
    """The language model that judged. Null where people judged."""
