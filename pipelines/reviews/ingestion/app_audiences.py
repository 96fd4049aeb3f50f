"""Choosing audiences when the user names none: one for each app that the files identify."""

import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from pipelines.config.names import RESERVED, slugify
from pipelines.errors import InputError
from pipelines.reviews.ingestion.register import Register, read_register
from pipelines.reviews.readers.export import Delivery
from pipelines.store.store import Store

MAX_AUDIENCES = 20
_MIN_MENTION_SHARE = 0.1
_GENERIC_WORDS = {"com", "org", "net", "www", "app", "apps", "android", "ios", "mobile", "the"}


@dataclass(frozen=True)
class AppListing:
    """An app under one id. The same app has a different id in each store."""

    id: str
    name: str | None
    platforms: frozenset[str | None]

    @property
    def brand(self) -> str | None:
        """The first distinctive word of the app's name or, if it has no name, of its id."""
        words = re.findall(r"[^\W\d_]{3,}", (self.name or self.id).lower())
        return next((word for word in words if word not in _GENERIC_WORDS), None)


@dataclass(frozen=True)
class AppAssignment:
    apps: dict[str, list[str]]
    """The app ids for each audience, or an empty dict if no row names an app.

    The first audience also has the id "", which stands for the rows that name no app.
    """
    notes: list[str]


def sort_by_app(delivery: Delivery, store: Store) -> AppAssignment:
    """Assign each app in the files to an audience. An app returns to the one that last took it."""
    apps = _apps_in(delivery)
    if len(apps) > MAX_AUDIENCES:
        raise InputError(
            f"These files name {len(apps):,} apps, and one ingest makes at most {MAX_AUDIENCES} "
            "audiences; load fewer at a time, or pool them with --audience NAME."
        )
    audience_of = _stored_audience_of_each_app(store)
    audiences: dict[str, list[str]] = {}
    notes = []
    for group in _group_listings(apps, delivery, audience_of):
        ids = [app.id for app in group]
        stored = [audience_of[app_id] for app_id in ids if app_id in audience_of]
        name = stored[0] if stored else _new_audience_name(group, taken=set(audiences))
        audiences.setdefault(name, []).extend(ids)
        if len(ids) > 1 and len(stored) < len(ids):
            notes.append(
                f"{' and '.join(ids)} were taken for one app in several stores; "
                "load them apart if they are not."
            )
    if len(audiences) > 1:
        _refuse_rows_without_app(delivery, list(audiences))
        notes.append(
            f"These files name {len(audiences)} apps, so each has an audience; "
            "--audience would pool them."
        )
    if audiences:
        first_audience = next(iter(audiences))
        audiences[first_audience].append("")
    return AppAssignment(audiences, notes)


def pooling_notes(delivery: Delivery, register: Register) -> list[str]:
    """A note if an audience gains an additional app, in case a file was given by mistake."""
    stored = {app_id for ingest in register.ingests for app_id in ingest.apps}
    ids = sorted(stored | {app.id for app in _apps_in(delivery)})
    if len(ids) <= max(1, len(stored)):
        return []
    listed = ", ".join(ids[:5])
    if len(ids) > 5:
        listed += f" and {len(ids) - 5:,} more"
    return [f"This audience pools reviews of {listed}."]


def _apps_in(delivery: Delivery) -> list[AppListing]:
    rows = pl.concat(
        export.reviews.select("app", "app_name", "platform") for export in delivery.exports
    )
    apps = (
        rows.unique()
        .drop_nulls("app")
        .group_by("app")
        .agg(pl.col("app_name").min(), pl.col("platform").unique())
        .sort("app")
    )
    return [
        AppListing(app_id, name, frozenset(platforms))
        for app_id, name, platforms in apps.iter_rows()
    ]


def _stored_audience_of_each_app(store: Store) -> dict[str, str]:
    audience_of: dict[str, str] = {}
    for audience in store.audiences():
        for ingest in read_register(store.for_audience(audience)).ingests:
            audience_of |= dict.fromkeys(ingest.apps, audience)
    return audience_of


def _refuse_rows_without_app(delivery: Delivery, audiences: list[str]) -> None:
    for export in delivery.exports:
        if export.reviews["app"].has_nulls():
            raise InputError(
                f"{export.source} has reviews that name no app, among files for "
                f"{', '.join(audiences)}; load it on its own with --audience."
            )


def _group_listings(
    apps: list[AppListing], delivery: Delivery, audience_of: Mapping[str, str]
) -> list[list[AppListing]]:
    """Group the listings that seem to be one app in different stores."""
    one_app_per_store = not any(
        one.platforms & other.platforms for one, other in itertools.combinations(apps, 2)
    )

    def is_same_app(one: AppListing, other: AppListing) -> bool:
        if one.platforms & other.platforms or (one.id in audience_of and other.id in audience_of):
            return False
        if one.name and one.name == other.name:
            return True
        if one.brand and other.brand:
            return _mentions_brand(one, other, delivery) or _mentions_brand(other, one, delivery)
        return one_app_per_store

    groups: list[list[AppListing]] = []
    for app in apps:
        for group in groups:
            if all(is_same_app(app, member) for member in group):
                group.append(app)
                break
        else:
            groups.append([app])
    return groups


def _mentions_brand(app: AppListing, other: AppListing, delivery: Delivery) -> bool:
    """Whether the brand of `other` is in the id or name of `app`, or in many of its reviews."""
    if other.name is None and app.name is not None:
        return False  # An id's first word is often the maker's, who may have many apps.
    brand = other.brand or ""
    if brand in f"{app.id} {app.name or ''}".lower():
        return True
    texts = pl.concat(
        export.reviews.filter(app=app.id)["text"].head(2000) for export in delivery.exports
    ).drop_nulls()
    mentions = texts.str.contains(rf"(?i)\b{brand}\b").sum()
    return mentions >= max(3, _MIN_MENTION_SHARE * len(texts))


def _new_audience_name(group: list[AppListing], taken: set[str]) -> str:
    """A free name made from the app's name, or else an id with words, or else a numeric id."""
    names = [app.name or "" for app in group]
    ids = sorted((app.id for app in group), key=str.isdigit)
    for label in names + ids:
        name = slugify(label)
        if name and name not in taken and name not in RESERVED:
            return name
    raise InputError(
        f"No audience name can be made from the app {group[0].id!r}; give one with --audience."
    )
