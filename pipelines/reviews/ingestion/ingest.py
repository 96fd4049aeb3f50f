"""Merging exports into an audience's stored reviews. Either all of them are stored, or none."""

import contextlib
import datetime as dt
from collections.abc import Callable, Mapping
from pathlib import Path

import polars as pl

from pipelines.errors import DamageError, InputError
from pipelines.reviews.corpus import FACTS, open_corpus, read_catalogue
from pipelines.reviews.ingestion.app_audiences import pooling_notes
from pipelines.reviews.ingestion.duplicates import MIN_MATCHES
from pipelines.reviews.ingestion.merging import Merge, plan_merge
from pipelines.reviews.ingestion.receipt import Receipt, holdings_of, summarise
from pipelines.reviews.ingestion.register import (
    Ingest,
    Register,
    erasures_elsewhere,
    read_register,
    with_aliases,
    write_register,
)
from pipelines.reviews.ingestion.tombstones import are_erased_rejects
from pipelines.reviews.readers.export import Delivery
from pipelines.reviews.readers.ratings import format_scale
from pipelines.reviews.warnings import data_warnings
from pipelines.store.files import as_parquet, read_table, write_immutable
from pipelines.store.store import AudienceStore, Store

BatchCheck = Callable[[pl.DataFrame, range, dt.datetime], None]
"""Takes the new versions, their rating scale and the time, and raises to refuse them."""

_CALENDAR_REACH = dt.timedelta(days=730)
_MAX_RECORDED_APPS = 20


def ingest(
    store: Store,
    audience: str,
    delivery: Delivery,
    *,
    named: bool = True,
    simulated: bool = False,
    dry_run: bool = False,
    pulled: Mapping[str, dt.datetime] = {},
    nightly: bool = False,
    check: BatchCheck | None = None,
    now: dt.datetime,
) -> Receipt:
    """Store the review versions that the audience does not have yet, and say what was done.

    `named` is whether someone chose the audience's name, rather than it being taken from the
    files. `pulled` gives, for each source that was asked, the time of its newest review.
    """
    audience_store = store.for_audience(audience)
    store.check_admits(simulated=simulated)
    with contextlib.nullcontext() if dry_run else store.lock(f"reviews-{audience}"):
        register = read_register(audience_store)
        scale = _common_scale(delivery, register, audience)
        merge = plan_merge(audience_store, register, delivery.exports, now)
        notes = [note for export in delivery.exports for note in export.notes]
        notes += [*delivery.notes, *merge.notes]
        notes += _overlap_with_other_audiences(audience_store, merge.batch, named=named)
        if named:
            notes += pooling_notes(delivery, register)
        versions = _versions_after(audience_store, register, merge)
        holdings = holdings_of(versions)
        assert holdings.last
        rejects = _rejected_rows(delivery, audience_store, register)

        record, rejects_file = None, None
        if not dry_run:
            if check and merge.batch.height:
                check(merge.batch, scale, now)
            store.admit(simulated=simulated)
            if not register.batches:
                # Written first, so that a batch with no register can only mean that it was lost.
                write_register(audience_store, register)
            store.extend_calendar(holdings.last.date() - _CALENDAR_REACH)
            rejects_file = _write_rejects(audience_store, rejects)
            if merge.batch.height:
                ingest_id = register.last_id + 1
                record = _write_batch(audience_store, ingest_id, delivery, merge, rejects_file, now)
            updated = with_aliases(audience_store, register, merge.aliases)
            updated = _with_ingest(updated, record, scale, pulled, nightly=nightly)
            if updated != register:
                write_register(audience_store, updated)  # Until now, no reader sees any of this.

    if rejects_file:
        notes.append(
            f"Unusable rows set aside: {rejects.height:,}. "
            f"{rejects_file} has their lines and reasons."
        )
    usable = sum(export.reviews.height for export in delivery.exports)
    return Receipt(
        audience=audience,
        simulated=simulated,
        dry_run=dry_run,
        ingest_id=record.id if record else None,
        read=usable + rejects.height,
        added=merge.added,
        updated=merge.batch.height - merge.added,
        duplicates=usable - merge.batch.height,
        rejected=rejects.height,
        rejects_file=str(rejects_file) if rejects_file else None,
        files=[summarise(export) for export in delivery.exports],
        notes=notes,
        warnings=list(data_warnings(versions, scale, holdings.last.date())),
        **dict(holdings),
    )


def _common_scale(delivery: Delivery, register: Register, audience: str) -> range:
    """The one rating scale of the audience and of every file. Refuses a file on another."""
    if register.batches:
        owner, scale = f"the audience {audience}", register.scale
    else:
        owner, scale = delivery.exports[0].source, delivery.exports[0].scale
    for export in delivery.exports:
        if export.scale != scale:
            expected = format_scale(scale)
            raise InputError(
                f"{export.source} was read on the scale {format_scale(export.scale)} and {owner} "
                f"is on {expected}; pass --scale {expected} if it is on that too, or load it "
                "into another --audience."
            )
    return scale


def _overlap_with_other_audiences(
    audience_store: AudienceStore, batch: pl.DataFrame, *, named: bool
) -> list[str]:
    """A note if a new audience repeats another's reviews, or an error if its name was guessed."""
    existing = audience_store.store.audiences()
    if audience_store.audience in existing:
        return []
    for other in existing:
        try:
            stored = _stored_wordings(audience_store.store.for_audience(other))
        except DamageError:
            continue  # That audience's own runs report the damage, which must not stop this one.
        shared = batch["wording"].is_in(stored.implode()).sum()
        if shared < MIN_MATCHES:
            continue
        if not named:
            raise InputError(
                f"{shared:,} of these reviews are already in the audience {other}; pass --audience "
                f"{other} to add the rest there, or --audience {audience_store.audience} to keep a "
                "second audience."
            )
        return [
            f"{shared:,} of these reviews are also in {other}, "
            "and the headline will average both audiences."
        ]
    return []


def _stored_wordings(audience_store: AudienceStore) -> pl.Series:
    """For each stored version, the hash of its time and words."""
    paths = [audience_store.batches / name for name in read_catalogue(audience_store).batches]
    return pl.concat(read_table(path, ["wording"]) for path in paths)["wording"]


def _versions_after(
    audience_store: AudienceStore, register: Register, merge: Merge
) -> pl.DataFrame:
    """One row per version that the audience will hold after the merge, without its text."""
    versions = merge.batch.select(FACTS)
    if register.batches:
        stored = open_corpus(audience_store, register.catalogue, None).versions
        versions = pl.concat([stored.select(FACTS), versions])
    if versions.is_empty():
        raise InputError(
            f"Every one of these reviews was erased from {audience_store.audience}, "
            "so there is nothing to load."
        )
    return versions


def _rejected_rows(
    delivery: Delivery, audience_store: AudienceStore, register: Register
) -> pl.DataFrame:
    """The unusable rows. Of a review that was erased, only the place and the reason are kept."""
    rejects = pl.concat(export.rejects for export in delivery.exports).drop("app")
    is_erased = are_erased_rejects(rejects, register, erasures_elsewhere(audience_store))
    content = pl.exclude("file", "line", "row", "reason")
    return rejects.with_columns(pl.when(~is_erased).then(content).name.keep())


def _write_rejects(audience_store: AudienceStore, rejects: pl.DataFrame) -> Path | None:
    if rejects.is_empty():
        return None
    name = write_immutable(audience_store.rejects, rejects.write_ndjson().encode(), ".jsonl")
    return audience_store.rejects / name


def _write_batch(
    audience_store: AudienceStore,
    ingest_id: int,
    delivery: Delivery,
    merge: Merge,
    rejects_file: Path | None,
    now: dt.datetime,
) -> Ingest:
    """Write the new versions, and return the record that the register will need to find them."""
    apps = pl.concat(export.reviews["app"] for export in delivery.exports)
    app_names = apps.drop_nulls().unique().sort()
    return Ingest(
        id=ingest_id,
        at=now.replace(microsecond=0),
        sources=tuple(Path(export.source).name for export in delivery.exports),
        added=merge.added,
        updated=merge.batch.height - merge.added,
        batch=write_immutable(audience_store.batches, as_parquet(merge.batch), ".parquet"),
        repeated=write_immutable(audience_store.repeated, as_parquet(merge.repeated), ".parquet"),
        rejects=rejects_file.name if rejects_file else None,
        apps=tuple(app_names) if len(app_names) <= _MAX_RECORDED_APPS else (),
    )


def _with_ingest(
    register: Register,
    record: Ingest | None,
    scale: range,
    pulled: Mapping[str, dt.datetime],
    *,
    nightly: bool,
) -> Register:
    """The register after this ingest. `record` is None if the ingest brought nothing new."""
    action = "ingest" if record else "empty ingest"
    if nightly:
        action = "nightly pull"
    changes = {"pulled": register.pulled | dict(pulled), "last_action": action}
    register = register.model_copy(update=changes)
    if record is None:
        return register
    return register.with_ingests(
        [*register.ingests, record],
        last_id=record.id,
        lowest_rating=scale[0],
        highest_rating=scale[-1],
    )
