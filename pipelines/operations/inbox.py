"""Files dropped in `inbox/<audience>/`. They are read where they lie, and never moved or deleted."""

import datetime as dt
import re
from dataclasses import dataclass
from pathlib import Path

from pipelines.config.home import Home
from pipelines.config.input import ReadOptions
from pipelines.config.names import RESERVED, slugify
from pipelines.config.settings import Settings
from pipelines.errors import DamageError, InputError
from pipelines.reviews.audiences import refuse_borrower
from pipelines.reviews.ingestion.ingest import ingest
from pipelines.reviews.ingestion.receipt import Receipt
from pipelines.reviews.readers.export import Delivery, Export
from pipelines.reviews.readers.find_files import files_below
from pipelines.reviews.readers.read_files import read_files
from pipelines.reviews.readers.table import NoReviewsError, UnrecognisedError
from pipelines.store.files import Document, digest, read_document, write_document
from pipelines.store.store import Store

_UNFINISHED = {".part", ".partial", ".crdownload", ".download", ".tmp", ".filepart"}
_NOTES = re.compile(r"(readme|notes?)\b|.*\.md$", re.IGNORECASE)


class Tried(Document):
    signature: str
    error: str | None = None
    settings: str
    """A file that was refused is tried again when the settings change."""


class InboxLog(Document):
    files: dict[str, Tried]


@dataclass(frozen=True)
class Inbox:
    home: Home
    settings: Settings
    audience: str

    def waiting(self, now: dt.datetime) -> dict[Path, str]:
        """The files that have stopped changing and have not been tried as they are, with their signatures."""
        log, waiting = self._log(), {}
        for path, (signature, changed) in self._files().items():
            tried = log.get(self._name(path))
            again = tried and tried.error and tried.settings != self._settings
            settled = now.timestamp() - changed >= self.settings.inbox.settle_seconds
            if settled and (again or not tried or tried.signature != signature):
                waiting[path] = signature
        return waiting

    def refused(self) -> list[str]:
        """Why each file that is still there was not loaded."""
        log = self._log()
        return [
            tried.error
            for path in self._files()
            if (tried := log.get(self._name(path))) and tried.error
        ]

    def load(self, now: dt.datetime) -> tuple[Receipt | None, list[str]]:
        """Ingest the waiting files together, leaving out those that would be refused, and say why of each."""
        store = Store(self.home.store)
        with store.lock(f"inbox-{self.audience}"):
            waiting, exports, errors = self.waiting(now), {}, dict[Path, str]()
            for path in waiting:
                try:
                    exports[path] = self._read(path, now)
                except InputError as error:
                    errors[path] = _for_the_inbox(error)
            unchanged = self.waiting(now)
            waiting = {
                path: signature
                for path, signature in waiting.items()
                if unchanged.get(path) == signature
            }
            receipt = self._ingest(
                {path: found for path, found in exports.items() if path in waiting and found},
                errors,
                now,
            )
            tried = {
                self._name(path): Tried(
                    signature=signature, error=errors.get(path), settings=self._settings
                )
                for path, signature in waiting.items()
            }
            if tried:
                write_document(
                    store.for_audience(self.audience).inbox, InboxLog(files=self._log() | tried)
                )
        return receipt, [errors[path] for path in waiting if path in errors]

    def _read(self, path: Path, now: dt.datetime) -> list[Export]:
        refuse_borrower(self.audience, self.settings)
        try:
            return read_files([path], self.settings.input, ReadOptions(), now).exports
        except (NoReviewsError, UnrecognisedError) as error:
            if isinstance(error, NoReviewsError) or _NOTES.match(path.name):
                return []
            raise

    def _ingest(
        self, exports: dict[Path, list[Export]], errors: dict[Path, str], now: dt.datetime
    ) -> Receipt | None:
        """Together, since files loaded in turn could pass an undated edit off as the original."""

        def attempt(paths: list[Path], *, dry_run: bool) -> Receipt | None:
            delivery = Delivery([export for path in paths for export in exports[path]], [])
            return (
                ingest(Store(self.home.store), self.audience, delivery, dry_run=dry_run, now=now)
                if paths
                else None
            )

        try:
            return attempt(list(exports), dry_run=False)
        except DamageError:  # No fault of the files, which go on waiting.
            raise
        except InputError:
            accepted: list[Path] = []
        for path in exports:
            try:
                attempt([*accepted, path], dry_run=True)
                accepted.append(path)
            except InputError as error:
                errors[path] = _for_the_inbox(error)
        return attempt(accepted, dry_run=False)

    def _files(self) -> dict[Path, tuple[str, float]]:
        """Each file's signature, and when it last changed. A copy may keep an old mtime, but never an old ctime."""
        files = {}
        for folder in folders(self.home).get(self.audience, []):
            for path in files_below(folder):
                if path.suffix.lower() not in _UNFINISHED and path.exists():
                    facts = path.stat()
                    files[path] = f"{facts.st_size} {facts.st_mtime_ns}", facts.st_ctime
        return files

    def _log(self) -> dict[str, Tried]:
        path = Store(self.home.store).for_audience(self.audience).inbox
        try:
            return read_document(path, InboxLog).files if path.exists() else {}
        except DamageError:
            raise DamageError(
                f"The stored file {path} is damaged; delete it, and the inbox is read again."
            ) from None

    def _name(self, path: Path) -> str:
        return ascii(str(path.relative_to(self.home.inbox)))[1:-1]

    @property
    def _settings(self) -> str:
        return digest(self.settings.model_dump_json(include={"input", "audiences"}))


def _for_the_inbox(error: InputError) -> str:
    return str(error) + " For the inbox, set such flags under [input] in hindcast.toml." * (
        " --" in str(error)
    )


def folders(home: Home) -> dict[str, list[Path]]:
    """By audience, whose name is the folder's as a slug."""
    found: dict[str, list[Path]] = {}
    for folder in _entries(home):
        if folder.is_dir() and (name := slugify(folder.name)) and name not in RESERVED:
            found.setdefault(name, []).append(folder)
    return found


def strays(home: Home) -> list[str]:
    """What lies in the inbox and will never be read."""
    used = {folder for each in folders(home).values() for folder in each}
    return [
        f"{path} is not read; put files in a folder whose name can be an audience's, such as inbox/my-app/."
        for path in _entries(home)
        if path not in used
    ]


def _entries(home: Home) -> list[Path]:
    return sorted(path for path in home.inbox.glob("*") if not path.name.startswith("."))
