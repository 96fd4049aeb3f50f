"""The store's layout. docs/architecture.md describes each file."""

import datetime as dt
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pipelines.config.names import checked_audience
from pipelines.errors import InputError
from pipelines.store.files import Document, damaged, read_document, write_atomically, write_document
from pipelines.store.locks import holding

FORMAT = 1


class Format(Document):
    """The one field that every format's manifest has."""

    format: int = FORMAT


class Manifest(Format):
    simulated: bool = False
    calendar_start: dt.date | None = None


@dataclass(frozen=True)
class AudienceStore:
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
    def inbox(self) -> Path:
        return self.root / "inbox.json"

    @property
    def repeated(self) -> Path:
        return self.root / "repeated"

    @property
    def batches(self) -> Path:
        return self.root / "reviews"

    @property
    def undone(self) -> Path:
        return self.root / "undone"

    @property
    def handouts(self) -> Path:
        return self.root / "handouts"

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
    def replies(self) -> Path:
        return self.root / "replies"

    @property
    def usage(self) -> Path:
        return self.root / "usage"

    @property
    def outside(self) -> Path:
        return self.root / "outside"

    @property
    def packs(self) -> Path:
        return self.root / "packs"

    @property
    def framed_packs(self) -> Path:
        """Those that were exported from frames which have since been dropped."""
        return self.root / "framed-packs"

    @property
    def external(self) -> Path:
        return self.root / "external"

    @property
    def withdrawn(self) -> Path:
        return self.root / "withdrawn"

    @property
    def points(self) -> Path:
        return self.root / "points.json"

    @property
    def private(self) -> Path:
        return self.root / "private"

    @property
    def insufficient(self) -> Path:
        return self.root / "insufficient"

    @property
    def frozen(self) -> Path:
        """Only in a frame's store."""
        return self.root / "frozen"

    @property
    def judgements(self) -> Path:
        return self.root / "judgements"

    @property
    def retrieval(self) -> Path:
        return self.root / "retrieval.json"

    @property
    def rounds(self) -> Path:
        return self.root / "labels" / "rounds"

    @property
    def ratings(self) -> Path:
        return self.root / "labels" / "ratings"

    @property
    def label_audits(self) -> Path:
        return self.root / "labels" / "audits"

    @property
    def interventions(self) -> Path:
        return self.root / "interventions"

    @property
    def has_reviews(self) -> bool:
        """Also where the catalogue has been lost, so that reading it names the loss."""
        if self.catalogue.exists():
            return True
        return any(self.batches.glob("*.parquet")) and not self.emptied.exists()

    def borrow_from(self, source: "AudienceStore") -> None:
        """Note that this audience's results are made from another's reviews, for when those are undone or erased."""
        (self.root / "borrows" / source.audience).mkdir(parents=True, exist_ok=True)

    def with_borrowers(self) -> list["AudienceStore"]:
        return [
            self,
            *(
                each
                for each in self.store.audience_stores()
                if (each.root / "borrows" / self.audience).exists()
            ),
        ]


@dataclass(frozen=True)
class Store:
    root: Path

    @property
    def manifest(self) -> Manifest:
        path = self.root / "store.json"
        if not path.exists():
            if any(self.root.glob("audiences/*/reviews.json")) and not path.exists():
                raise damaged(path)
            return Manifest()
        if (written := read_document(path, Format).format) > FORMAT:
            raise InputError(
                f"{self.root} is in format {written}, from a newer Hindcast, and this one reads up to {FORMAT}; "
                "upgrade Hindcast."
            )
        return read_document(path, Manifest)

    @property
    def frames(self) -> Path:
        return self.root / "frames"

    @property
    def takedown(self) -> Path:
        """Marks that something has left the store, and may still be on the site."""
        return self.root / "take-down"

    @property
    def audits(self) -> Path:
        return self.root / "audits"

    @property
    def labelled_sets(self) -> "Store":
        """Each has a shelf, for its audits and a language model's replies."""
        return Store(self.root / "labelled")

    @property
    def simulators(self) -> Path:
        return self.root / "simulators"

    @property
    def canon_judge(self) -> AudienceStore:
        """For the replies of a language model that judges a story."""
        return Store(self.simulators).for_audience("judge")

    def lock(self, name: str, *, shared: bool = False) -> AbstractContextManager[None]:
        return holding(self.root / f".{name}.lock", shared=shared)

    @contextmanager
    def removing_from_site(self) -> Iterator[None]:
        """Around a change that the site must follow even if publishing fails, or the command is killed."""
        with self.lock("publish"):
            write_atomically(self.takedown, b"")
            yield

    def for_audience(self, audience: str) -> AudienceStore:
        return AudienceStore(self, checked_audience(audience))

    def audiences(self) -> list[str]:
        """Those that have reviews of their own."""
        _ = self.manifest  # A newer format may keep them elsewhere.
        return [
            audience_store.audience
            for audience_store in self.audience_stores()
            if audience_store.has_reviews
        ]

    def audience_stores(self) -> list[AudienceStore]:
        return [AudienceStore(self, path.name) for path in sorted(self.root.glob("audiences/*/"))]

    def check_admits(self, *, simulated: bool) -> None:
        """A store never holds both real and simulated reviews, so no average mixes them."""
        if self.manifest.simulated != simulated and self.audiences():
            held = "real reviews" if simulated else "the simulated sample"
            raise InputError(f"{self.root.parent} holds {held}; choose another folder with --home.")

    def admit(self, *, simulated: bool) -> None:
        """Record which kind of reviews the store holds."""
        with self.lock("manifest"):
            self.check_admits(simulated=simulated)
            write_document(
                self.root / "store.json", self.manifest.model_copy(update={"simulated": simulated})
            )

    def extend_calendar(self, day: dt.date) -> None:
        """Move the first as-of date back, if need be, to include this day."""
        with self.lock("manifest"):
            manifest = self.manifest
            if manifest.calendar_start is None or day < manifest.calendar_start:
                write_document(
                    self.root / "store.json", manifest.model_copy(update={"calendar_start": day})
                )
