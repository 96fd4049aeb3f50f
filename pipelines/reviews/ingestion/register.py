"""The one pointer that an ingest, an undo or an erasure replaces."""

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
"""For how long an undone ingest is safe from `gc`."""


class Ingest(Document):
    """An ingest that changed the reviews."""

    id: int
    at: dt.datetime | None = None
    sources: tuple[str, ...] = ()
    added: int | None = None
    updated: int | None = None
    batch: str | None
    """The versions that it was the first to bring."""
    repeated: str | None = None
    """The versions that it brought again, which undoing an earlier ingest must therefore keep."""
    rejects: str | None = None
    apps: tuple[str, ...] = ()


class UndoneIngest(Document):
    """An ingest that was taken back, with all that a redo needs."""

    ingest: Ingest
    at: dt.datetime
    versions: str
    """The file of every version that it brought."""
    first_day: dt.date | None
    """The earliest as-of date that any of those counts in."""
    next_id: int
    """Ingests with this id or a higher one came after the undo."""
    lowest_rating: int
    highest_rating: int
    simulated: bool

    @property
    def kept_until(self) -> dt.date:
        return self.at.date() + dt.timedelta(UNDO_DAYS)

    def was_in_use(self, as_of: dt.date, measured_at: dt.datetime) -> bool:
        """Whether a run of this date, measured at this time, would have read its reviews."""
        loaded = (self.ingest.at or measured_at) <= measured_at <= self.at
        return loaded and self.first_day is not None and self.first_day <= as_of


class Erasure(Document):
    """Hashes by which an erased review is turned away, should a file or a store bring it back."""

    name: str
    reviews: tuple[int, ...]
    marks: dict[str, int]
    """For each version, a hash of its minute, rating and words, and that minute."""
    texts: tuple[str, ...] = ()
    """A hash of each long text, by which it is known in a row that has no usable time."""


class Register(Catalogue):
    ingests: tuple[Ingest, ...] = ()
    last_id: int = 0
    last_action: Literal["ingest", "empty ingest", "nightly pull", "undo", "erasure"] = "ingest"
    """An undo that names no id acts only after an `ingest`."""
    undone: tuple[UndoneIngest, ...] = ()
    aliases: str | None = None
    """The file of other keys under which stored reviews have come."""
    erased: tuple[Erasure, ...] = ()
    pulled: dict[str, dt.datetime] = Field(default_factory=dict)
    """By source, the newest review that it has given."""

    @property
    def catalogue(self) -> Catalogue:
        return Catalogue(
            batches=self.batches,
            lowest_rating=self.lowest_rating,
            highest_rating=self.highest_rating,
        )

    @property
    def files(self) -> set[str]:
        """The names of the Parquet files that it refers to."""
        repeated, undone = (
            [each.repeated for each in self.ingests],
            [each.versions for each in self.undone],
        )
        return {name for name in (*self.batches, self.aliases, *repeated, *undone) if name}

    @property
    def rejects(self) -> set[str]:
        """The names of the files of rejected rows that it refers to."""
        ingests = (*self.ingests, *(each.ingest for each in self.undone))
        return {each.rejects for each in ingests if each.rejects}

    def with_ingests(self, ingests: list[Ingest], **changes: object) -> "Register":
        batches = tuple(each.batch for each in ingests if each.batch)
        return self.model_copy(update={"ingests": tuple(ingests), "batches": batches, **changes})

    def erasures_of(self, review_id: str) -> list[Erasure]:
        return [each for each in self.erased if each.name == digest(review_id)]


def read_register(audience_store: AudienceStore) -> Register:
    path = audience_store.catalogue if audience_store.has_reviews else audience_store.emptied
    register = (
        read_document(path, Register) if audience_store.has_reviews or path.exists() else Register()
    )
    if register.ingests:
        return register
    # A catalogue may list its batches with no record of the ingests that made them.
    ingests = [Ingest(id=number, batch=batch) for number, batch in enumerate(register.batches, 1)]
    return register.with_ingests(ingests, last_id=max(register.last_id, len(ingests)))


def erasures_elsewhere(audience_store: AudienceStore) -> list[Erasure]:
    """Those of the store's other audiences, whose reviews a file may bring to this one."""
    erasures: list[Erasure] = []
    for other in audience_store.store.audience_stores():
        with contextlib.suppress(
            DamageError
        ):  # That audience's own runs name it, and it must not stop this one.
            erasures += read_register(other).erased if other != audience_store else ()
    return erasures


def read_aliases(audience_store: AudienceStore, register: Register) -> pl.DataFrame:
    """One row per other key: that `alias`, the `review` that it stands for, and its `review_id` and `platform`."""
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
    if aliases.equals(read_aliases(audience_store, register)):
        return register
    return register.model_copy(
        update={
            "aliases": write_immutable(audience_store.repeated, as_parquet(aliases), ".parquet")
        }
    )


def write_register(audience_store: AudienceStore, register: Register) -> None:
    """With no reviews left there is no audience, but what was erased stays erased."""
    write_document(
        audience_store.catalogue if register.batches else audience_store.emptied, register
    )
    (audience_store.emptied if register.batches else audience_store.catalogue).unlink(
        missing_ok=True
    )
