"""Dividing reviews into segments: by whether they are satisfied, and by what they bring up."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pipelines.method.labels.builtin import FEATURE_REQUESTS, INTENTS
from pipelines.method.labels.topics import Topic, mentions
from pipelines.method.text.index import terms_of
from pipelines.reviews.selection import Selection
from pipelines.store.files import Document

_SAMPLE = 3_000
_LEAST_REVIEWS = 15
_BRIEF_TERMS = 3
_HALF_LIFE = 180
_LEAST_LIFT = 0.75
_CATEGORY_SHARE = 0.2
_LEAST_COMPANY = 0.6
_GENERAL_WEIGHT = 0.4
"""A segment with no subject of its own counts as this much smaller, so that subjects come first."""

Flags = NDArray[np.bool_]


class Segment(Document):
    """A rule that a review fits or not. A review belongs to the first segment that it fits."""

    satisfied: bool | None = None
    """Whether its rating is above the middle of the scale. Null for either."""
    theme: Topic | None = None
    brief: bool = False
    """Whether it has three words of substance at most."""

    def fits(self, reviews: Selection) -> Flags:
        fits = np.ones(len(reviews), bool)
        if self.satisfied is not None:
            fits &= are_satisfied(reviews) == self.satisfied
        if self.theme:
            fits &= mentions(reviews, self.theme).to_numpy()
        if self.brief:
            fits &= terms_of(reviews).list.len().to_numpy() <= _BRIEF_TERMS
        return fits


def are_satisfied(reviews: Selection) -> Flags:
    middle = (reviews.scale[0] + reviews.scale[-1]) / 2
    return np.asarray(reviews.facts["rating"].to_numpy() > middle)


def find_segments(training: Selection, themes: Sequence[Topic], count: int) -> list[Segment]:
    """Up to `count` segments of the newest reviews. Together they fit any review; none is empty.

    The last are everyone else who is dissatisfied, and who is satisfied. Before them, each next
    segment is the one that takes the most reviews from those two, with recent ones counting most.
    """
    sample = training.take(np.arange(len(training))[-_SAMPLE:])
    satisfied = are_satisfied(sample)
    if count < 2 or min(satisfied.sum(), (~satisfied).sum()) < _LEAST_REVIEWS:
        others, moods = [Segment()], [bool(2 * satisfied.sum() > len(sample))]
    else:
        others, moods = [Segment(satisfied=False), Segment(satisfied=True)], [False, True]
    general = general_themes(training, themes)
    candidates = [
        *(each for each in _distinctive(sample, themes, moods) if not _is_vague(each, general)),
        *(Segment(satisfied=each, brief=True) for each in moods),
    ]
    fits = [segment.fits(sample) for segment in candidates]
    weights = [
        _GENERAL_WEIGHT if not each.theme or each.theme.name in general else 1
        for each in candidates
    ]
    days = sample.facts["day"].to_numpy()
    recency = 0.5 ** ((days[-1] - days).astype(int) / _HALF_LIFE)

    chosen: list[Segment] = []
    left = np.ones(len(sample), bool)
    while len(chosen) + len(others) < count:
        gains = [
            weight * recency[own & left].sum() if _may_take(own, left, satisfied) else 0
            for own, weight in zip(fits, weights, strict=True)
        ]
        best = int(np.argmax(gains))
        if not gains[best]:
            break
        chosen.append(candidates[best])
        left &= ~fits[best]
    return [*chosen, *others]


def assign(reviews: Selection, segments: Sequence[Segment]) -> NDArray[np.intp]:
    """For each review, the position of the first segment that it fits."""
    members = np.zeros(len(reviews), np.intp)
    for position, segment in reversed(list(enumerate(segments))):
        members[segment.fits(reviews)] = position
    return members


def _distinctive(
    sample: Selection, themes: Sequence[Topic], moods: Sequence[bool]
) -> list[Segment]:
    """Each theme with each mood that gives it about its usual share of the mentions, or more."""
    if not themes:
        return []
    mentioned = np.array([mentions(sample, theme).to_numpy() for theme in themes])
    overall = mentioned.sum(axis=1) / max(mentioned.sum(), 1)
    segments = []
    for mood in moods:
        own = mentioned[:, are_satisfied(sample) == mood]
        shares = own.sum(axis=1) / max(own.sum(), 1)
        for theme, share, usual in zip(themes, shares, overall, strict=True):
            if (
                share >= _LEAST_LIFT * usual
                or len(moods) == 1
                or theme.name == FEATURE_REQUESTS.name
            ):
                segments.append(Segment(satisfied=mood, theme=theme))
    return segments


def general_themes(reviews: Selection, themes: Sequence[Topic]) -> set[str]:
    """The themes that name no particular need: the intents, and words for the whole business.

    Those are the commonest discovered theme, if it is very common, and any other very common one
    that mostly comes with it, as "pet" does with "insurance".
    """
    general = {theme.name for theme in INTENTS}
    discovered = {
        theme.name: mentions(reviews, theme).to_numpy()
        for theme in themes
        if theme.source == "discovered"
    }
    common = {name: found for name, found in discovered.items() if found.mean() > _CATEGORY_SHARE}
    if not common:
        return general
    commonest = max(common.values(), key=np.count_nonzero)
    return general | {
        name for name, found in common.items() if commonest[found].mean() > _LEAST_COMPANY
    }


def _is_vague(segment: Segment, general: set[str]) -> bool:
    """Whether it only praises the business as a whole, as in "great bank"."""
    theme = segment.theme
    is_category = theme is not None and theme.source == "discovered" and theme.name in general
    return is_category and bool(segment.satisfied)


def _may_take(fits: Flags, left: Flags, satisfied: Flags) -> bool:
    """Whether a segment would have enough reviews, and leave some of their mood to the others."""
    taken = fits & left
    if taken.sum() < _LEAST_REVIEWS:
        return False
    return bool((left & ~fits & (satisfied == satisfied[taken][0])).any())
