"""Which files a list of files and folders stands for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.errors import InputError

_DATA = {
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
_PERHAPS = {".txt", ""}
_CLUTTER = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini", "_SUCCESS")


@dataclass(frozen=True)
class Found:
    files: list[Path]
    perhaps: set[Path]
    """Those that may as well be somebody's notes, and are no error if they have no reviews' columns."""
    others: list[Path]


def find_files(paths: Sequence[Path]) -> Found:
    """A file that is named is read whatever it is called. In a folder, only the name says what may be data."""
    found = Found([], set(), [])
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist; check the path.")
        if not path.is_dir():
            found.files.append(path)
            continue
        below = files_below(path)
        wanted = [file for file in below if kind_of(file) in _DATA | _PERHAPS]
        if not wanted:
            held = f"only files such as {below[0].name}" if below else "no files"
            raise InputError(
                f"{path} holds {held}; name a folder of CSV, TSV, XLSX, JSON or Parquet files."
            )
        found.files.extend(wanted)
        found.perhaps.update(file for file in wanted if kind_of(file) in _PERHAPS)
        found.others.extend(file for file in below if kind_of(file) not in _DATA | _PERHAPS)
    return found


def kind_of(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix


def files_below(folder: Path) -> list[Path]:
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith(_CLUTTER))
    except OSError as error:
        raise InputError(
            f"{folder} cannot be read ({error.strerror}); check its permissions."
        ) from error
    files = []
    for entry in entries:
        if not entry.is_dir():
            files += (
                [entry] if entry.is_file() or not entry.exists() else []
            )  # A broken link is named, not skipped.
        elif not _is_home(entry) and not folder.resolve().is_relative_to(entry.resolve()):
            files += files_below(entry)
    return files


def _is_home(folder: Path) -> bool:
    return (folder / "store/store.json").exists() or (folder / "dagster/dagster.yaml").exists()
