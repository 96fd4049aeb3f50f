"""Which audience each review joins when none is named: one for each app that the files show."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from pipelines.config.names import RESERVED, slugify
from pipelines.errors import InputError
from pipelines.reviews.ingestion.register import Register, read_register
from pipelines.reviews.readers.export import Delivery
from pipelines.store.store import Store

MOST_AUDIENCES = 20
_OFTEN = 0.1
_COMMON_WORDS = {"com", "org", "net", "www", "app", "apps", "android", "ios", "mobile", "the"}


@dataclass(frozen=True)
class App:
    key: str
    name: str | None
    platforms: frozenset[str | None]

    @property
    def brand(self) -> str | None:
        """The first telling word of its name, else of its id."""
        words = re.findall(r"[^\W\d_]{3,}", (self.name or self.key).lower())
        return next((word for word in words if word not in _COMMON_WORDS), None)


@dataclass(frozen=True)
class Sorting:
    apps: dict[str, list[str]]
    """By audience. An empty name stands for the rows that name no app. Empty if no row does."""
    notes: list[str]


def apps_in(delivery: Delivery) -> list[App]:
    rows = pl.concat(
        export.reviews.select("app", "app_name", "platform") for export in delivery.exports
    ).unique()
    named = (
        rows.drop_nulls("app")
        .group_by("app")
        .agg(pl.col("app_name").min(), pl.col("platform").unique())
    )
    return [
        App(key, name, frozenset(platforms))
        for key, name, platforms in named.sort("app").iter_rows()
    ]


def sort_by_app(delivery: Delivery, store: Store) -> Sorting:
    apps = apps_in(delivery)
    if len(apps) > MOST_AUDIENCES:
        raise InputError(
            f"These files name {len(apps):,} apps, and one ingest makes at most {MOST_AUDIENCES} audiences; "
            "load fewer at a time, or pool them with --audience NAME."
        )
    homes = {
        key: audience
        for audience in store.audiences()
        for each in read_register(store.for_audience(audience)).ingests
        for key in each.apps
    }
    audiences: dict[str, list[str]] = {}
    notes = []
    for group in _groups(apps, delivery, homes):
        name = next((homes[app.key] for app in group if app.key in homes), None) or _name(
            group, set(audiences)
        )
        audiences.setdefault(name, []).extend(app.key for app in group)
        if len(group) > 1 and any(app.key not in homes for app in group):
            keys = " and ".join(app.key for app in group)
            notes.append(
                f"{keys} were taken for one app in several stores; load them apart if they are not."
            )
    if len(audiences) > 1:
        notes.append(
            f"These files name {len(audiences)} apps, so each has an audience; --audience would pool them."
        )
        if nameless := next(
            (each for each in delivery.exports if each.reviews["app"].has_nulls()), None
        ):
            raise InputError(
                f"{nameless.source} has reviews that name no app, among files for {', '.join(audiences)}; load it "
                "on its own with --audience."
            )
    next(iter(audiences.values()), []).append("")
    return Sorting(audiences, notes)


def pooling(delivery: Delivery, register: Register) -> list[str]:
    """A note where a chosen audience gains an app beside another, in case a file was given by mistake."""
    held = {key for each in register.ingests for key in each.apps}
    apps = sorted(held | {app.key for app in apps_in(delivery)})
    listed = ", ".join(apps[:5]) + f" and {len(apps) - 5:,} more" * (len(apps) > 5)
    return [f"This audience pools reviews of {listed}."] if len(apps) > max(1, len(held)) else []


def _groups(apps: list[App], delivery: Delivery, homes: Mapping[str, str]) -> list[list[App]]:
    """An app has another id in each store, so ids from different stores need other signs of being one app."""
    alone = all(
        not one.platforms & other.platforms for one in apps for other in apps if one != other
    )

    def same(one: App, other: App) -> bool:
        if one.platforms & other.platforms or (one.key in homes and other.key in homes):
            return False
        if one.name and one.name == other.name:
            return True
        return (
            _speaks_of(one, other, delivery) or _speaks_of(other, one, delivery)
            if one.brand and other.brand
            else alone
        )

    groups: list[list[App]] = []
    for app in apps:
        if group := next(
            (group for group in groups if all(same(app, member) for member in group)), None
        ):
            group.append(app)
        else:
            groups.append([app])
    return groups


def _speaks_of(app: App, other: App, delivery: Delivery) -> bool:
    """Whether an app's id, its name or many of its reviews have the other's name in them."""
    if other.name is None and app.name is not None:
        return False  # An id's first word is often the maker's, who may have many apps.
    brand = other.brand or ""
    texts = pl.concat(
        export.reviews.filter(app=app.key)["text"].head(2000) for export in delivery.exports
    ).drop_nulls()
    mentions = texts.str.contains(rf"(?i)\b{brand}\b").sum()
    return brand in f"{app.key} {app.name or ''}".lower() or mentions >= max(3, _OFTEN * len(texts))


def _name(group: list[App], taken: set[str]) -> str:
    """From the app's name, else from an id with words in it."""
    labels = [app.name or "" for app in group] + sorted((app.key for app in group), key=str.isdigit)
    if name := next(
        (slug for slug in map(slugify, labels) if slug and slug not in {*taken, *RESERVED}), None
    ):
        return name
    raise InputError(
        f"No audience name can be made from the app {group[0].key!r}; give one with --audience."
    )
