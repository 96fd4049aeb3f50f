"""The store's layout. docs/architecture.md describes each file."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from pipelines.config.names import checked_audience
from pipelines.errors import InputError
from pipelines.store.files import Document, read_document, write_document

FORMAT = 1


class Manifest(Document):
    format: int = FORMAT
    simulated: bool = False
    calendar_start: dt.date | None = None


@dataclass(frozen=True)
class Shelf:
    """One audience's part of the store."""

    store: "Store"
    audience: str

    @property
    def root(self) -> Path:
        return self.store.root / "audiences" / self.audience

    @property
    def catalogue(self) -> Path:
        return self.root / "reviews.json"

    @property
    def emptied(self) -> Path:
        return self.root / "no-reviews.json"

    @property
    def repeated(self) -> Path:
        return self.root / "repeated"

    @property
    def batches(self) -> Path:
        return self.root / "reviews"

    @property
    def rejects(self) -> Path:
        return self.root / "rejects"

    @property
    def derived(self) -> Path:
        return self.root / "derived"

    @property
    def work(self) -> Path:
        return self.root / "work"

    @property
    def steps(self) -> Path:
        return self.root / "steps"

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def scored(self) -> Path:
        return self.root / "scored"

    @property
    def insufficient(self) -> Path:
        return self.root / "insufficient"


@dataclass(frozen=True)
class Store:
    root: Path

    @property
    def manifest(self) -> Manifest:
        path = self.root / "store.json"
        manifest = read_document(path, Manifest) if path.exists() else Manifest()
        if manifest.format > FORMAT:
            raise InputError(
                f"{self.root} is in format {manifest.format} and this Hindcast reads up to {FORMAT}; upgrade Hindcast."
            )
        return manifest

    def lock(self, name: str) -> FileLock:
        self.root.mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / f".{name}.lock")

    def shelf(self, audience: str) -> Shelf:
        return Shelf(self, checked_audience(audience))

    def audiences(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob("audiences/*/reviews.json"))

    def check_admits(self, *, simulated: bool) -> None:
        """A store never holds both real and simulated reviews, so no average mixes them."""
        if self.manifest.simulated != simulated and self.audiences():
            held = "real reviews" if simulated else "the simulated sample"
            raise InputError(f"{self.root.parent} holds {held}; choose another folder with --home.")

    def admit(self, *, simulated: bool) -> None:
        """Record which kind of reviews the store holds."""
        with self.lock("manifest"):
            self.check_admits(simulated=simulated)
            write_document(self.root / "store.json", self.manifest.model_copy(update={"simulated": simulated}))

    def extend_calendar(self, day: dt.date) -> None:
        """Move the first as-of date back, if need be, to include this day."""
        with self.lock("manifest"):
            manifest = self.manifest
            if manifest.calendar_start is None or day < manifest.calendar_start:
                write_document(self.root / "store.json", manifest.model_copy(update={"calendar_start": day}))
