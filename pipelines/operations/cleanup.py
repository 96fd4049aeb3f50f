"""Freeing files that nothing current refers to. Runs and loaded reviews are never among them."""

import contextlib
import datetime as dt
import json
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pipelines.config.home import Home
from pipelines.evaluation.step_records import read_step_record
from pipelines.publishing.builds import old_builds
from pipelines.reviews.ingestion.register import read_register, write_register
from pipelines.store.files import Document
from pipelines.store.store import AudienceStore, Store

_UNUSED = dt.timedelta(days=30)
_DATE = "????-??-??"


class Freed(Document):
    files: int
    bytes: int


def collect_garbage(home: Home, now: dt.datetime) -> Freed:
    store = Store(home.store)
    _ = store.manifest  # A newer format may need what this one does not.
    if not store.root.exists():
        return Freed(files=0, bytes=0)
    audience_stores = store.audience_stores()
    with contextlib.ExitStack() as locks:
        # A writer stores a file before it moves the pointer, so none may be at work.
        for name in (
            *(
                f"{kind}-{each.audience}"
                for kind in ("evaluate", "inbox", "reviews")
                for each in audience_stores
            ),
            "publish",
        ):
            locks.enter_context(store.lock(name))
        garbage = set(old_builds(home, now))
        for audience_store in audience_stores:
            garbage.update(_expire_undone(audience_store, now))
            garbage.update(_garbage(audience_store, now))
        freed = _space_in(garbage)
        for path in garbage:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
    return freed


def _space_in(garbage: set[Path]) -> Freed:
    """Copies of the site share files by hard links, and a file is freed only when its last link goes."""
    paths = {
        each
        for path in garbage
        for each in (path, *path.rglob("*"))
        if each.is_file() and not each.is_symlink()
    }
    links = defaultdict(list)
    for status in map(Path.stat, paths):
        links[status.st_dev, status.st_ino].append(status)
    sizes = [
        first.st_size for first, *others in links.values() if 1 + len(others) >= first.st_nlink
    ]
    return Freed(files=len(sizes), bytes=sum(sizes))


def _expire_undone(audience_store: AudienceStore, now: dt.datetime) -> list[Path]:
    """Drop from the register the undone ingests whose time is up, and return their files of rejected rows."""
    register = read_register(audience_store)
    kept = register.model_copy(
        update={"undone": tuple(u for u in register.undone if now.date() <= u.kept_until)}
    )
    if kept != register:
        write_register(audience_store, kept)
    return [audience_store.rejects / name for name in register.rejects - kept.rejects]


def _garbage(audience_store: AudienceStore, now: dt.datetime) -> Iterator[Path]:
    register = read_register(audience_store)
    needed = {*register.files, *_working_files(audience_store)}
    folders = (
        audience_store.work,
        audience_store.repeated,
        audience_store.batches,
        audience_store.undone,
    )
    yield from (path for folder in folders for path in folder.glob("*") if path.name not in needed)
    yield from (
        folder for folder in audience_store.steps.glob("*") if not folder.match(_DATE)
    )  # Experiments' pointers.
    yield from audience_store.root.rglob(".*.draft")
    for folder in audience_store.derived.glob("*"):
        if f"{folder.name}.parquet" not in register.batches:
            yield folder
        else:
            yield from (
                path
                for path in folder.iterdir()
                if path.stat().st_mtime < (now - _UNUSED).timestamp()
            )


def _working_files(audience_store: AudienceStore) -> Iterator[str]:
    for pointer in audience_store.steps.glob(f"{_DATE}/*.json"):
        entry = read_step_record(pointer)
        if entry.status == "refused":
            continue
        yield entry.result
        if not entry.inputs:  # Reviews, whose row numbers are in a file of their own.
            with contextlib.suppress(FileNotFoundError, ValueError, KeyError):
                yield json.loads((audience_store.work / entry.result).read_bytes())["rows"]
