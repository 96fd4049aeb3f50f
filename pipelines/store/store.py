"""Where each file is in the store. docs/architecture.md shows the same layout as a tree."""

import datetime as dt
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pipelines.config.names import checked_audience
from pipelines.errors import InputError
from pipelines.store.files import Document, damaged, read_document, write_atomically, write_document
from pipelines.store.locks import holding

FORMAT = 2
"""In format 2 a run may be compressed. A store stays in format 1 until it has such a run."""


class StoreFormat(Document):
    """The one field that `store.json` has in every format, so it can be read before the rest."""

    format: int = 1


class Manifest(StoreFormat):
    """The content of `store.json`."""

    simulated: bool = False
    calendar_start: dt.date | None = None
    """The first as-of date, where Dagster's calendar of partitions starts."""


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
        """The pointer to the current batches, with the history of ingests, undos and erasures."""
        return self.root / "reviews.json"

    @property
    def emptied(self) -> Path:
        """Takes the catalogue's place while the audience has no reviews."""
        return self.root / "no-reviews.json"

    @property
    def inbox(self) -> Path:
        """Which of the inbox's files have been tried."""
        return self.root / "inbox.json"

    @property
    def repeated(self) -> Path:
        """Hashes of stored versions that an ingest brought again, and reviews' other keys."""
        return self.root / "repeated"

    @property
    def batches(self) -> Path:
        """The reviews: one Parquet file for each ingest, with the versions that were new."""
        return self.root / "reviews"

    @property
    def undone(self) -> Path:
        """The reviews of undone ingests, kept for a redo."""
        return self.root / "undone"

    @property
    def handouts(self) -> Path:
        """Where packs, rating sheets and bundles were exported to."""
        return self.root / "handouts"

    @property
    def rejects(self) -> Path:
        """The rows that could not be used, with their lines and reasons."""
        return self.root / "rejects"

    @property
    def derived(self) -> Path:
        """A cache of the reviews' terms, embeddings and pattern matches. Safe to delete."""
        return self.root / "derived"

    @property
    def work(self) -> Path:
        """The results of evaluation steps."""
        return self.root / "work"

    @property
    def steps(self) -> Path:
        """For each date and step, a pointer to its result in `work`."""
        return self.root / "steps"

    @property
    def validations(self) -> Path:
        """The latest Great Expectations result of each check, by date. Safe to delete."""
        return self.root / "validations"

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    def run_file(self, run_id: str) -> Path:
        """Where a run is stored. It is compressed, unless it is a frame's or has not been yet."""
        plain = self.runs / f"{run_id}.json"
        return plain if plain.exists() else self.runs / f"{run_id}.json.gz"

    @property
    def scored(self) -> Path:
        """For each date, a pointer to its current run."""
        return self.root / "scored"

    @property
    def replies(self) -> Path:
        """A language model's cached replies."""
        return self.root / "replies"

    @property
    def usage(self) -> Path:
        """For each run, a line for each call to a language model."""
        return self.root / "usage"

    @property
    def outside(self) -> Path:
        """The answers of outside audiences."""
        return self.root / "outside"

    @property
    def packs(self) -> Path:
        """A note for each date for which a blind pack was exported."""
        return self.root / "packs"

    @property
    def framed_packs(self) -> Path:
        """The notes of packs that were exported from frames which have since been dropped."""
        return self.root / "framed-packs"

    @property
    def trial_packs(self) -> Path:
        """A note for each round of a trial whose pack holds these reviews."""
        return self.root / "trial-packs"

    @property
    def forecasts(self) -> Path:
        """The rounds in which the night has sealed the built-in audience's forecasts."""
        return self.root / "forecasts"

    @property
    def external(self) -> Path:
        """For each run, its scores on published surveys."""
        return self.root / "external"

    @property
    def unseen(self) -> Path:
        """For some runs, the scores on themes whose training reviews were removed."""
        return self.root / "unseen"

    @property
    def withdrawn(self) -> Path:
        """A marker for each run whose reviews were undone, or whose window is not covered."""
        return self.root / "withdrawn"

    @property
    def points(self) -> Path:
        """A cache of what the track record needs from each run. Safe to delete."""
        return self.root / "points.json"

    @property
    def private(self) -> Path:
        """A marker that the audience was made private."""
        return self.root / "private"

    @property
    def insufficient(self) -> Path:
        """The outcome of each date that had too few reviews."""
        return self.root / "insufficient"

    @property
    def frozen(self) -> Path:
        """The labels, codebook and real answers that a frame fixes. Only in a frame's store."""
        return self.root / "frozen"

    @property
    def judgements(self) -> Path:
        """A language model's judgements of relevance, by concept and review."""
        return self.root / "judgements"

    @property
    def retrieval(self) -> Path:
        """The newest retrieval audit."""
        return self.root / "retrieval.json"

    @property
    def rounds(self) -> Path:
        """The rounds of reviews that were drawn for raters to label."""
        return self.root / "labels" / "rounds"

    @property
    def ratings(self) -> Path:
        """The labels that raters sent back."""
        return self.root / "labels" / "ratings"

    @property
    def label_audits(self) -> Path:
        return self.root / "labels" / "audits"

    @property
    def interventions(self) -> Path:
        """Each engine's newest intervention audit."""
        return self.root / "interventions"

    @property
    def has_reviews(self) -> bool:
        """True also if only the catalogue is lost, so that reading it reports the damage."""
        if self.catalogue.exists():
            return True
        return any(self.batches.glob("*.parquet")) and not self.emptied.exists()

    def borrow_from(self, source: "AudienceStore") -> None:
        """Record that this audience uses `source`'s reviews, so an undo or erasure reaches it."""
        (self.root / "borrows" / source.audience).mkdir(parents=True, exist_ok=True)

    def with_borrowers(self) -> list["AudienceStore"]:
        """This audience, then every audience that uses its reviews."""
        borrowers = [
            other
            for other in self.store.audience_stores()
            if (other.root / "borrows" / self.audience).exists()
        ]
        return [self, *borrowers]


@dataclass(frozen=True)
class Store:
    """A home's `store/` folder. Each frozen frame holds a store with the same layout."""

    root: Path

    @property
    def manifest(self) -> Manifest:
        """The content of `store.json`, or the defaults for a new store. Refuses a newer format."""
        path = self.root / "store.json"
        if not path.exists():
            # Look twice, since another process may have begun the store in between.
            if any(self.root.glob("audiences/*/reviews.json")) and not path.exists():
                raise damaged(path)
            return Manifest()
        stored_format = read_document(path, StoreFormat).format
        if stored_format > FORMAT:
            raise InputError(
                f"{self.root} is in format {stored_format}, from a newer Hindcast, "
                f"and this one reads up to {FORMAT}; upgrade Hindcast."
            )
        return read_document(path, Manifest)

    @property
    def frames(self) -> Path:
        return self.root / "frames"

    @property
    def trials(self) -> Path:
        return self.root / "trials"

    @property
    def takedown(self) -> Path:
        """A marker that something has left the store, and may still be on the site."""
        return self.root / "take-down"

    @property
    def audits(self) -> Path:
        """The newest retrieval audit of each judged data set."""
        return self.root / "audits"

    @property
    def labelled_sets(self) -> "Store":
        """A store in which each labelled data set is an audience, with its audits and replies."""
        return Store(self.root / "labelled")

    @property
    def simulators(self) -> Path:
        """The newest audit of each simulator on each log or text."""
        return self.root / "simulators"

    @property
    def canon_judge(self) -> AudienceStore:
        """Where the replies of a language model that judges a story are cached."""
        return Store(self.simulators).for_audience("judge")

    def lock(
        self, name: str, *, shared: bool = False, wait: bool = True
    ) -> AbstractContextManager[None]:
        return holding(self.root / f".{name}.lock", shared=shared, wait=wait)

    @contextmanager
    def removing_from_site(self) -> Iterator[None]:
        """Wrap a removal from the store that the site must follow.

        The `takedown` marker is written first, so it is there even if the command is killed or
        publishing fails.
        """
        with self.lock("publish"):
            write_atomically(self.takedown, b"")
            yield

    def for_audience(self, audience: str) -> AudienceStore:
        return AudienceStore(self, checked_audience(audience))

    def audiences(self) -> list[str]:
        """The names of the audiences that have reviews of their own."""
        # Reading the manifest refuses a newer format, which may keep reviews elsewhere.
        _ = self.manifest
        return [
            audience_store.audience
            for audience_store in self.audience_stores()
            if audience_store.has_reviews
        ]

    def audience_stores(self) -> list[AudienceStore]:
        return [AudienceStore(self, path.name) for path in sorted(self.root.glob("audiences/*/"))]

    def check_admits(self, *, simulated: bool) -> None:
        """Refuse to put real and simulated reviews in one store, so that no average mixes them."""
        if self.manifest.simulated != simulated and self.audiences():
            held = "real reviews" if simulated else "the simulated sample"
            raise InputError(f"{self.root.parent} holds {held}; choose another folder with --home.")

    def admit(self, *, simulated: bool) -> None:
        """Record which kind of reviews the store holds."""
        with self.lock("manifest"):
            self.check_admits(simulated=simulated)
            updated = self.manifest.model_copy(update={"simulated": simulated})
            write_document(self.root / "store.json", updated)

    def raise_format(self) -> None:
        """Record today's format, so that a release which cannot read it says so."""
        if self.manifest.format < FORMAT:
            with self.lock("manifest"):
                updated = self.manifest.model_copy(update={"format": FORMAT})
                write_document(self.root / "store.json", updated)

    def extend_calendar(self, day: dt.date) -> None:
        """Move the first as-of date back, if need be, to include this day."""
        with self.lock("manifest"):
            manifest = self.manifest
            if manifest.calendar_start is None or day < manifest.calendar_start:
                updated = manifest.model_copy(update={"calendar_start": day})
                write_document(self.root / "store.json", updated)
