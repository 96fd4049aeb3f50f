"""Reading the files given to a command, and sorting them into audiences before anything is stored."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.cli.choices import audience_of_files
from pipelines.cli.terminal import working
from pipelines.config.names import checked_audience
from pipelines.config.reading import InputSettings, ReadOptions
from pipelines.exports.export import Delivery
from pipelines.exports.reading import read_files
from pipelines.reviews.apps import sort_by_app
from pipelines.reviews.ingest import ingest
from pipelines.reviews.receipt import Receipt
from pipelines.store.store import Store


@dataclass(frozen=True)
class Load:
    """One audience's share of the files."""

    audience: str
    paths: Sequence[Path]
    flags: ReadOptions
    delivery: Delivery
    apps: list[str]
    named: bool
    simulated: bool = False

    def preview(self, store: Store) -> Receipt:
        now = dt.datetime.now(dt.UTC)
        delivery = self.delivery.of_apps(self.apps) if self.apps else self.delivery
        return ingest(store, self.audience, delivery, named=self.named, simulated=self.simulated, dry_run=True, now=now)


def take_in(
    paths: Sequence[Path], audience: str | None, flags: ReadOptions, settings: InputSettings, store: Store
) -> list[Load]:
    if audience is not None:
        checked_audience(audience)
    with working(f"Reading {paths[0].absolute().name if len(paths) == 1 else 'the files'}"):
        delivery = read_files(paths, settings, flags, dt.datetime.now(dt.UTC))
        if audience is not None:
            return [Load(audience, paths, flags, delivery, [], named=True)]
        sorting = sort_by_app(delivery, store)
        if len(sorting.apps) < 2:
            name = next(iter(sorting.apps), None) or audience_of_files(paths, store)
            return [Load(name, paths, flags, delivery.with_notes(sorting.notes), [], named=False)]
        # The notes on all the files are given once.
        deliveries = [delivery.with_notes(sorting.notes), *[Delivery(delivery.exports, [])] * (len(sorting.apps) - 1)]
        loads = [
            Load(name, paths, flags, each, apps, named=False)
            for (name, apps), each in zip(sorting.apps.items(), deliveries, strict=True)
        ]
        for load in loads:  # Each audience is its own run, so whatever would refuse one must be found before the first.
            load.preview(store)
        return loads
