"""Refusing to pool files that may be of different apps, unless the user named one audience."""

import calendar
import datetime as dt
import functools
import itertools
import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.ingestion.duplicates import COMPACT_TEXT, LONG_TEXT_CHARS
from pipelines.reviews.readers.export import Delivery, Export
from pipelines.store.store import AudienceStore

_COLUMNS = ("review_id", "created_at", "rating", "title", "text", "platform")
_MIN_OVERLAP = dt.timedelta(days=2)
"""Consecutive files of one app can share a day at their boundary, and a second by time zones."""
_MIN_REVIEWS = 5
# A file may have a few late or edited reviews that are dated within another file's period.
_MAX_STRAY_SHARE = 0.05
_MAX_STRAYS = 30
_MIN_MENTION_SHARE = 0.02
"""A word is taken for the app's name only if this share of a file's reviews use it."""
_PLATFORM_PATTERNS = {
    "ios": "ios|iphone|ipad|apple|itunes|app ?store",
    "android": "android|google ?(play)?|g?play ?(store)?",
}
_NOT_APP_NAMES = "|".join(
    [*_PLATFORM_PATTERNS.values(), *(month.lower() for month in calendar.month_name[1:])]
)
_ADVICE = (
    "give each an audience, with --per-file where they are separate files, "
    "or pass --audience NAME to pool them."
)


@dataclass(frozen=True, eq=False)
class _PlatformReviews:
    """The reviews that one file, or the stored audience, has on one platform."""

    source: str
    platform: str | None
    names_app: bool
    reviews: pl.DataFrame

    @functools.cached_property
    def first(self) -> dt.datetime:
        time: dt.datetime = self.reviews.select(pl.min("created_at")).item()
        return time

    @functools.cached_property
    def last(self) -> dt.datetime:
        time: dt.datetime = self.reviews.select(pl.max("created_at")).item()
        return time


def refuse_mixed_apps(delivery: Delivery, audience_store: AudienceStore) -> None:
    """Raise if the files may be of a different app from each other, or from the stored reviews.

    The main sign is two sources that cover the same dates on one platform yet share no reviews.
    """
    parts = [part for export in delivery.exports for part in _file_by_platform(export)]
    for one, other in itertools.combinations(parts, 2):
        period = _conflicting_period(one, other)
        if period:
            raise InputError(
                f"{one.source} and {other.source} both have reviews {period}, share none, and do "
                f"not both name their app, so they may be of different apps; {_ADVICE}"
            )
    _refuse_files_named_after_different_apps(delivery.exports)
    if not audience_store.has_reviews or all(part.names_app for part in parts):
        return
    audience = audience_store.audience
    for stored, part in itertools.product(_stored_by_platform(audience_store, parts), parts):
        period = _conflicting_period(stored, part)
        if period:
            raise InputError(
                f"{part.source} names no app, and it and the audience {audience} both have "
                f"reviews {period} but share none, so they may be of different apps; pass "
                f"--audience with a new name to give it an audience, or --audience {audience} "
                "to pool them."
            )


def _refuse_files_named_after_different_apps(exports: list[Export]) -> None:
    """Raise if two files each have a word in their name that only their own reviews use."""
    file_by_word = {}
    for export in exports:
        if export.reviews["app"].has_nulls():
            for word in _possible_app_names(export):
                file_by_word[word] = export

    def is_peculiar(word: str, own: Export, other: Export) -> bool:
        return _mention_share(other, word) < _mention_share(own, word) / 10

    for (word, one), (other_word, other) in itertools.combinations(file_by_word.items(), 2):
        if is_peculiar(word, one, other) and is_peculiar(other_word, other, one):
            raise InputError(
                f"{one.source} and {other.source} are each named after something that only its "
                f"own reviews speak of, so they may be of different apps; {_ADVICE}"
            )


def _possible_app_names(export: Export) -> list[str]:
    """The words of a file's name that its reviews often use."""
    words = _split_words(Path(export.source).name)
    words = [word for word in words if len(word) > 3 and not re.fullmatch(_NOT_APP_NAMES, word)]
    return [word for word in words if _mention_share(export, word) >= _MIN_MENTION_SHARE]


def _mention_share(export: Export, word: str) -> float:
    texts = export.reviews["text"].tail(5000).drop_nulls()
    mentions = int(texts.str.contains(rf"(?i)\b{word}\b").sum())
    return mentions / len(texts) if mentions >= _MIN_REVIEWS else 0


def _split_words(name: str) -> list[str]:
    """The lower-case words of a file's name. camelCase is split too."""
    spaced = re.sub("(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return re.findall("[a-z]+", spaced.lower())


def _platform_in_path(path: Path) -> str | None:
    """The platform that a file's name mentions, or else its folder's name."""
    for name in (path.name, path.parent.name):
        words = " ".join(_split_words(name))
        for platform, pattern in _PLATFORM_PATTERNS.items():
            if re.search(rf"\b({pattern})\b", words):
                return platform
    return None


def _file_by_platform(export: Export) -> list[_PlatformReviews]:
    default_platform = _platform_in_path(Path(export.source))
    names_app = not export.reviews["app"].has_nulls()
    groups = export.reviews.select(_COLUMNS).group_by("platform", maintain_order=True)
    return [
        _PlatformReviews(export.source, platform or default_platform, names_app, reviews)
        for (platform,), reviews in groups
    ]


def _stored_by_platform(
    audience_store: AudienceStore, incoming: list[_PlatformReviews]
) -> list[_PlatformReviews]:
    """The audience's stored reviews within the dates of the incoming files."""
    first = min(part.first for part in incoming)
    last = max(part.last for part in incoming)
    stored = pl.scan_parquet(current_corpus(audience_store).paths, glob=False).select(_COLUMNS)
    within = stored.filter(pl.col("created_at").is_between(first, last)).collect()
    return [
        _PlatformReviews(audience_store.audience, platform, names_app=True, reviews=reviews)
        for (platform,), reviews in within.group_by("platform", maintain_order=True)
    ]


def _conflicting_period(one: _PlatformReviews, other: _PlatformReviews) -> str | None:
    """The dates that both sources cover, in words. None if the two can safely be pooled."""
    platforms_differ = None not in (one.platform, other.platform) and one.platform != other.platform
    if platforms_differ or (one.names_app and other.names_app) or one.source == other.source:
        return None
    first, last = max(one.first, other.first), min(one.last, other.last)
    if last - first < _MIN_OVERLAP:
        return None
    in_period = pl.col("created_at").is_between(first, last)
    within = {part: part.reviews.filter(in_period) for part in (one, other)}
    sparse, dense = sorted(within, key=lambda part: within[part].height)
    stray_limit = min(
        _MAX_STRAY_SHARE * within[dense].height, _MAX_STRAYS, sparse.reviews.height / 2
    )
    if within[sparse].height < max(_MIN_REVIEWS, stray_limit):
        return None
    if _have_reviews_in_common(within[sparse], within[dense]):
        return None
    return f"from {first:%Y-%m-%d} to {last:%Y-%m-%d}"


def _have_reviews_in_common(fewer: pl.DataFrame, more: pl.DataFrame) -> bool:
    """Whether two tables share more reviews than two different apps would by chance.

    Different apps share a few short texts on a day, but hardly any long texts or ids with times.
    """
    fingerprints = _fingerprints(fewer)
    same_words = fingerprints.join(_fingerprints(more), on=("words", "nth"), how="semi")
    long_texts = fingerprints.filter("is_long").height
    same_id = fewer.join(more, on=("review_id", "created_at"), how="semi")
    return (
        same_words.height >= 0.9 * fewer.height
        or same_words.filter("is_long").height >= max(3, 0.1 * long_texts)
        or same_id.height >= 0.5 * fewer.height
    )


def _fingerprints(reviews: pl.DataFrame) -> pl.DataFrame:
    """A hash of each review's day, rating and words, and its position among equal hashes."""
    words = pl.struct(pl.col("created_at").dt.date(), "rating", COMPACT_TEXT.alias("words")).hash()
    hashed = reviews.select(words=words, is_long=COMPACT_TEXT.str.len_chars() >= LONG_TEXT_CHARS)
    return hashed.with_columns(nth=pl.int_range(pl.len()).over("words"))
