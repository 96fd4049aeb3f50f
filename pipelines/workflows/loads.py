"""Reading the reviews that a user gives, and sorting them into audiences. Nothing is stored."""

import dataclasses
import datetime as dt
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from pipelines.config.input import ReadOptions
from pipelines.config.names import checked_audience, slugify
from pipelines.errors import InputError
from pipelines.reviews.audiences import refuse_borrower
from pipelines.reviews.ingestion.app_audiences import MAX_AUDIENCES, sort_by_app
from pipelines.reviews.ingestion.ingest import ingest
from pipelines.reviews.ingestion.mixed_apps import refuse_mixed_apps
from pipelines.reviews.ingestion.receipt import Receipt
from pipelines.reviews.readers.data_frames import DATA_FRAME, read_data_frame
from pipelines.reviews.readers.export import Delivery, Export
from pipelines.reviews.readers.find_files import find_files
from pipelines.reviews.readers.read_files import read_files
from pipelines.store.store import Store
from pipelines.workflows.choices import audience_of_files, file_slug
from pipelines.workflows.workspace import Workspace

ReviewSource = Sequence[Path] | pl.DataFrame
"""Files and folders of reviews, or a data frame."""


@dataclass(frozen=True)
class Load:
    """The reviews that one ingest will add to one audience."""

    audience: str
    paths: Sequence[Path]
    flags: ReadOptions
    delivery: Delivery
    """What was read, which may include the reviews of other audiences."""
    apps: Sequence[str] = ()
    """The apps in `delivery` that belong to this audience. Empty means all of them."""
    named: bool = False
    """Whether the user chose the audience's name, as opposed to its being guessed."""
    simulated: bool = False

    @property
    def own_reviews(self) -> Delivery:
        return self.delivery.of_apps(list(self.apps)) if self.apps else self.delivery

    def merge_into(self, store: Store, *, dry_run: bool) -> Receipt:
        """Merge the reviews without a Dagster run, for a preview or into a throwaway store."""
        return ingest(
            store,
            self.audience,
            self.own_reviews,
            named=self.named,
            simulated=self.simulated,
            dry_run=dry_run,
            now=dt.datetime.now(dt.UTC),
        )


def plan_loads(
    workspace: Workspace,
    source: ReviewSource,
    audience: str | None,
    flags: ReadOptions,
    *,
    per_file: bool = False,
) -> list[Load]:
    """Read the reviews, and make one load for each audience that they belong to."""
    if audience is not None and per_file:
        raise InputError(
            "--audience pools the files and --per-file keeps them apart; leave out one of the two."
        )
    if audience is not None:
        checked_audience(audience)
    store, settings, now = workspace.store, workspace.settings, dt.datetime.now(dt.UTC)
    paths = [Path(DATA_FRAME)] if isinstance(source, pl.DataFrame) else source
    what = paths[0].absolute().name if len(paths) == 1 else "the files"
    with workspace.reporter.working(f"Reading {what}"):
        if isinstance(source, pl.DataFrame):
            delivery = read_data_frame(source, settings.input, flags, now)
        else:
            delivery = read_files(paths, settings.input, flags, now)

        if audience is not None:
            loads = [Load(audience, paths, flags, delivery, named=True)]
        elif per_file:
            loads = _by_file(paths, flags, delivery, store)
        else:
            loads = _by_app(paths, flags, delivery, store)
        _check_loads(workspace, loads)
    return loads


def _check_loads(workspace: Workspace, loads: Sequence[Load]) -> None:
    """Raise whatever would refuse a load now, since each is stored by a Dagster run of its own."""
    store = workspace.store
    for load in loads:
        refuse_borrower(load.audience, workspace.settings)
        if not load.named:
            refuse_mixed_apps(load.own_reviews, store.for_audience(load.audience))
        if len(loads) > 1:
            load.merge_into(store, dry_run=True)


def _by_app(
    paths: Sequence[Path], flags: ReadOptions, delivery: Delivery, store: Store
) -> list[Load]:
    """One load for each app that the reviews name, or a single load if they name none."""
    sorting = sort_by_app(delivery, store)
    with_notes = delivery.with_notes(sorting.notes)
    if len(sorting.apps) < 2:
        name = next(iter(sorting.apps), None) or _default_audience(paths, store)
        return [Load(name, paths, flags, with_notes)]
    # Only the first load carries the notes, so that they are shown once.
    without_notes = Delivery(delivery.exports, [])
    loads: list[Load] = []
    for name, apps in sorting.apps.items():
        loads.append(Load(name, paths, flags, without_notes if loads else with_notes, apps))
    return loads


def _default_audience(paths: Sequence[Path], store: Store) -> str:
    if list(paths) != [Path(DATA_FRAME)]:
        return audience_of_files(paths, store)
    # A frame has no name to tell whose reviews it holds, and a guess could mix two apps.
    raise InputError(f'{DATA_FRAME} names no app; say whose reviews it has with audience="NAME".')


def _by_file(
    paths: Sequence[Path], flags: ReadOptions, delivery: Delivery, store: Store
) -> list[Load]:
    """One load for each file that names no app. The other files are still sorted by app."""
    longest_first = sorted(find_files(paths).files, key=lambda file: len(str(file)), reverse=True)
    with_apps: list[Export] = []
    without_apps: dict[Path, list[Export]] = {}
    for export in delivery.exports:
        if export.reviews["app"].count():
            with_apps.append(export)
        else:
            # An export's source is its file's path, which a sheet's name may follow.
            file = next(file for file in longest_first if export.source.startswith(str(file)))
            without_apps.setdefault(file, []).append(export)

    loads = _by_app(paths, flags, Delivery(with_apps, []), store) if with_apps else []
    for file, exports in without_apps.items():
        name = _distinct_name(file, list(without_apps))
        if not name or any(load.audience == name for load in loads):
            raise InputError(
                f"No audience name of its own can be made for {file}; "
                "load it alone with --audience."
            )
        loads.append(Load(checked_audience(name), [file], flags, Delivery(exports, [])))
    if len(loads) > MAX_AUDIENCES:
        raise InputError(
            f"That would make {len(loads):,} audiences, "
            f"and one ingest makes at most {MAX_AUDIENCES}."
        )
    loads[0] = dataclasses.replace(loads[0], delivery=loads[0].delivery.with_notes(delivery.notes))
    return loads


def _distinct_name(file: Path, files: Sequence[Path]) -> str:
    """The file's name or, if another file has the same name, the folders that set it apart."""
    name = file_slug(file)
    folders = [other.absolute().parent for other in files if file_slug(other) == name]
    if len(folders) == 1:
        return name
    own_folders = file.absolute().parent.relative_to(os.path.commonpath(folders))
    return slugify(" ".join(own_folders.parts))
