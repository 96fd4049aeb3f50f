"""The result that every connector returns."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Fetched:
    """Everything that one pull fetched from one source."""

    pages: list[dict[str, Any]] = field(repr=False)
    """The unchanged replies. They hold reviewers' names, so they are never written to disk."""
    notes: list[str]
    """Sentences for the user about what the store could not give."""
