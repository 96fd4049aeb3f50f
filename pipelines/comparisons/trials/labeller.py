"""The labeller that a round fixes, and the check that it still labels as it did at the opening.

A codebook's file can be held still, but the code and the word lists that apply it may be upgraded.
"""

import datetime as dt

import polars as pl

from pipelines.method.labels.codebook import Codebook, labels_of
from pipelines.method.labels.topics import Topic
from pipelines.reviews.training import TrainingReviews
from pipelines.store.files import Document, digest

_SAMPLE = 5_000
_MOST_DAYS = 200
"""The check covers the days of the newest reviews, up to these limits."""


class Labeller(Document):
    codebook: Codebook
    first_day: dt.date
    last_day: dt.date
    label_digests: dict[str, str]
    """For each of those days, a hash of its reviews' labels under a hash of those reviews.

    A late or erased review takes only its own day out of the check.
    """

    withheld: list[Topic] = []  # noqa: RUF012
    """The themes whose reviews the pack leaves out. The codebook was made without those reviews."""

    @property
    def of_withheld(self) -> Codebook:
        """The codebook with the withheld themes in place of its own topics."""
        return self.codebook.model_copy(update={"themes": self.withheld, "features": []})

    @classmethod
    def of(cls, codebook: Codebook, training: TrainingReviews, withheld: list[Topic]) -> "Labeller":
        days = training.facts["day"].tail(_SAMPLE).unique().sort().tail(_MOST_DAYS)
        return cls(
            codebook=codebook,
            withheld=withheld,
            first_day=days[0],
            last_day=days[-1],
            label_digests=_label_digests(codebook, training, days[0], days[-1]),
        )

    def labels_as_before(self, training: TrainingReviews) -> bool:
        """Whether every day that has the same reviews as at the opening gets the same labels."""
        if list(training.scale) != self.codebook.scale:
            return False
        today = _label_digests(self.codebook, training, self.first_day, self.last_day)
        return all(today.get(day, labels) == labels for day, labels in self.label_digests.items())


def _label_digests(
    codebook: Codebook, training: TrainingReviews, first_day: dt.date, last_day: dt.date
) -> dict[str, str]:
    sample = training.take(training.facts["day"].is_between(first_day, last_day).arg_true())
    if not len(sample):
        return {}
    labels = labels_of(sample, codebook).select(
        pl.concat_str(pl.all().cast(pl.Int64).cast(pl.String).fill_null("-"), separator=",")
    )
    reviews = sample.facts.select(
        "day", pl.col("version").cast(pl.String), labels=labels.to_series()
    )
    by_day = reviews.group_by("day", maintain_order=True).agg(pl.all().str.join(" "))
    return {digest(versions): digest(labels) for _, versions, labels in by_day.iter_rows()}
