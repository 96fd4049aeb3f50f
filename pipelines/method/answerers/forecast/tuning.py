"""The forecast's constants. `benchmarks/tune.py` searches for them and cross-validates them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """A weight is the number of observations that a prior counts as. A larger one adapts slower."""

    ratings_weight: float = 16
    """The weight of all history's ratings against the last year's."""
    mood_weight: float = 512
    """The weight of the mood so far against a more recent mood that is one standard error away."""
    break_weight: float = 8192
    """The same as `mood_weight`, for the whole shape of the ratings."""
    median_pull: float = 1 / 64
    """The ratings' shares are raised to the power 1 + this, to aim at their medians.

    A share's median is further from an even split than its mean is.
    """
    mix_weight: float = 1024
    """The weight of a persona's share so far against its more recent share."""
    persona_weight: float = 1 / 16
    """The weight of the prior that a persona answers like anyone who gives the same ratings."""
    rating_reach: float = 1 / 2
    """Answers count toward another rating by e^(−distance ÷ this), on a scale of −1 to 1."""
    shape_weight: float = 1 / 4
    """The weight of the prior that an answer is equally likely at every rating."""
    shape_drift_weight: float = 1
    """The weight of an answer's shape over the ratings so far against its more recent shape."""
    level_weight: float = 16
    """The weight of how common an answer has been against how common it is lately."""
    answer_break_weight: float = 256
    """The same, against a recent change of one standard error."""
    answer_mood_weight: float = 64
    """The same as `mood_weight`, for the mood of those who give one answer."""
    near_power: float = 1 / 8
    """How strongly near matches set the shape over the ratings that an answer starts from."""


SHIPPED = Tuning()
