"""The stored results of the consistency check."""

from typing import Literal

from pipelines.audits.figures import FigureGroup
from pipelines.store.files import Document

Ruling = Literal["supported", "contradicted", "explained", "unsupported", "unjudged"]


class Verdict(Document):
    """The ruling on one claim."""

    passage: int
    """The passage's number, counting from 1."""
    claim: str
    read_as: str | None
    """The sentence that was judged, if the claim's opening pronoun was replaced by a name."""
    verdict: Ruling
    """A claim is `explained` if everything that it contradicts had been replaced by an event."""
    entry: str | None
    """The canon's entry that decided the verdict."""
    major: bool


class Consistency(FigureGroup):
    judge: str | None = None
    simulated: bool = False
    claims: int = 0
    unjudged: int = 0
