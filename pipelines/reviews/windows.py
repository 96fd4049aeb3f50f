"""The training and test windows of a run, and the outcome when they hold too few reviews."""

import datetime as dt
from typing import Literal

from pipelines.config.settings import Method
from pipelines.errors import InputError
from pipelines.store.files import Document


class Windows(Document):
    """The first and last UTC days of the training window and the test window.

    Without a `train_start`, training reaches back to the first review.
    """

    train_start: dt.date | None
    train_end: dt.date
    test_start: dt.date
    test_end: dt.date

    @classmethod
    def ending(cls, as_of: dt.date, method: Method) -> "Windows":
        """The method's windows for a test window that ends on the as-of date."""
        test_start = as_of - dt.timedelta(method.test_days - 1)
        train_end = method.train_end or test_start - dt.timedelta(1)
        if method.train_start and method.train_start > train_end:
            raise InputError(
                f"Training would start on {method.train_start}, after it ends on {train_end}; "
                "give an earlier --train-start."
            )
        return cls(
            train_start=method.train_start,
            train_end=train_end,
            test_start=test_start,
            test_end=as_of,
        )

    @property
    def test_days(self) -> int:
        return (self.test_end - self.test_start).days + 1


class Holdout(Windows):
    """The windows of a split, with the start of training filled in and each side counted."""

    method: Literal["time", "random"] = "time"
    train_reviews: int
    test_reviews: int


class Insufficient(Document):
    """The result of a run that has too few reviews to score. Every later step passes it on."""

    schema_version: Literal[1] = 1
    status: Literal["insufficient"] = "insufficient"
    audience: str
    as_of: dt.date
    simulated: bool
    holdout: Holdout
    reason: str
    suggested_test_days: int | None
