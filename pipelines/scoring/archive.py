"""Stored runs, and which of them is current for each as-of date."""

import contextlib
import datetime as dt
import gzip
import os
import zlib
from pathlib import Path

from pipelines.errors import DamageError, InputError
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.run import Run
from pipelines.store.files import Document, digest, read_document, write_atomically, write_document
from pipelines.store.store import AudienceStore

_CHECKSUM_PREFIX = b'{"checksum":"'
_COMPRESSION = 5


class CurrentRun(Document):
    """A pointer to the run that is shown for one as-of date."""

    run_id: str


def store_outcome(
    audience_store: AudienceStore, outcome: Run | Insufficient, *, experiment: bool
) -> Run | Insufficient:
    """Store an outcome and return it as stored, since a run that is already there stays as it was.

    Neither an experiment nor a shortage of reviews replaces a date's current run.
    """
    if isinstance(outcome, Insufficient):
        if not experiment:
            _store_shortage(audience_store, outcome)
        return outcome
    path = audience_store.run_file(outcome.run_id)
    if not path.exists():
        write_run(audience_store, outcome)
    stored = load_run(audience_store, outcome.run_id)
    if not experiment:
        write_document(
            audience_store.scored / f"{outcome.as_of}.json", CurrentRun(run_id=outcome.run_id)
        )
        (audience_store.insufficient / f"{outcome.as_of}.json").unlink(missing_ok=True)
    (audience_store.withdrawn / outcome.run_id).unlink(missing_ok=True)
    return stored


def _store_shortage(audience_store: AudienceStore, shortage: Insufficient) -> None:
    write_document(audience_store.insufficient / f"{shortage.as_of}.json", shortage)
    pointer = audience_store.scored / f"{shortage.as_of}.json"
    if pointer.exists():
        current = read_document(pointer, CurrentRun)
        if not audience_store.run_file(current.run_id).exists():
            # The run was deleted, and there are now too few reviews to make it again.
            pointer.unlink()


def withdraw(audience_store: AudienceStore, run_id: str) -> None:
    """Keep a run off every page until it is scored again."""
    write_atomically(audience_store.withdrawn / run_id, b"")


def is_withdrawn(audience_store: AudienceStore, run_id: str) -> bool:
    return (audience_store.withdrawn / run_id).exists()


def standing_run_ids(audience_store: AudienceStore) -> set[str]:
    """Every stored run that has not been withdrawn: current, superseded or an experiment."""
    withdrawn = {path.name for path in audience_store.withdrawn.glob("*")}
    return stored_run_ids(audience_store) - withdrawn


def stored_run_ids(audience_store: AudienceStore) -> set[str]:
    return {*_stems(audience_store.runs), *_stems(audience_store.runs, ".json.gz")}


def current_run_ids(audience_store: AudienceStore) -> dict[dt.date, str]:
    """The id of the current run of each scored as-of date, oldest first."""
    return {day: current_run_id(audience_store, day) for day in dates_in(audience_store.scored)}


def current_run_id(audience_store: AudienceStore, as_of: dt.date) -> str:
    """The id of the current run of a date that has been scored."""
    return read_document(audience_store.scored / f"{as_of}.json", CurrentRun).run_id


def dates_in(folder: Path) -> list[dt.date]:
    """The dates for which the folder has a `YYYY-MM-DD.json` file, oldest first."""
    days = []
    for stem in sorted(_stems(folder)):
        try:
            days.append(dt.date.fromisoformat(stem))
        except ValueError:
            raise InputError(
                f"{folder}/{stem}.json was not written by Hindcast; move it out of the store."
            ) from None
    return days


def _stems(folder: Path, suffix: str = ".json") -> list[str]:
    """The names of the folder's JSON files, without their suffix."""
    # With years of runs, making a Path of each name would take most of the time.
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
    return [
        name.removesuffix(suffix)
        for name in names
        if name.endswith(suffix) and not name.startswith(".")
    ]


def write_run(audience_store: AudienceStore, run: Run) -> None:
    """Store a run with a checksum as its first field, since a changed digit would still parse."""
    fields = run.model_dump_json().encode().removeprefix(b"{")
    content = _CHECKSUM_PREFIX + digest(fields).encode() + b'",' + fields
    if run.frame == "live":
        _write_compressed(audience_store, run.run_id, content)
    else:  # A bundle holds a frame's runs as they are stored, for anyone to read.
        write_atomically(audience_store.runs / f"{run.run_id}.json", content)


def uncompressed_run_ids(audience_store: AudienceStore) -> list[str]:
    return sorted(_stems(audience_store.runs))


def compress_run(audience_store: AudienceStore, run_id: str) -> None:
    """Compress a run that an earlier release stored, byte for byte. A damaged one raises."""
    load_run(audience_store, run_id)
    _write_compressed(audience_store, run_id, run_content(audience_store, run_id))


def _write_compressed(audience_store: AudienceStore, run_id: str, content: bytes) -> None:
    """The plain file, which a reader prefers, goes only once the compressed one is whole."""
    audience_store.store.raise_format()
    compressed = gzip.compress(content, _COMPRESSION, mtime=0)
    write_atomically(audience_store.runs / f"{run_id}.json.gz", compressed)
    (audience_store.runs / f"{run_id}.json").unlink(missing_ok=True)


def run_content(audience_store: AudienceStore, run_id: str) -> bytes:
    """A stored run's JSON, or no bytes if its file is missing or cannot be unpacked."""
    with contextlib.suppress(FileNotFoundError):
        return (audience_store.runs / f"{run_id}.json").read_bytes()
    with contextlib.suppress(FileNotFoundError, gzip.BadGzipFile, EOFError, zlib.error):
        return gzip.decompress((audience_store.runs / f"{run_id}.json.gz").read_bytes())
    return b""


def _checksum_matches(content: bytes) -> bool:
    """Whether a run's file agrees with its checksum. A file that has no checksum passes."""
    if not content.startswith(_CHECKSUM_PREFIX):
        return True
    checksum, _, fields = content.removeprefix(_CHECKSUM_PREFIX).partition(b'",')
    return checksum == digest(fields).encode()


def load_run(audience_store: AudienceStore, run_id: str) -> Run:
    """Read a stored run. Raises `DamageError` if its file is missing or has been changed."""
    content = run_content(audience_store, run_id)
    with contextlib.suppress(ValueError):
        run = Run.model_validate_json(content)
        if run.run_id == run_id and _checksum_matches(content):
            return run
    raise DamageError(
        f"The stored file {audience_store.run_file(run_id)} is missing or damaged; "
        "restore it from a backup, or delete it and run `hindcast refresh`."
    )


def newest_shortage(audience_store: AudienceStore) -> Insufficient | None:
    """The outcome of the newest date that had too few reviews to score, if there is one."""
    days = dates_in(audience_store.insufficient)
    if not days:
        return None
    return read_document(audience_store.insufficient / f"{days[-1]}.json", Insufficient)
