"""What the consistency check finds."""

from typing import Literal

from pipelines.audits.figures import FigureGroup
from pipelines.store.files import Document

Ruling = Literal["supported", "contradicted", "explained", "unsupported", "unjudged"]


class Verdict(Document):
    passage: int
    """From 1."""
    claim: str
    read_as: str | None
    """With its pronoun as a name, which is what was judged."""
    verdict: Ruling
    """A claim is `explained` when all that it contradicts had been changed by an event."""
    entry: str | None
    """The canon's entry that decided it."""
    major: bool


class Consistency(FigureGroup):
    judge: str | None = None
    simulated: bool = False
    claims: int = 0
    unjudged: int = 0
