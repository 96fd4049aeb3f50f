"""The forecast's constants. `benchmarks/tune.py` searches for them, and measures them on corpora that it left out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """A weight is how many observations the belief so far counts as, so a larger one forgets more slowly."""

    ratings_weight: float = 20
    """Of all history's ratings against the last year's."""
    mood_weight: float = 500
    """Of the mood so far against a more recent one that is one standard error away."""
    volume_power: float = 2
    """A change of mood is believed more by this power of the change in reviews a day."""
    mix_weight: float = 4
    """Of a persona's share so far against its more recent share."""
    persona_weight: float = 1.25
    """Of a persona being like anyone else who gives the same ratings."""
    rating_reach: float = 0.55
    """Answers count toward another rating by e^(−distance ÷ this), on a scale of −1 to 1."""
    shape_weight: float = 0.6
    """Of an answer being as likely at any rating."""
    shape_drift_weight: float = 4
    """Of its shape over the ratings so far against its more recent shape."""
    level_weight: float = 6
    """Of how common an answer has been against how common it is lately."""
    near_power: float = 0.5
    """How far near matches set the shape that an answer starts from."""


SHIPPED = Tuning()
