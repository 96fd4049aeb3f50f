"""Which of an app's reviews an audience is."""

from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints

from pipelines.config.names import AudienceName
from pipelines.config.section import Section

FACETS = ("platform", "country", "language")

_Name = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]
_Names = Annotated[
    tuple[_Name, ...],
    BeforeValidator(lambda given: given if isinstance(given, list | tuple) else (given,)),
    Field(strict=False),
]


class Scope(Section):
    app: AudienceName | None = None
    """The audience whose reviews it takes, where it has none of its own."""
    platform: _Names = ()
    country: _Names = ()
    language: _Names = ()

    @property
    def narrowing(self) -> dict[str, tuple[str, ...]]:
        return {facet: getattr(self, facet) for facet in FACETS if getattr(self, facet)}
