"""Reading the files given to a command, sorting them into audiences, and storing all of those or none."""

import datetime as dt
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.cli.display.terminal import note, working
from pipelines.config.input import ReadOptions
from pipelines.config.names import checked_audience, slugify
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.reviews.audiences import refuse_borrower
from pipelines.reviews.ingestion.app_audiences import MOST_AUDIENCES, sort_by_app
from pipelines.reviews.ingestion.ingest import ingest
from pipelines.reviews.ingestion.mixed_apps import refuse_mixed_apps
from pipelines.reviews.ingestion.receipt import Receipt
from pipelines.reviews.readers.export import Delivery, Export
from pipelines.reviews.readers.find_files import find_files
from pipelines.reviews.readers.read_files import read_files
from pipelines.scoring.retraction import roll_back
from pipelines.store.store import Store
from pipelines.workflows.choices import audience_of_files

if TYPE_CHECKING:
    from pipelines.workflows.launcher import Launcher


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

    @property
    def own_share(self) -> Delivery:
        return self.delivery.of_apps(self.apps) if self.apps else self.delivery

    def merge_into(self, store: Store, *, dry_run: bool) -> Receipt:
        """Without Dagster, for a preview or a throwaway store."""
        now = dt.datetime.now(dt.UTC)
        return ingest(
            store,
            self.audience,
            self.own_share,
            named=self.named,
            simulated=self.simulated,
            dry_run=dry_run,
            now=now,
        )


def take_in(
    paths: Sequence[Path],
    audience: str | None,
    flags: ReadOptions,
    settings: Settings,
    store: Store,
    *,
    per_file: bool = False,
) -> list[Load]:
    """Each audience is stored by its own run, so whatever would refuse one is looked for before the first."""
    if audience is not None and per_file:
        raise InputError(
            "--audience pools the files and --per-file keeps them apart; leave out one of the two."
        )
    if audience is not None:
        checked_audience(audience)
    with working(f"Reading {paths[0].absolute().name if len(paths) == 1 else 'the files'}"):
        delivery = read_files(paths, settings.input, flags, dt.datetime.now(dt.UTC))
        if audience is not None:
            loads = [Load(audience, paths, flags, delivery, [], named=True)]
        else:
            loads = (
                _by_file(paths, flags, delivery, store)
                if per_file
                else _by_app(paths, flags, delivery, store)
            )
        for load in loads:
            refuse_borrower(load.audience, settings)
            if not load.named:
                refuse_mixed_apps(load.own_share, store.for_audience(load.audience))
            if len(loads) > 1:
                load.merge_into(store, dry_run=True)
        return loads


def store_all(launcher: "Launcher", loads: list[Load]) -> list[Receipt]:
    """Should one load fail, the earlier ones are removed again. The list is emptied, since scoring needs the memory."""
    receipts: list[Receipt] = []
    try:
        while loads:
            receipts.append(launcher.ingest(loads.pop(0)))
    except BaseException:
        for receipt in reversed(receipts):
            if receipt.ingest_id:
                roll_back(
                    Store(launcher.home.store).for_audience(receipt.audience), receipt.ingest_id
                )
                note(
                    f"The reviews of {receipt.audience} were taken out again, since an ingest is all or none."
                )
        for receipt in receipts:
            launcher.recount(receipt.audience)
        raise
    return receipts


def _by_app(
    paths: Sequence[Path], flags: ReadOptions, delivery: Delivery, store: Store
) -> list[Load]:
    sorting = sort_by_app(delivery, store)
    if len(sorting.apps) < 2:
        name = next(iter(sorting.apps), None) or audience_of_files(paths, store)
        return [Load(name, paths, flags, delivery.with_notes(sorting.notes), [], named=False)]
    # The notes on all the files are given once.
    deliveries = [
        delivery.with_notes(sorting.notes),
        *[Delivery(delivery.exports, [])] * (len(sorting.apps) - 1),
    ]
    return [
        Load(name, paths, flags, each, apps, named=False)
        for (name, apps), each in zip(sorting.apps.items(), deliveries, strict=True)
    ]


def _by_file(
    paths: Sequence[Path], flags: ReadOptions, delivery: Delivery, store: Store
) -> list[Load]:
    """An audience for each file that names no app. The others are sorted by their apps, as ever."""
    files = sorted(find_files(paths).files, key=lambda file: len(str(file)), reverse=True)
    with_apps = [export for export in delivery.exports if export.reviews["app"].count()]
    nameless: dict[Path, list[Export]] = {}
    for export in delivery.exports:
        if not export.reviews["app"].count():
            file = next(
                file for file in files if export.source.startswith(str(file))
            )  # A sheet's name may follow.
            nameless.setdefault(file, []).append(export)
    loads = _by_app(paths, flags, Delivery(with_apps, []), store) if with_apps else []
    for file, exports in nameless.items():
        name = _own_name(file, list(nameless))
        if not name or any(load.audience == name for load in loads):
            raise InputError(
                f"No audience name of its own can be made for {file}; load it alone with --audience."
            )
        loads.append(
            Load(checked_audience(name), [file], flags, Delivery(exports, []), [], named=False)
        )
    if len(loads) > MOST_AUDIENCES:
        raise InputError(
            f"That would make {len(loads):,} audiences, and one ingest makes at most {MOST_AUDIENCES}."
        )
    return [replace(loads[0], delivery=loads[0].delivery.with_notes(delivery.notes)), *loads[1:]]


def _own_name(file: Path, files: list[Path]) -> str:
    """The file's name or, where another has that too, the folders that set it apart."""

    def stem(path: Path) -> str:
        return slugify(Path(path.name.lower().removesuffix(".gz")).stem)

    folders = [other.absolute().parent for other in files if stem(other) == stem(file)]
    if len(folders) == 1:
        return stem(file)
    return slugify(" ".join(file.absolute().parent.relative_to(os.path.commonpath(folders)).parts))
