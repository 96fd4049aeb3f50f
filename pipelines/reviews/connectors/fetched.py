"""What a connector hands back."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Fetched:
    """One whole pull from one source."""

    pages: list[dict[str, Any]] = field(repr=False)
    """The store's replies as they came. They hold reviewers' names, so they stay in memory."""
    notes: list[str]
    """Sentences for the user about what the store could not give."""
