"""The forecast's constants. `benchmarks/tune.py` searches for them, and measures them on corpora that it left out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """A weight is how many observations the belief so far counts as, so a larger one forgets more slowly."""

    ratings_weight: float = 16
    """Of all history's ratings against the last year's."""
    mood_weight: float = 256
    """Of the mood so far against a more recent one that is one standard error away."""
    break_weight: float = 8192
    """The same for the whole shape of the ratings."""
    median_pull: float = 1 / 64
    """The ratings' shares are raised to 1 + this, since a share's median is further from even than its mean."""
    mix_weight: float = 1 / 2
    """Of a persona's share so far against its more recent share."""
    persona_weight: float = 1 / 16
    """Of a persona being like anyone else who gives the same ratings."""
    rating_reach: float = 1 / 2
    """Answers count toward another rating by e^(−distance ÷ this), on a scale of −1 to 1."""
    shape_weight: float = 1 / 4
    """Of an answer being as likely at any rating."""
    shape_drift_weight: float = 1 / 2
    """Of its shape over the ratings so far against its more recent shape."""
    level_weight: float = 16
    """Of how common an answer has been against how common it is lately."""
    near_power: float = 1 / 8
    """How far near matches set the shape that an answer starts from."""


SHIPPED = Tuning()
