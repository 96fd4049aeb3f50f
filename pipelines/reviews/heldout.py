"""The hidden reviews. An import rule keeps this module from all code that answers or learns."""

from dataclasses import dataclass

from pipelines.reviews.selection import Selection
from pipelines.reviews.windows import Holdout


@dataclass(frozen=True, eq=False)
class HeldOutReviews(Selection):
    """The test window's reviews, each as it stood on the as-of date."""

    windows: Holdout
    warnings: tuple[str, ...]
