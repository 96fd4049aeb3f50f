"""A run's slice: the record of which reviews and which frame it was measured on."""

import datetime as dt

from pipelines.reviews.heldout import HeldOutReviews
from pipelines.store.files import Document


class PlatformCount(Document):
    platform: str | None
    train_reviews: int
    test_reviews: int


class Census(Document):
    """How many reviews each platform has in each window."""

    timestamp: dt.datetime
    """The time of the newest review."""
    platforms: list[PlatformCount]


class Restored(Document):
    """When and where a snapshot was restored from a bundle."""

    at: dt.datetime
    host: str
    home: str


class Slice(Census):
    questions: int
    reviews_id: str
    """A hash of every review that was known by the as-of date."""
    name: str | None = None
    """The frame's `NAME@VERSION`. This field and those after it are null for a live run."""
    frame_id: str | None = None
    frozen_at: dt.datetime | None = None
    bundle_id: str | None = None
    restored: Restored | None = None
    """Where a snapshot was restored. The public site leaves it out."""


def take_census(heldout: HeldOutReviews, training: dict[str, int]) -> Census:
    """Count the reviews by platform. `training` has the training window's counts, by platform."""
    before = dict(
        [*training.items(), (None, heldout.windows.train_reviews - sum(training.values()))]
    )
    after = dict(heldout.facts["platform"].value_counts().iter_rows())
    names = sorted(
        (name for name in before | after if before.get(name) or after.get(name)),
        key=lambda n: (n is None, n),
    )
    newest = heldout.times.sort()[-1]
    return Census(
        timestamp=newest.replace(tzinfo=dt.UTC),
        platforms=[
            PlatformCount(
                platform=name, train_reviews=before.get(name, 0), test_reviews=after.get(name, 0)
            )
            for name in names
        ],
    )
