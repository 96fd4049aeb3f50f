"""The register: one document that lists an audience's current batches, ingests and erasures.

An ingest, an undo or an erasure writes its data under new names, and then takes effect in one
atomic step by replacing the register.
"""

import contextlib
import datetime as dt
from typing import Literal

import polars as pl
from pydantic import Field

from pipelines.errors import DamageError
from pipelines.reviews.corpus import Catalogue
from pipelines.store.files import (
    Document,
    as_parquet,
    digest,
    read_document,
    read_table,
    verified,
    write_document,
    write_immutable,
)
from pipelines.store.store import AudienceStore

UNDO_DAYS = 30
"""The number of days for which `hindcast gc` keeps an undone ingest."""


class Ingest(Document):
    """An ingest that changed the reviews."""

    id: int
    at: dt.datetime | None = None
    sources: tuple[str, ...] = ()
    added: int | None = None
    updated: int | None = None
    batch: str | None
    """The file of the versions that this ingest was the first to bring."""
    repeated: str | None = None
    """The file of the versions that it brought again. Undoing an earlier ingest must keep those."""
    rejects: str | None = None
    apps: tuple[str, ...] = ()


class UndoneIngest(Document):
    """An ingest that was taken back, with all that a redo needs."""

    ingest: Ingest
    at: dt.datetime
    versions: str
    """The file of every version that the ingest brought."""
    first_day: dt.date | None
    """The earliest as-of date at which a run would read any of those versions."""
    next_id: int
    """Ingests with this id or a higher one came after the undo."""
    lowest_rating: int
    highest_rating: int
    simulated: bool

    @property
    def kept_until(self) -> dt.date:
        return self.at.date() + dt.timedelta(UNDO_DAYS)

    def was_in_use(self, as_of: dt.date, measured_at: dt.datetime) -> bool:
        """Whether a run with this as-of date, measured at this time, read these reviews."""
        was_loaded = (self.ingest.at or measured_at) <= measured_at <= self.at
        return was_loaded and self.first_day is not None and self.first_day <= as_of


class Erasure(Document):
    """The hashes that recognise an erased review if a file or a store brings it back."""

    name: str
    """A hash of the id by which the review was erased."""
    reviews: tuple[int, ...]
    """The review's key and its aliases."""
    marks: dict[str, int]
    """Maps a hash of each version's minute, rating and words to that minute."""
    texts: tuple[str, ...] = ()
    """A hash of each long text, to recognise the review in a row that has no usable time."""


class Register(Catalogue):
    """An audience's catalogue of batches, with the history that undoing and erasing need."""

    ingests: tuple[Ingest, ...] = ()
    last_id: int = 0
    last_action: Literal["ingest", "empty ingest", "nightly pull", "undo", "erasure"] = "ingest"
    """An undo that names no id acts only after an `ingest`."""
    undone: tuple[UndoneIngest, ...] = ()
    aliases: str | None = None
    """The file of aliases: other keys under which stored reviews have arrived."""
    erased: tuple[Erasure, ...] = ()
    pulled: dict[str, dt.datetime] = Field(default_factory=dict)
    """The time of the newest review that each source has given."""

    @property
    def catalogue(self) -> Catalogue:
        return Catalogue(
            batches=self.batches,
            lowest_rating=self.lowest_rating,
            highest_rating=self.highest_rating,
        )

    @property
    def files(self) -> set[str]:
        """The names of the Parquet files that the register refers to."""
        repeated = [ingest.repeated for ingest in self.ingests]
        undone = [undone.versions for undone in self.undone]
        return {name for name in (*self.batches, self.aliases, *repeated, *undone) if name}

    @property
    def rejects(self) -> set[str]:
        """The names of the files of rejected rows that the register refers to."""
        ingests = (*self.ingests, *(undone.ingest for undone in self.undone))
        return {ingest.rejects for ingest in ingests if ingest.rejects}

    def with_ingests(self, ingests: list[Ingest], **changes: object) -> "Register":
        """A copy with these ingests and their batches, and with any other fields changed."""
        batches = tuple(ingest.batch for ingest in ingests if ingest.batch)
        return self.model_copy(update={"ingests": tuple(ingests), "batches": batches, **changes})

    def erasures_of(self, review_id: str) -> list[Erasure]:
        return [erasure for erasure in self.erased if erasure.name == digest(review_id)]


def read_register(audience_store: AudienceStore) -> Register:
    if audience_store.has_reviews:
        register = read_document(audience_store.catalogue, Register)
    elif audience_store.emptied.exists():
        register = read_document(audience_store.emptied, Register)
    else:
        register = Register()
    if register.ingests:
        return register
    # A catalogue may list its batches with no record of the ingests that made them.
    ingests = [Ingest(id=number, batch=batch) for number, batch in enumerate(register.batches, 1)]
    return register.with_ingests(ingests, last_id=max(register.last_id, len(ingests)))


def erasures_elsewhere(audience_store: AudienceStore) -> list[Erasure]:
    """The erasures of all other audiences, since a file may bring their reviews to this one."""
    erasures: list[Erasure] = []
    for other in audience_store.store.audience_stores():
        if other != audience_store:
            # Damage in another audience must not stop this one. Its own runs report it.
            with contextlib.suppress(DamageError):
                erasures += read_register(other).erased
    return erasures


def read_aliases(audience_store: AudienceStore, register: Register) -> pl.DataFrame:
    """One row per `alias`, with the `review` it stands for, and its `review_id` and `platform`."""
    if register.aliases is None:
        return pl.DataFrame(
            schema={
                "alias": pl.UInt64,
                "review": pl.UInt64,
                "review_id": pl.String,
                "platform": pl.String,
            }
        )
    return read_table(verified(audience_store.repeated / register.aliases))


def with_aliases(
    audience_store: AudienceStore, register: Register, aliases: pl.DataFrame
) -> Register:
    """Write the aliases if they have changed, and return a register that refers to them."""
    if aliases.equals(read_aliases(audience_store, register)):
        return register
    name = write_immutable(audience_store.repeated, as_parquet(aliases), ".parquet")
    return register.model_copy(update={"aliases": name})


def write_register(audience_store: AudienceStore, register: Register) -> None:
    """Make a register current.

    A register with no reviews is written under another name. The audience then no longer exists,
    but its erasures are remembered.
    """
    if register.batches:
        write_document(audience_store.catalogue, register)
        audience_store.emptied.unlink(missing_ok=True)
    else:
        write_document(audience_store.emptied, register)
        audience_store.catalogue.unlink(missing_ok=True)
