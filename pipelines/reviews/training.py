"""The reviews that an answerer may learn from."""

import functools

import numpy as np
from numpy.typing import NDArray

from pipelines.reviews.selection import Selection


class TrainingReviews(Selection):
    """The training window's reviews, each as it stood at the cut-off."""

    @functools.cached_property
    def ages(self) -> NDArray[np.int64]:
        """Days from each review to the start of the test window."""
        return np.asarray(
            np.datetime64(self.windows.test_start) - self.facts["day"].to_numpy(), np.int64
        )

    def newest_with_text(self, count: int) -> NDArray[np.intp]:
        """The positions of the newest reviews with text: a sample that caps the cost of fitting."""
        return np.flatnonzero(self.has_text)[-count:]
