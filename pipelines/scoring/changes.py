"""What changed in the hidden window: the themes that rose, fell or are new against the one before.

This reads hidden reviews, so it goes into the run and never to an answerer. The models' docstrings
are published in `run.schema.json`.
"""

import datetime as dt
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pipelines.method.labels import discovery
from pipelines.method.labels.shifts import Shift, shift
from pipelines.method.labels.topics import Topic, mentions
from pipelines.method.text.index import terms_of
from pipelines.method.text.words import flatten
from pipelines.reviews.heldout import HeldOutReviews
from pipelines.reviews.selection import Selection
from pipelines.reviews.training import TrainingReviews
from pipelines.store.files import Document

_SAMPLE = 5_000
_LEAST_REVIEWS = 10
_LEAST_SHARE = 0.01
_LEAST_GROWTH = 4
"""A subject is new if it is this many times commoner than in the window before."""
_SUBJECTS_TRIED = 60
_MOST_NEW = 5


class ThemeChange(Document):
    name: str
    label: str
    pattern: str
    is_new: bool
    """Whether it was discovered in the hidden window. It is then in no question."""
    mentions: Shift
    """The share of the reviews with text that mention it."""
    rating: Shift | None
    """Their mean rating. Null if either window has under ten of them."""
    rating_after: float | None
    """Their mean rating in the hidden window alone. Null if that has under ten of them."""


class Changes(Document):
    """The hidden window against the window before it. Only what moved beyond noise is listed."""

    rating: Shift
    """The mean rating of all reviews."""
    themes: list[ThemeChange]
    """The largest change in share first."""
    themes_compared: int


@dataclass(frozen=True)
class _TwoWindows:
    before: Selection
    hidden: HeldOutReviews

    def column(self, name: str) -> pl.Series:
        return pl.concat([self.before.facts[name], self.hidden.facts[name]])

    def shift(self, values: pl.Series, tests: int) -> Shift | None:
        windows = self.hidden.windows
        return shift(values, self.column("day"), windows.test_end, windows.test_days, tests)

    def change(self, theme: Topic, mentioned: pl.Series, tests: int) -> ThemeChange | None:
        share = self.shift(mentioned.set(~self.column("has_text"), None), tests)
        if share is None:
            return None
        hidden_ratings = self.hidden.facts["rating"].filter(mentioned.tail(len(self.hidden)))
        has_enough = len(hidden_ratings) >= _LEAST_REVIEWS
        return ThemeChange(
            **theme.model_dump(include={"name", "label", "pattern"}),
            is_new=False,
            mentions=share,
            rating=self.shift(self.column("rating").set(~mentioned, None), tests),
            rating_after=hidden_ratings.sum() / len(hidden_ratings) if has_enough else None,
        )


def find_changes(
    training: TrainingReviews, hidden: HeldOutReviews, themes: Sequence[Topic]
) -> Changes | None:
    """None if there is no window before the hidden one, or it has too few reviews."""
    windows = hidden.windows
    if windows.method != "time" or (windows.test_start - windows.train_end).days > 1:
        return None
    is_recent = training.facts["day"] >= windows.test_start - dt.timedelta(windows.test_days)
    both = _TwoWindows(training.take(is_recent.arg_true()), hidden)
    rating = both.shift(both.column("rating"), tests=1)
    if rating is None:
        return None

    moved = list(_new_themes(both, themes))
    for theme in themes:
        mentioned = pl.concat(
            [mentions(training, theme).filter(is_recent), mentions(hidden, theme)]
        )
        change = both.change(theme, mentioned, tests=2 * len(themes))
        shifts = [change.mentions, change.rating] if change else []
        if change and any(each and each.direction != "steady" for each in shifts):
            moved.append(change)
    moved.sort(key=lambda each: (-abs(each.mentions.after - each.mentions.before), each.name))
    return Changes(rating=rating, themes=moved, themes_compared=len(themes))


def _new_themes(both: _TwoWindows, known: Sequence[Topic]) -> Iterator[ThemeChange]:
    """The hidden window's subjects that no theme covers, and that hardly came up before."""
    before, hidden = _sample(both.before), _sample(both.hidden)
    if not _has_surging_term(before, hidden):
        return
    offered = discovery.candidates(hidden)[:_SUBJECTS_TRIED]
    earlier_texts, texts = before.texts(), hidden.texts()
    counts = zip(offered, _counts(offered, earlier_texts), _counts(offered, texts), strict=True)
    surging = [
        topic for topic, old, new in counts if _has_surged(old, new, len(before), len(hidden))
    ]
    covered = {theme.name: mentions(hidden, theme) for theme in known if not theme.lookalikes}
    distinct = discovery.distinct_topics(surging, covered, discovery.matcher(texts))
    for topic in itertools.islice(distinct, _MOST_NEW):
        mentioned = pl.concat([mentions(both.before, topic), mentions(both.hidden, topic)])
        # It was picked from among many subjects, so the test has to allow for them all.
        change = both.change(topic, mentioned, tests=_SUBJECTS_TRIED)
        if change and change.mentions.direction == "rose":
            yield change.model_copy(update={"is_new": True})


def _sample(reviews: Selection) -> Selection:
    """The reviews with text or, of many, some that are evenly spread in time."""
    with_text = np.flatnonzero(reviews.facts["has_text"].to_numpy())
    return reviews.take(with_text[:: 1 + len(with_text) // _SAMPLE])


def _has_surging_term(before: Selection, hidden: Selection) -> bool:
    """A quick look at the cached terms, which spares most windows the search for subjects."""
    if not (len(before) and len(hidden)):
        return False
    earlier, later = (
        pl.Series("term", flatten(terms_of(each).list.unique())[0]).value_counts()
        for each in (before, hidden)
    )
    counts = later.join(earlier, on="term", how="left", suffix="_before").fill_null(0)
    rows = counts.filter(pl.col("count") >= _LEAST_REVIEWS).select("count_before", "count").rows()
    return any(_has_surged(old, new, len(before), len(hidden)) for old, new in rows)


def _has_surged(count_before: int, count: int, reviews_before: int, reviews: int) -> bool:
    is_common = count >= max(_LEAST_REVIEWS, _LEAST_SHARE * reviews)
    return is_common and count / reviews >= _LEAST_GROWTH * (count_before + 1) / reviews_before


def _counts(topics: Sequence[Topic], texts: pl.Series) -> list[int]:
    """How many of the texts match each topic."""
    sums = {str(at): topic.found_in(pl.first()).sum() for at, topic in enumerate(topics)}
    return [column.item() for column in texts.to_frame().select(**sums)]
