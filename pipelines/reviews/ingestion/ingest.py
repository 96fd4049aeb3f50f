"""Merging exports into an audience's stored reviews: all of them, or none."""

import contextlib
import datetime as dt
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from pipelines.errors import DamageError, InputError
from pipelines.reviews.corpus import FACTS, open_corpus, read_catalogue
from pipelines.reviews.ingestion.app_audiences import pooling
from pipelines.reviews.ingestion.duplicates import PROOF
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
from pipelines.reviews.readers.ratings import spell
from pipelines.reviews.warnings import data_warnings
from pipelines.store.files import as_parquet, read_table, write_immutable
from pipelines.store.store import AudienceStore, Store

_CALENDAR_REACH = dt.timedelta(days=730)
_NAMED_APPS = 20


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
    now: dt.datetime,
) -> Receipt:
    """`named` says that someone chose the audience's name, where otherwise it was taken from the files."""
    audience_store = store.for_audience(audience)
    store.check_admits(simulated=simulated)
    with contextlib.nullcontext() if dry_run else store.lock(f"reviews-{audience}"):
        register = read_register(audience_store)
        scale = _one_scale(delivery, register, audience)
        merge = plan_merge(audience_store, register, delivery.exports, now)
        notes = [
            *(note for export in delivery.exports for note in export.notes),
            *delivery.notes,
            *merge.notes,
        ]
        notes += _twin_audience(audience_store, merge.batch, named=named) + (
            pooling(delivery, register) if named else []
        )
        before = (
            [open_corpus(audience_store, register.catalogue, None).versions.select(FACTS)]
            if register.batches
            else []
        )
        versions = pl.concat([*before, merge.batch.select(FACTS)])
        if versions.is_empty():
            raise InputError(
                f"Every one of these reviews was erased from {audience}, so there is nothing to load."
            )
        after, rejects = holdings_of(versions), _rejects(delivery, audience_store, register)
        assert after.last
        record, rejects_file = None, None
        if not dry_run:
            store.admit(simulated=simulated)
            if (
                not register.batches
            ):  # A batch with no register at all then means that the register was lost.
                write_register(audience_store, register)
            store.extend_calendar(after.last.date() - _CALENDAR_REACH)
            if rejects.height:
                rejects_file = audience_store.rejects / write_immutable(
                    audience_store.rejects, rejects.write_ndjson().encode(), ".jsonl"
                )
                notes.append(
                    f"Unusable rows set aside: {rejects.height:,}. {rejects_file} has their lines and reasons."
                )
            action = (
                "nightly pull" if nightly else "ingest" if merge.batch.height else "empty ingest"
            )
            changes = {"pulled": register.pulled | dict(pulled), "last_action": action}
            record = _commit(audience_store, register, delivery, merge, rejects_file, changes, now)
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
        warnings=list(data_warnings(versions, scale, after.last.date())),
        **dict(after),
    )


def _commit(
    audience_store: AudienceStore,
    register: Register,
    delivery: Delivery,
    merge: Merge,
    rejects: Path | None,
    changes: Mapping[str, object],
    now: dt.datetime,
) -> Ingest | None:
    """Until the register is replaced, nothing that is written here is read."""
    record, changed = (
        None,
        with_aliases(audience_store, register, merge.aliases).model_copy(update=changes),
    )
    if merge.batch.height:
        apps = (
            pl.concat(export.reviews["app"] for export in delivery.exports)
            .drop_nulls()
            .unique()
            .sort()
        )
        record = Ingest(
            id=register.last_id + 1,
            at=now.replace(microsecond=0),
            sources=tuple(Path(export.source).name for export in delivery.exports),
            added=merge.added,
            updated=merge.batch.height - merge.added,
            batch=write_immutable(audience_store.batches, as_parquet(merge.batch), ".parquet"),
            repeated=write_immutable(
                audience_store.repeated, as_parquet(merge.repeated), ".parquet"
            ),
            rejects=rejects.name if rejects else None,
            apps=tuple(apps) if len(apps) <= _NAMED_APPS else (),
        )
        scale = delivery.exports[0].scale
        changed = changed.with_ingests(
            [*register.ingests, record],
            last_id=record.id,
            lowest_rating=scale[0],
            highest_rating=scale[-1],
        )
    if changed != register:
        write_register(audience_store, changed)
    return record


def _one_scale(delivery: Delivery, register: Register, audience: str) -> range:
    first = delivery.exports[0]
    holder, scale = (
        (f"the audience {audience}", register.scale)
        if register.batches
        else (first.source, first.scale)
    )
    if other := next((export for export in delivery.exports if export.scale != scale), None):
        raise InputError(
            f"{other.source} was read on the scale {spell(other.scale)} and {holder} is on {spell(scale)}; pass "
            f"--scale {spell(scale)} if it is on that too, or load it into another --audience."
        )
    return scale


def _rejects(delivery: Delivery, audience_store: AudienceStore, register: Register) -> pl.DataFrame:
    rejects = pl.concat(export.rejects for export in delivery.exports).drop("app")
    kept = ~are_erased_rejects(rejects, register, erasures_elsewhere(audience_store))
    return rejects.with_columns(
        pl.when(kept).then(pl.exclude("file", "line", "row", "reason")).name.keep()
    )


def _twin_audience(
    audience_store: AudienceStore, incoming: pl.DataFrame, *, named: bool
) -> list[str]:
    """A new audience that repeats another gets a note if its name was chosen, and is refused if it was guessed."""
    others = audience_store.store.audiences()
    for other in (
        [] if audience_store.audience in others else map(audience_store.store.for_audience, others)
    ):
        try:
            stored = pl.concat(
                read_table(other.batches / name, ["wording"])
                for name in read_catalogue(other).batches
            )
        except DamageError:  # That audience's own runs name it, and it must not stop this one.
            continue
        shared, name = incoming["wording"].is_in(stored["wording"].implode()).sum(), other.audience
        if shared >= PROOF and named:
            return [
                f"{shared:,} of these reviews are also in {name}, and the headline will average both audiences."
            ]
        if shared >= PROOF:
            raise InputError(
                f"{shared:,} of these reviews are already in the audience {name}; pass --audience {name} to add "
                f"the rest there, or --audience {audience_store.audience} to keep a second audience."
            )
    return []
