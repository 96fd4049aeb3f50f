"""Which of an app's reviews belong to an audience, such as only those from iOS."""

from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints

from pipelines.config.names import AudienceName
from pipelines.config.section import Section

FACETS = ("platform", "country", "language")


def _as_sequence(value: object) -> object:
    """Let a setting be one name or a list of names."""
    return value if isinstance(value, list | tuple) else (value,)


_Name = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]
_Names = Annotated[tuple[_Name, ...], BeforeValidator(_as_sequence), Field(strict=False)]


class Scope(Section):
    app: AudienceName | None = None
    """The audience whose reviews this one uses, if it has none of its own."""
    platform: _Names = ()
    country: _Names = ()
    language: _Names = ()

    @property
    def narrowing(self) -> dict[str, tuple[str, ...]]:
        """The values that a review may have, for each facet that is restricted."""
        return {facet: getattr(self, facet) for facet in FACETS if getattr(self, facet)}
