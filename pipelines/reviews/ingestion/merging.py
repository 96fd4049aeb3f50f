"""Working out what some exports would add to an audience. Nothing is written here."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from pipelines.reviews.ingestion import duplicates
from pipelines.reviews.ingestion.known_reviews import KEYS, Known, among
from pipelines.reviews.ingestion.register import Register, erasures_elsewhere
from pipelines.reviews.ingestion.repeated_rows import without_repeats
from pipelines.reviews.ingestion.tombstones import are_erased
from pipelines.reviews.readers.export import COLUMNS, Export
from pipelines.store.queries import query
from pipelines.store.store import AudienceStore

_SUSPICIOUS_EDITS = 20


@dataclass(frozen=True)
class Merge:
    batch: pl.DataFrame
    """The versions not seen before, as they are stored."""
    added: int
    repeated: pl.DataFrame
    """`version`, for the stored versions that came again."""
    aliases: pl.DataFrame
    notes: list[str]


def plan_merge(
    audience_store: AudienceStore, register: Register, exports: Sequence[Export], now: dt.datetime
) -> Merge:
    known, notes, repeated, erased = Known(audience_store, register), [], [], 0
    elsewhere = erasures_elsewhere(audience_store)
    # Where two files hold one review, the copy that has an id, and then a platform, is the one to keep.
    for export in sorted(
        exports, key=lambda it: [it.reviews[name].has_nulls() for name in ("review_id", "platform")]
    ):
        reviews = without_repeats(export)
        if given_twice := export.reviews.height - reviews.height:
            notes.append(
                f"{export.source}: {given_twice:,} rows repeat earlier ones, as when pages overlap, and count once."
            )
        rows = identify(reviews)
        if _numbers_its_rows(export, rows, known.keys):
            notes.append(
                f"{export.source}: {export.mapping['review_id']} only numbers its rows, so it is no id."
            )
            rows = identify(reviews.with_columns(review_id=pl.lit(None, pl.String)))
        kept = (
            rows.filter(~are_erased(rows, register, elsewhere))
            if register.erased or elsewhere
            else rows
        )
        fresh, met, remarks = sift(
            kept, known, export.source, backdates_edits=export.backdates_edits
        )
        known.accept(fresh)
        repeated.append(met)
        notes += remarks
        erased += rows.height - kept.height
    if erased:
        notes.append(f"Rows of erased reviews, which stay out and count as duplicates: {erased:,}.")

    assert known.accepted is not None
    incoming = known.accepted.drop("former_id")
    keys = incoming.select(KEYS.names()).with_row_index("row")
    fresh = query("new_versions", {"incoming": keys, "stored": known.stored})
    # An edit that kept its old time was written at some unknown moment up to now. Counting it any
    # earlier could put words from the test window into training.
    seen = pl.max_horizontal("created_at", pl.lit(now.replace(tzinfo=None)))
    batch = incoming[fresh["row"]].with_columns(
        known_from=pl.when(fresh["undated"]).then(seen).otherwise("created_at")
    )
    added = fresh.filter(~pl.col("edit"))["review"].n_unique()
    again = known.stored.filter(among("version", pl.concat(repeated).to_frame("version"))).select(
        "version"
    )
    return Merge(
        batch, added, again.sort("version"), known.aliases, notes + _remarks(batch, fresh, added)
    )


def identify(reviews: pl.DataFrame) -> pl.DataFrame:
    reviews = reviews.select(*COLUMNS, "former_id")
    keys = query("identify_reviews", {"incoming": reviews.with_row_index("row")})
    return reviews.with_columns(
        *keys, has_text=pl.col("title").is_not_null() | pl.col("text").is_not_null()
    )


def sift(
    rows: pl.DataFrame, known: Known, source: str, *, backdates_edits: bool
) -> tuple[pl.DataFrame, pl.Series, list[str]]:
    """One file's rows that say something new, the known versions that the others repeat, and notes."""
    rows = known.resolve(rows)
    unseen = rows.filter(~among("version", known.keys))
    if unseen.is_empty() or known.keys.is_empty() or (near := known.near(unseen)).is_empty():
        return unseen, rows["version"], []
    ours, theirs = (
        duplicates.comparable(unseen.unique("version", maintain_order=True)),
        duplicates.comparable(near),
    )
    strangers, others = (
        ours.filter(~among("review", known.keys)),
        theirs.filter(~among("review", rows)),
    )
    links = duplicates.links(
        strangers, others, rows.filter(among("review", known.keys)).height, source
    )
    known.link(links, rows)
    same = duplicates.restated(known.resolve(ours), theirs, backdates_edits=backdates_edits)
    notes = [
        f"{source}: {links.height:,} reviews were already loaded under another id, or none."
    ] * bool(links.height)
    if moved := same.filter("moved")["version"].n_unique():
        notes.append(
            f"{source}: {moved:,} reviews were already loaded with the same words at another time, which is kept; "
            "to use this file's times, `hindcast undo` the earlier ingest first."
        )
    fresh = known.resolve(unseen.filter(~among("version", same)))
    return fresh, pl.concat([rows["version"], same["version_known"]]), notes


def _numbers_its_rows(export: Export, rows: pl.DataFrame, known: pl.DataFrame) -> bool:
    """A column called `id` that counts from 1 is an id, until it gives known reviews' numbers to other ones."""
    numbers = rows["review_id"].cast(pl.Int64, strict=False)
    if not export.id_is_guessed or numbers.has_nulls() or not numbers.le(1).any():
        return False
    reused = rows.filter(among("review", known))
    return 2 * reused.join(known, on=("review", "created_at"), how="semi").height < reused.height


def _remarks(batch: pl.DataFrame, fresh: pl.DataFrame, added: int) -> list[str]:
    notes = []
    worded = batch.select("review", "wording").drop_nulls().unique()
    if (twice := worded.height - worded["wording"].n_unique()) >= duplicates.PROOF:
        notes.append(
            f"{twice:,} reviews repeat another's time and words in the same file, and each counts on its own."
        )
    if undated := fresh.filter("undated")["review"].n_unique():
        notes.append(
            f"Reviews with different versions at one created_at: {undated:,}. A version that may be a later edit "
            "counts only from today, and where the versions came together none is known to be the original. "
            "Load exports one at a time, oldest first; `hindcast undo` takes this one back."
        )
    if (edits := fresh.filter(~pl.col("undated")).height - added) >= max(
        _SUSPICIOUS_EDITS, fresh.height / 4
    ):
        notes.append(
            f"{edits:,} rows reuse a review_id and were read as edits. If the ids are only row numbers, "
            "run `hindcast undo` and load the files with --map review_id=."
        )
    return notes
