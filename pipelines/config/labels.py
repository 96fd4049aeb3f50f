"""`[labels]`: the labeller, what raters are asked, and how well the two must agree."""

from typing import Literal, Self

from pydantic import Field, model_validator

from pipelines.config.names import Label
from pipelines.config.section import Section

LabellerName = Literal["default", "nli"]

_USUAL_KAPPA = 0.6
_HIGH_STAKES_KAPPA = 0.8


class Scale(Section):
    kind: Literal["categories", "likert", "adjectives"] = "categories"
    points: int = Field(5, ge=5, le=7)
    adjectives: list[Label] | None = Field(None, min_length=2, max_length=2)
    """The words for the low end and the high end of the scale."""

    @model_validator(mode="after")
    def _fields_fit_the_kind(self) -> Self:
        if (self.kind == "adjectives") != bool(self.adjectives):
            raise ValueError('kind = "adjectives" and adjectives = ["low", "high"] go together')
        if self.kind == "categories" and self.points != 5:
            raise ValueError('points is for kind = "likert" or "adjectives"')
        return self


class LabelSettings(Section):
    labeller: LabellerName = "default"
    """What labels a run's reviews. `nli` reads tones with a local model, from an optional extra."""
    min_kappa: float | None = Field(None, ge=0, le=1)
    high_stakes: bool = False
    min_words: int = Field(1, ge=0)
    """On a review with fewer words than this, the audited labeller says that it does not know."""
    theme_scale: Scale = Scale()
    tone_scale: Scale = Scale()

    @property
    def bar(self) -> float:
        """The kappa that the labeller's agreement with the raters must reach."""
        if self.min_kappa is not None:
            return self.min_kappa
        return _HIGH_STAKES_KAPPA if self.high_stakes else _USUAL_KAPPA
