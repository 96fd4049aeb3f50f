"""Expanding the paths that the user gave into the files to read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.errors import InputError

_DATA_SUFFIXES = {
    ".csv",
    ".tsv",
    ".tab",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".json",
    ".jsonl",
    ".ndjson",
    ".parquet",
    ".pq",
}
_OPTIONAL_SUFFIXES = {".txt", ""}
_CLUTTER_PREFIXES = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini", "_SUCCESS")


@dataclass(frozen=True)
class FoundFiles:
    files: list[Path]
    optional: set[Path]
    """The `files` that may only be somebody's notes. It is no error if they hold no reviews."""
    ignored: list[Path]
    """The files in folders whose names show that they are not data."""


def find_files(paths: Sequence[Path]) -> FoundFiles:
    """Every file that is given directly, and the files in folders whose names suggest data."""
    readable_suffixes = _DATA_SUFFIXES | _OPTIONAL_SUFFIXES
    found = FoundFiles(files=[], optional=set(), ignored=[])
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist; check the path.")
        if not path.is_dir():
            found.files.append(path)
            continue
        below = files_below(path)
        readable = [file for file in below if kind_of(file) in readable_suffixes]
        if not readable:
            contents = f"only files such as {below[0].name}" if below else "no files"
            raise InputError(
                f"{path} holds {contents}; name a folder of CSV, TSV, XLSX, JSON or Parquet files."
            )
        found.files.extend(readable)
        found.optional.update(file for file in readable if kind_of(file) in _OPTIONAL_SUFFIXES)
        found.ignored.extend(file for file in below if kind_of(file) not in readable_suffixes)
    return found


def kind_of(file: Path) -> str:
    """A file's suffix in lower case, ignoring a final `.gz`."""
    return Path(file.name.lower().removesuffix(".gz")).suffix


def files_below(folder: Path) -> list[Path]:
    """The sorted files at any depth, without hidden files, system clutter or a Hindcast home."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(
            f"{folder} cannot be read ({error.strerror}); check its permissions."
        ) from error
    files = []
    for entry in entries:
        if entry.name.startswith(_CLUTTER_PREFIXES):
            continue
        if entry.is_dir():
            links_back = folder.resolve().is_relative_to(entry.resolve())
            if not _is_home(entry) and not links_back:
                files += files_below(entry)
        elif entry.is_file() or not entry.exists():  # A broken link is kept, to be reported.
            files.append(entry)
    return files


def _is_home(folder: Path) -> bool:
    return (folder / "store/store.json").exists() or (folder / "dagster/dagster.yaml").exists()
