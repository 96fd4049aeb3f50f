"""Ingesting the files dropped in `inbox/<audience>/`. They are never moved or deleted."""

import datetime as dt
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pipelines.config.home import Home
from pipelines.config.input import ReadOptions
from pipelines.config.names import RESERVED, slugify
from pipelines.config.rewording import for_inbox
from pipelines.config.settings import Settings
from pipelines.errors import DamageError, InputError
from pipelines.reviews.audiences import refuse_borrower
from pipelines.reviews.ingestion.ingest import BatchCheck, ingest
from pipelines.reviews.ingestion.receipt import Receipt
from pipelines.reviews.ingestion.register import read_register
from pipelines.reviews.readers.export import Delivery, Export
from pipelines.reviews.readers.find_files import files_below
from pipelines.reviews.readers.read_files import read_files
from pipelines.reviews.readers.table import NoReviewsError, UnrecognisedError
from pipelines.store.files import Document, digest, read_document, write_document
from pipelines.store.store import Store

_UNFINISHED_SUFFIXES = {".part", ".partial", ".crdownload", ".download", ".tmp", ".filepart"}
_NOTES_FILE_NAME = re.compile(r"(readme|notes?)\b|.*\.md$", re.IGNORECASE)


class InboxAttempt(Document):
    """The last attempt to ingest one file."""

    signature: str
    """The file's size and modification time when it was read."""
    error: str | None = None
    settings: str
    """A digest of the settings. A file that was refused is tried again when they change."""


class InboxLog(Document):
    files: dict[str, InboxAttempt]
    """The last attempt for each file, by its path within the inbox."""
    last_ingest_id: int | None = None
    """The newest ingest that brought reviews from the inbox."""


class _FileState(NamedTuple):
    signature: str
    changed_at: float


@dataclass(frozen=True)
class Inbox:
    """One audience's files in the inbox."""

    home: Home
    settings: Settings
    audience: str
    check: BatchCheck | None = None
    """Validates the new reviews before they are stored."""

    def waiting_files(self, now: dt.datetime) -> dict[Path, str]:
        """The signature of each file that has stopped changing and still has to be read."""
        attempts = self._read_log().files
        waiting = {}
        for path, state in self._file_states().items():
            has_settled = now.timestamp() - state.changed_at >= self.settings.inbox.settle_seconds
            last_attempt = attempts.get(self._log_key(path))
            if has_settled and self._needs_reading(state.signature, last_attempt):
                waiting[path] = state.signature
        return waiting

    def unsettled_files(self, now: dt.datetime) -> dict[Path, float]:
        """For each unread file that changed too recently, the seconds until it can be read."""
        attempts = self._read_log().files
        unsettled = {}
        for path, state in self._file_states().items():
            seconds_left = state.changed_at + self.settings.inbox.settle_seconds - now.timestamp()
            last_attempt = attempts.get(self._log_key(path))
            if seconds_left > 0 and self._needs_reading(state.signature, last_attempt):
                unsettled[path] = seconds_left
        return unsettled

    def refusals(self) -> dict[Path, str]:
        """The error for each refused file that is still in the inbox, and is not to be retried."""
        attempts = self._read_log().files
        errors = {}
        for path, state in self._file_states().items():
            attempt = attempts.get(self._log_key(path))
            if attempt and attempt.error and not self._needs_reading(state.signature, attempt):
                errors[path] = attempt.error
        return errors

    def last_delivery(self) -> int | None:
        """The id of the audience's newest ingest, or None if it was not from the inbox."""
        ingests = read_register(self._store.for_audience(self.audience)).ingests
        is_from_inbox = ingests and ingests[-1].id == self._read_log().last_ingest_id
        return ingests[-1].id if is_from_inbox else None

    def load(self, now: dt.datetime) -> tuple[Receipt | None, list[str]]:
        """Ingest the waiting files. Return the receipt, and an error for each refused file."""
        with self._store.lock(f"inbox-{self.audience}"):
            before = self.waiting_files(now)
            exports: dict[Path, list[Export]] = {}
            errors: dict[Path, str] = {}
            for path in before:
                try:
                    exports[path] = self._read(path, now)
                except InputError as error:
                    errors[path] = for_inbox(str(error))

            # A file that changed while it was being read is left for a later attempt.
            after = self.waiting_files(now)
            unchanged = {path: before[path] for path in before if after.get(path) == before[path]}
            readable = {path: exports[path] for path in unchanged if exports.get(path)}

            receipt, ingest_errors = self._ingest_acceptable(readable, now)
            errors |= ingest_errors
            self._record_attempts(unchanged, errors, receipt.ingest_id if receipt else None)
        return receipt, [errors[path] for path in unchanged if path in errors]

    def _needs_reading(self, signature: str, last_attempt: InboxAttempt | None) -> bool:
        if last_attempt is None or last_attempt.signature != signature:
            return True
        return bool(last_attempt.error) and last_attempt.settings != self._settings_digest

    def _read(self, path: Path, now: dt.datetime) -> list[Export]:
        """The exports in a file. An empty file, or a note such as a README, has none."""
        refuse_borrower(self.audience, self.settings)
        try:
            return read_files([path], self.settings.input, ReadOptions(), now).exports
        except NoReviewsError:
            return []
        except UnrecognisedError:
            if _NOTES_FILE_NAME.match(path.name):
                return []
            raise

    def _ingest_acceptable(
        self, exports: dict[Path, list[Export]], now: dt.datetime
    ) -> tuple[Receipt | None, dict[Path, str]]:
        """Ingest all the files that are not refused, and return an error for each that is.

        They go in one ingest. Loaded one by one, an undated edit could pass for the original.
        """
        try:
            return self._ingest(exports, now, dry_run=False), {}
        except DamageError:
            # The store is at fault and the files are not, so they go on waiting.
            raise
        except InputError:
            pass
        accepted: dict[Path, list[Export]] = {}
        errors = {}
        for path, file_exports in exports.items():
            try:
                self._ingest(accepted | {path: file_exports}, now, dry_run=True)
            except InputError as error:
                errors[path] = for_inbox(str(error))
            else:
                accepted[path] = file_exports
        return self._ingest(accepted, now, dry_run=False), errors

    def _ingest(
        self, exports: dict[Path, list[Export]], now: dt.datetime, *, dry_run: bool
    ) -> Receipt | None:
        if not exports:
            return None
        all_exports = [export for file_exports in exports.values() for export in file_exports]
        delivery = Delivery(all_exports, [])
        receipt = ingest(
            self._store, self.audience, delivery, dry_run=dry_run, check=self.check, now=now
        )
        return receipt.model_copy(update={"notes": [for_inbox(note) for note in receipt.notes]})

    def _file_states(self) -> dict[Path, _FileState]:
        states = {}
        for path in inbox_files(self.home, self.audience):
            if path.suffix.lower() not in _UNFINISHED_SUFFIXES and path.exists():
                stat = path.stat()
                # A copy may keep its original's mtime, but its ctime is always new.
                states[path] = _FileState(f"{stat.st_size} {stat.st_mtime_ns}", stat.st_ctime)
        return states

    def _record_attempts(
        self, signatures: dict[Path, str], errors: dict[Path, str], ingest_id: int | None
    ) -> None:
        if not signatures:
            return
        log = self._read_log()
        attempts = dict(log.files)
        for path, signature in signatures.items():
            attempts[self._log_key(path)] = InboxAttempt(
                signature=signature, error=errors.get(path), settings=self._settings_digest
            )
        updated = InboxLog(files=attempts, last_ingest_id=ingest_id or log.last_ingest_id)
        write_document(self._log_path, updated)

    def _read_log(self) -> InboxLog:
        path = self._log_path
        if not path.exists():
            return InboxLog(files={})
        try:
            return read_document(path, InboxLog)
        except DamageError:
            raise DamageError(
                f"The stored file {path} is damaged; delete it, and the inbox is read again."
            ) from None

    def _log_key(self, path: Path) -> str:
        """The path within the inbox, escaped because a file's name need not be valid Unicode."""
        quoted = ascii(str(path.relative_to(self.home.inbox)))
        return quoted[1:-1]

    @property
    def _store(self) -> Store:
        return Store(self.home.store)

    @property
    def _log_path(self) -> Path:
        return self._store.for_audience(self.audience).inbox

    @property
    def _settings_digest(self) -> str:
        return digest(self.settings.model_dump_json(include={"input", "audiences"}))


def inbox_folders(home: Home) -> dict[str, list[Path]]:
    """Each audience's folders in the inbox. The audience's name is the folder's name as a slug."""
    folders: dict[str, list[Path]] = {}
    for path in _visible_entries(home):
        audience = slugify(path.name) if path.is_dir() else ""
        if audience and audience not in RESERVED:
            folders.setdefault(audience, []).append(path)
    return folders


def inbox_files(home: Home, audience: str) -> list[Path]:
    """Every file in an audience's inbox folders."""
    folders = inbox_folders(home).get(audience, [])
    return [path for folder in folders for path in files_below(folder)]


def misplaced_file_warnings(home: Home) -> list[str]:
    """A warning for each file or folder at the top of the inbox that will never be read."""
    used = {folder for folders in inbox_folders(home).values() for folder in folders}
    return [
        f"{path.relative_to(home.root)} is not read; put files in a folder whose name can be an "
        "audience's, such as inbox/my-app/."
        for path in _visible_entries(home)
        if path not in used
    ]


def _visible_entries(home: Home) -> list[Path]:
    return sorted(path for path in home.inbox.glob("*") if not path.name.startswith("."))
