"""Working out an audience's reviews without one of its ingests, or with an undone one again."""

import datetime as dt
from dataclasses import dataclass

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.ingestion.known_reviews import Known, among
from pipelines.reviews.ingestion.merging import sift
from pipelines.reviews.ingestion.register import (
    Ingest,
    Register,
    UndoneIngest,
    read_aliases,
    with_aliases,
)
from pipelines.reviews.ingestion.removal import holding
from pipelines.store.files import as_parquet, read_table, verified, write_immutable
from pipelines.store.store import AudienceStore


@dataclass(frozen=True)
class Undo:
    ingest: Ingest
    leaving: pl.DataFrame
    register: Register
    """Not yet current."""


def plan_undo(audience_store: AudienceStore, register: Register, chosen: Ingest) -> Undo:
    """The register without the chosen ingest. A version that a later ingest brought again passes to that one."""
    position = register.ingests.index(chosen)
    leaving = read_table(audience_store.batches / chosen.batch) if chosen.batch else pl.DataFrame()
    others = list(register.ingests[:position])
    for later in register.ingests[position + 1 :]:
        if later.repeated and leaving.height:
            again = among("version", read_table(audience_store.repeated / later.repeated))
            if (passed := leaving.filter(again)).height:
                own = [read_table(audience_store.batches / later.batch)] if later.batch else []
                later, leaving = (
                    holding(audience_store, later, pl.concat([passed, *own])),
                    leaving.filter(~again),
                )
        others.append(later)
    aliases = read_aliases(audience_store, register)
    staying = [
        read_table(audience_store.batches / each.batch, ["review"]) for each in others if each.batch
    ]
    register = with_aliases(
        audience_store,
        register,
        aliases.filter(among("review", pl.concat(staying)) if staying else False),
    )
    # The next pull asks for everything, since it cannot know which of its reviews have gone.
    return Undo(chosen, leaving, register.with_ingests(others, pulled={}))


def set_aside(
    audience_store: AudienceStore, register: Register, ingest: Ingest, now: dt.datetime
) -> UndoneIngest:
    """Copy every version that a current ingest brought, new or not, so that it can be redone on its own."""
    stored = pl.scan_parquet(current_corpus(audience_store).paths, glob=False)
    repeated = (
        among("version", read_table(audience_store.repeated / ingest.repeated))
        if ingest.repeated
        else pl.lit(False)
    )
    own = [read_table(audience_store.batches / ingest.batch)] if ingest.batch else []
    versions = pl.concat([*own, stored.filter(repeated).collect()]).unique(
        "version", maintain_order=True
    )
    return UndoneIngest(
        ingest=ingest.model_copy(update={"batch": None, "repeated": None}),
        at=now.replace(microsecond=0),
        versions=write_immutable(audience_store.undone, as_parquet(versions), ".parquet"),
        first_day=versions.select(pl.min("known_from").dt.date()).item(),
        next_id=register.last_id + 1,
        lowest_rating=register.lowest_rating,
        highest_rating=register.highest_rating,
        simulated=audience_store.store.manifest.simulated,
    )


def plan_redo(
    audience_store: AudienceStore, register: Register, undone: UndoneIngest
) -> tuple[Register, int]:
    """The register with the undone ingest as its newest, and how many versions that brings back."""
    scale = {"lowest_rating": undone.lowest_rating, "highest_rating": undone.highest_rating}
    if register.batches and register.model_dump(include=set(scale)) != scale:
        raise InputError(
            f"Ingest {undone.ingest.id} was rated from {undone.lowest_rating} to {undone.highest_rating}, and "
            f"{audience_store.audience} now has another scale; undo its newer ingests first."
        )
    versions, stored = (
        read_table(verified(audience_store.undone / undone.versions)),
        Known(audience_store, register).stored,
    )
    missing = versions.filter(~among("version", stored)).with_columns(
        former_id=pl.lit(None, pl.String)
    )
    # The reviews that were there before the undo have been told apart from these already.
    loaded_since = register.with_ingests(
        [each for each in register.ingests if each.id >= undone.next_id]
    )
    known = Known(audience_store, loaded_since)
    returning, copies, _ = sift(missing, known, f"Ingest {undone.ingest.id}", backdates_edits=False)
    brought = pl.concat([versions["version"], copies]).to_frame()
    repeated = stored.filter(among("version", brought)).select("version").sort("version")
    ingest = holding(audience_store, undone.ingest, returning.drop("former_id")).model_copy(
        update={
            "repeated": write_immutable(audience_store.repeated, as_parquet(repeated), ".parquet")
        }
    )
    still_undone = tuple(each for each in register.undone if each != undone)
    register = with_aliases(audience_store, register, known.aliases)
    redone = register.with_ingests(
        [*register.ingests, ingest], undone=still_undone, last_action="ingest", **scale
    )
    return redone, returning.height
