"""Refusing to pool files that may be of different apps, when nobody has said that they are of one."""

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
from pipelines.reviews.ingestion.duplicates import LONG, SQUASHED
from pipelines.reviews.readers.export import Delivery, Export
from pipelines.store.store import AudienceStore

_COLUMNS = ("review_id", "created_at", "rating", "title", "text", "platform")
_SHORTEST_OVERLAP = dt.timedelta(days=2)
"""One app's files can share the day on which one ends and the next begins, and another by their time zones."""
_FEWEST_REVIEWS = 5
_STRAY_SHARE, _MOST_STRAYS = 0.05, 30
"""A file may have a few late or edited reviews that are dated within another's period."""
_NAME_SHARE = 0.02
"""Of an app's reviews, at least so many use its name."""
_STORES = {
    "ios": "ios|iphone|ipad|apple|itunes|app ?store",
    "android": "android|google ?(play)?|g?play ?(store)?",
}
_NOT_APP_NAMES = "|".join(
    [*_STORES.values(), *(month.lower() for month in calendar.month_name[1:])]
)
_CURES = "give each an audience, with --per-file where they are separate files, or pass --audience NAME to pool them."


@dataclass(frozen=True, eq=False)
class _Part:
    """The reviews that one file, or the stored audience, has on one platform."""

    source: str
    platform: str | None
    names_app: bool
    reviews: pl.DataFrame

    @functools.cached_property
    def span(self) -> tuple[dt.datetime, dt.datetime]:
        first, last = self.reviews.select(
            first=pl.min("created_at"), last=pl.max("created_at")
        ).row(0)
        return first, last


def refuse_mixed_apps(delivery: Delivery, audience_store: AudienceStore) -> None:
    """Files that name no app, cover the same dates on one platform and share no reviews could be one app's or two."""
    parts = [part for export in delivery.exports for part in _parts_of_file(export)]
    for one, other in itertools.combinations(parts, 2):
        if period := _disputed_period(one, other):
            raise InputError(
                f"{one.source} and {other.source} both have reviews {period}, share none, and do not both name their "
                f"app, so they may be of different apps; {_CURES}"
            )
    if named_apart := _named_after_different_apps(delivery.exports):
        one_file, other_file = named_apart
        raise InputError(
            f"{one_file} and {other_file} are each named after something that only its own reviews speak of, so they "
            f"may be of different apps; {_CURES}"
        )
    if not audience_store.has_reviews or all(part.names_app for part in parts):
        return
    for stored, part in itertools.product(_parts_of_audience(audience_store, parts), parts):
        if period := _disputed_period(stored, part):
            raise InputError(
                f"{part.source} names no app, and it and the audience {audience_store.audience} both have reviews {period} but "
                "share none, so they may be of different apps; pass --audience with a new name to give it an "
                f"audience, or --audience {audience_store.audience} to pool them."
            )


def _named_after_different_apps(exports: list[Export]) -> tuple[str, str] | None:
    """Two files, on whatever dates and platforms, whose reviews each use their own file's name and not the other's."""

    def share(export: Export, word: str) -> float:
        texts = export.reviews["text"].tail(5000).drop_nulls()
        uses = int(texts.str.contains(rf"(?i)\b{word}\b").sum())
        return uses / len(texts) if uses >= _FEWEST_REVIEWS else 0

    def stands_apart(export: Export, word: str, other: Export) -> bool:
        return share(other, word) < share(export, word) / 10

    by_word = {
        word: export
        for export in exports
        if export.reviews["app"].has_nulls()
        for word in _words_in(Path(export.source).name).split()
        if len(word) > 3
        and not re.fullmatch(_NOT_APP_NAMES, word)
        and share(export, word) >= _NAME_SHARE
    }
    for (word, one), (other_word, other) in itertools.combinations(by_word.items(), 2):
        if stands_apart(one, word, other) and stands_apart(other, other_word, one):
            return one.source, other.source
    return None


def _words_in(name: str) -> str:
    """Also those that only a capital letter sets apart."""
    return " ".join(re.findall("[a-z]+", re.sub("(?<=[a-z]{2})(?=[A-Z])", " ", name).lower()))


def _parts_of_file(export: Export) -> list[_Part]:
    path = Path(export.source)
    by_name = [
        platform
        for name in (path.name, path.parent.name)
        for platform, pattern in _STORES.items()
        if re.search(rf"\b({pattern})\b", _words_in(name))
    ]
    names_app = not export.reviews["app"].has_nulls()
    return [
        _Part(export.source, platform or next(iter(by_name), None), names_app, reviews)
        for (platform,), reviews in export.reviews.select(_COLUMNS).group_by(
            "platform", maintain_order=True
        )
    ]


def _parts_of_audience(audience_store: AudienceStore, incoming: list[_Part]) -> list[_Part]:
    """Its reviews within the files' dates."""
    first, last = min(part.span[0] for part in incoming), max(part.span[1] for part in incoming)
    stored = pl.scan_parquet(current_corpus(audience_store).paths, glob=False).select(_COLUMNS)
    reviews = stored.filter(pl.col("created_at").is_between(first, last)).collect()
    return [
        _Part(audience_store.audience, platform, True, its)
        for (platform,), its in reviews.group_by("platform", maintain_order=True)
    ]


def _disputed_period(one: _Part, other: _Part) -> str | None:
    """The dates that both cover, in words, unless something shows that the two can be pooled."""
    other_platform = None not in (one.platform, other.platform) and one.platform != other.platform
    if other_platform or (one.names_app and other.names_app) or one.source == other.source:
        return None
    first, last = max(one.span[0], other.span[0]), min(one.span[1], other.span[1])
    if last - first < _SHORTEST_OVERLAP:
        return None
    within = {
        part: part.reviews.filter(pl.col("created_at").is_between(first, last))
        for part in (one, other)
    }
    sparse, dense = sorted(within, key=lambda part: within[part].height)
    count = within[sparse].height
    only_strays = count < min(
        _STRAY_SHARE * within[dense].height, _MOST_STRAYS, sparse.reviews.height / 2
    )
    if count < _FEWEST_REVIEWS or only_strays or _share_reviews(within[sparse], within[dense]):
        return None
    return f"from {first:%Y-%m-%d} to {last:%Y-%m-%d}"


def _share_reviews(fewer: pl.DataFrame, more: pl.DataFrame) -> bool:
    """By chance, two apps share a few short texts on a day, and hardly any long ones or ids with their times."""
    ours, theirs = _keyed(fewer), _keyed(more)
    same_words = ours.join(theirs, on=("words", "nth"), how="semi")
    same_id = fewer.join(more, on=("review_id", "created_at"), how="semi")
    return (
        same_words.height >= 0.9 * fewer.height
        or same_words.filter("long").height >= max(3, 0.1 * ours.filter("long").height)
        or same_id.height >= 0.5 * fewer.height
    )


def _keyed(reviews: pl.DataFrame) -> pl.DataFrame:
    """A hash of each review's day, rating and words, and its place among the reviews that have that hash."""
    words = pl.struct(pl.col("created_at").dt.date(), "rating", SQUASHED.alias("words")).hash()
    keyed = reviews.select(words=words, long=SQUASHED.str.len_chars() >= LONG)
    return keyed.with_columns(nth=pl.int_range(pl.len()).over("words"))
