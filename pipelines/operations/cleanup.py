"""Deleting the files that nothing current refers to. Runs and loaded reviews are never deleted."""

import contextlib
import datetime as dt
import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from pipelines.config.home import Home
from pipelines.evaluation.step_records import read_step_record
from pipelines.publishing.builds import old_builds
from pipelines.reviews.corpus import read_catalogue
from pipelines.reviews.derived import segments_of
from pipelines.reviews.ingestion.register import Register, read_register, write_register
from pipelines.store.files import Document, count_rows
from pipelines.store.store import AudienceStore, Store

_CACHE_LIFETIME = dt.timedelta(days=30)
_DATE_GLOB = "????-??-??"


class FreedSpace(Document):
    """How many files a clean-up deleted, and their total size."""

    files: int
    bytes: int


def collect_garbage(home: Home, now: dt.datetime) -> FreedSpace:
    """Delete the home's unused files, after waiting for any run that is writing to it."""
    store = Store(home.store)
    # Reading the manifest refuses a newer format, which may need files that this one does not.
    _ = store.manifest
    if not store.root.exists():
        return FreedSpace(files=0, bytes=0)
    audience_stores = store.audience_stores()
    with _without_writers(store, audience_stores):
        garbage = set(old_builds(home, now))
        for audience_store in audience_stores:
            garbage.update(_expire_undone_ingests(audience_store, now))
            garbage.update(_unused_paths(audience_store, now))
        freed = _space_freed_by_deleting(garbage)
        for path in garbage:
            delete(path)
    return freed


@contextlib.contextmanager
def _without_writers(store: Store, audience_stores: list[AudienceStore]) -> Iterator[None]:
    """Hold every writer's lock. A writer's new file looks unused until its pointer is moved."""
    with contextlib.ExitStack() as locks:
        for activity in ("evaluate", "inbox", "reviews"):
            for audience_store in audience_stores:
                locks.enter_context(store.lock(f"{activity}-{audience_store.audience}"))
        locks.enter_context(store.lock("publish"))
        yield


def _expire_undone_ingests(audience_store: AudienceStore, now: dt.datetime) -> list[Path]:
    """Drop expired undone ingests from the register, and return their files of rejected rows."""
    before = read_register(audience_store)
    unexpired = tuple(undone for undone in before.undone if now.date() <= undone.kept_until)
    after = before.model_copy(update={"undone": unexpired})
    if after != before:
        write_register(audience_store, after)
    return [audience_store.rejects / name for name in before.rejects - after.rejects]


def _unused_paths(audience_store: AudienceStore, now: dt.datetime) -> list[Path]:
    """The files and folders of one audience that can be deleted."""
    register = read_register(audience_store)
    unfinished_writes = audience_store.root.rglob(".*.draft")
    return [
        *_unreferenced_files(audience_store, register),
        *_experiment_folders(audience_store),
        *unused_working_files(audience_store, with_experiments=True),
        *unused_caches(audience_store, now),
        *unfinished_writes,
    ]


def _unreferenced_files(audience_store: AudienceStore, register: Register) -> Iterator[Path]:
    """The files of reviews that the register does not name."""
    for folder in (audience_store.repeated, audience_store.batches, audience_store.undone):
        yield from (path for path in folder.glob("*") if path.name not in register.files)


def unused_working_files(
    audience_store: AudienceStore, *, with_experiments: bool = False
) -> list[Path]:
    """The steps' results that no record names, or with that flag, that no date's record does."""
    records = audience_store.steps.glob(f"{_DATE_GLOB if with_experiments else '*'}/*.json")
    referenced = set(_files_of_steps(audience_store, records))
    return [path for path in audience_store.work.glob("*") if path.name not in referenced]


def _files_of_steps(audience_store: AudienceStore, records: Iterable[Path]) -> Iterator[str]:
    """The names of the files that hold these steps' current results."""
    for path in records:
        record = read_step_record(path)
        if record.status == "refused":
            continue
        yield record.result
        if not record.inputs:
            # A step with no inputs selects reviews, and stores their row numbers in a second file.
            with contextlib.suppress(FileNotFoundError, ValueError, KeyError):
                selection = json.loads((audience_store.work / record.result).read_bytes())
                yield selection["rows"]


def _experiment_folders(audience_store: AudienceStore) -> list[Path]:
    """The step records and validations of experiments, whose folders are named `DATE-METHOD`."""
    pattern = f"{_DATE_GLOB}-*"
    return [*audience_store.steps.glob(pattern), *audience_store.validations.glob(pattern)]


def unused_caches(audience_store: AudienceStore, now: dt.datetime) -> Iterator[Path]:
    """The cached files that have been replaced, or that have not been used lately.

    A segment's earlier cache stays until it has been extended, or the new reviews would be read
    together with all the old ones.
    """
    catalogue = read_catalogue(audience_store)
    batches = [audience_store.batches / name for name in catalogue.batches]
    folders = {folder.name: folder for folder in audience_store.derived.glob("*")}
    oldest_to_keep = (now - _CACHE_LIFETIME).timestamp()
    for segment in segments_of(batches, [count_rows(batch) for batch in batches]):
        extended: set[str] = set()
        for name in reversed(segment.folder_names):
            if name not in folders:
                continue
            folder = folders.pop(name)
            files = list(folder.iterdir())
            unused = [
                path
                for path in files
                if path.name in extended or path.stat().st_mtime < oldest_to_keep
            ]
            yield from [folder] if unused == files else unused
            extended.update(path.name for path in files)
    yield from folders.values()


def _space_freed_by_deleting(paths: set[Path]) -> FreedSpace:
    """Count a file only if all its hard links are deleted, since builds of the site share files."""
    links_by_inode: dict[tuple[int, int], list[os.stat_result]] = defaultdict(list)
    for file in _regular_files_in(paths):
        stat = file.stat()
        links_by_inode[stat.st_dev, stat.st_ino].append(stat)
    sizes = []
    for links in links_by_inode.values():
        if len(links) >= links[0].st_nlink:
            sizes.append(links[0].st_size)
    return FreedSpace(files=len(sizes), bytes=sum(sizes))


def _regular_files_in(paths: set[Path]) -> set[Path]:
    found = set(paths)
    for path in paths:
        found.update(path.rglob("*"))
    return {path for path in found if path.is_file() and not path.is_symlink()}


def delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
