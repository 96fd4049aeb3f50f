"""Planning an undo or a redo: the register without one ingest, or with an undone one restored.

These functions write new files, but leave it to the caller to make the new register current.
"""

import datetime as dt
from dataclasses import dataclass

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.ingestion.known_reviews import KnownReviews, among
from pipelines.reviews.ingestion.merging import deduplicate
from pipelines.reviews.ingestion.register import (
    Ingest,
    Register,
    UndoneIngest,
    read_aliases,
    with_aliases,
)
from pipelines.reviews.ingestion.removal import with_batch
from pipelines.store.files import as_parquet, read_table, verified, write_immutable
from pipelines.store.store import AudienceStore


@dataclass(frozen=True)
class Undo:
    ingest: Ingest
    leaving: pl.DataFrame
    """The versions that the undo removes."""
    register: Register
    """The register after the undo. It is not yet current."""


def plan_undo(audience_store: AudienceStore, register: Register, chosen: Ingest) -> Undo:
    """Plan to remove an ingest. A version that a later ingest also brought moves to that ingest."""
    position = register.ingests.index(chosen)
    leaving = read_table(audience_store.batches / chosen.batch) if chosen.batch else pl.DataFrame()
    remaining = list(register.ingests[:position])
    for later in register.ingests[position + 1 :]:
        if later.repeated and leaving.height:
            came_again = among("version", read_table(audience_store.repeated / later.repeated))
            moving = leaving.filter(came_again)
            if moving.height:
                versions = pl.concat([moving, *_read_batch(audience_store, later)])
                later = with_batch(audience_store, later, versions)
                leaving = leaving.filter(~came_again)
        remaining.append(later)

    batches = [audience_store.batches / ingest.batch for ingest in remaining if ingest.batch]
    aliases = read_aliases(audience_store, register)
    if batches:
        staying = pl.concat(read_table(batch, ["review"]) for batch in batches)
        aliases = aliases.filter(among("review", staying))
    else:
        aliases = aliases.clear()
    register = with_aliases(audience_store, register, aliases)
    # The next pull asks for everything, since it cannot know which of its reviews have gone.
    return Undo(chosen, leaving, register.with_ingests(remaining, pulled={}))


def save_for_redo(
    audience_store: AudienceStore, register: Register, ingest: Ingest, now: dt.datetime
) -> UndoneIngest:
    """Copy every version that an ingest brought, new or not, so that it can be redone alone."""
    stored = pl.scan_parquet(current_corpus(audience_store).paths, glob=False)
    came_again = pl.lit(False)
    if ingest.repeated:
        came_again = among("version", read_table(audience_store.repeated / ingest.repeated))
    tables = [*_read_batch(audience_store, ingest), stored.filter(came_again).collect()]
    versions = pl.concat(tables).unique("version", maintain_order=True)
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
    """The register with the undone ingest as its newest, and the number of versions restored."""
    scale = range(undone.lowest_rating, undone.highest_rating + 1)
    if register.batches and register.scale != scale:
        raise InputError(
            f"Ingest {undone.ingest.id} was rated from {undone.lowest_rating} to "
            f"{undone.highest_rating}, and {audience_store.audience} now has another scale; "
            "undo its newer ingests first."
        )
    versions = read_table(verified(audience_store.undone / undone.versions))
    stored = KnownReviews(audience_store, register).stored_keys
    missing = versions.filter(~among("version", stored))
    missing = missing.with_columns(former_id=pl.lit(None, pl.String))
    # The versions were compared with the older ingests when first loaded, so only newer ones count.
    newer = [ingest for ingest in register.ingests if ingest.id >= undone.next_id]
    known = KnownReviews(audience_store, register.with_ingests(newer))
    result = deduplicate(missing, known, f"Ingest {undone.ingest.id}", backdates_edits=False)

    brought = pl.concat([versions["version"], result.versions_seen]).to_frame()
    repeated = stored.filter(among("version", brought)).select("version").sort("version")
    redone = with_batch(audience_store, undone.ingest, result.new_rows.drop("former_id"))
    repeated_file = write_immutable(audience_store.repeated, as_parquet(repeated), ".parquet")
    redone = redone.model_copy(update={"repeated": repeated_file})
    register = with_aliases(audience_store, register, known.aliases).with_ingests(
        [*register.ingests, redone],
        undone=tuple(other for other in register.undone if other != undone),
        last_action="ingest",
        lowest_rating=undone.lowest_rating,
        highest_rating=undone.highest_rating,
    )
    return register, result.new_rows.height


def _read_batch(audience_store: AudienceStore, ingest: Ingest) -> list[pl.DataFrame]:
    """The ingest's batch in a list, for concatenating. The list is empty if it has no batch."""
    return [read_table(audience_store.batches / ingest.batch)] if ingest.batch else []
