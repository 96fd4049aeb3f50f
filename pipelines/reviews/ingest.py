"""Merging files into an audience's stored reviews: all of them, or none."""

import datetime as dt
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from pipelines.reviews.corpus import current_corpus, open_corpus, read_catalogue
from pipelines.reviews.normalise import read_reviews
from pipelines.reviews.tables import COLUMNS, find_files
from pipelines.store.files import Document, as_parquet, write_document, write_immutable
from pipelines.store.queries import query
from pipelines.store.store import Shelf, Store

_CALENDAR_REACH = dt.timedelta(days=730)
_SUSPICIOUS_EDITS = 20


class Holdings(Document):
    """An audience's reviews, each in its newest version."""

    total: int
    first: dt.datetime
    last: dt.datetime
    ratings: dict[str, int]


class Receipt(Holdings):
    """What one ingest did: read = added + updated + duplicates + rejected."""

    audience: str
    simulated: bool
    read: int
    added: int
    updated: int
    duplicates: int
    rejected: int
    notes: list[str]


def ingest(
    store: Store, audience: str, paths: Sequence[Path], *, timezone: str | None, simulated: bool, now: dt.datetime
) -> Receipt:
    shelf = store.shelf(audience)
    files = [read_reviews(path, read_catalogue(shelf).scale, timezone, now) for path in find_files(paths)]
    incoming = pl.concat(_identify(file.reviews) for file in files)
    rejects = pl.concat(file.rejects for file in files)
    notes = [note for file in files for note in file.notes]
    if rejects.height:
        name = write_immutable(shelf.rejects, rejects.write_ndjson().encode(), ".jsonl")
        notes.append(
            f"{rejects.height:,} unusable rows were set aside; {shelf.rejects / name} gives each one's reason."
        )
    store.admit(simulated=simulated)
    with store.lock(f"reviews-{audience}"):
        fresh = _append(shelf, incoming, now)
    after = holdings(shelf)
    store.extend_calendar(after.last.date() - _CALENDAR_REACH)
    added = fresh.filter(~pl.col("edit"))["review"].n_unique()
    return Receipt(
        audience=audience,
        simulated=simulated,
        read=incoming.height + rejects.height,
        added=added,
        updated=fresh.height - added,
        duplicates=incoming.height - fresh.height,
        rejected=rejects.height,
        notes=notes + _edit_notes(fresh, added, incoming.height),
        **dict(after),
    )


def holdings(shelf: Shelf) -> Holdings:
    stars = query("holdings", {"versions": current_corpus(shelf).versions})
    return Holdings(
        total=int(stars["reviews"].sum()),
        first=min(stars["first"]).replace(tzinfo=dt.UTC),
        last=max(stars["last"]).replace(tzinfo=dt.UTC),
        ratings={str(rating): count for rating, count in stars.select("rating", "reviews").iter_rows()},
    )


def _identify(reviews: pl.DataFrame) -> pl.DataFrame:
    keys = query("identify_reviews", {"incoming": reviews.with_row_index("row")})
    has_text = pl.col("title").is_not_null() | pl.col("text").is_not_null()
    return reviews.with_columns(*keys, has_text=has_text)


def _append(shelf: Shelf, incoming: pl.DataFrame, now: dt.datetime) -> pl.DataFrame:
    """Store the versions not seen before as one batch, and return them."""
    catalogue = read_catalogue(shelf)
    keys = incoming.select("review", "version", "created_at")
    stored = open_corpus(shelf, catalogue).versions if catalogue.batches else keys.clear()
    fresh = query("new_versions", {"incoming": keys.with_row_index("row"), "stored": stored})
    if fresh.height:
        # An edit that kept its old time was written at some unknown moment up to now. Counting it any
        # earlier could put words from the test window into training.
        seen = pl.max_horizontal("created_at", pl.lit(now.replace(tzinfo=None)))
        batch = incoming[fresh["row"]].select(
            *COLUMNS,
            "review",
            "version",
            "has_text",
            known_from=pl.when(fresh["undated"]).then(seen).otherwise("created_at"),
        )
        batches = (*catalogue.batches, write_immutable(shelf.batches, as_parquet(batch), ".parquet"))
        write_document(shelf.catalogue, catalogue.model_copy(update={"batches": batches}))
    return fresh


def _edit_notes(fresh: pl.DataFrame, added: int, read: int) -> list[str]:
    notes = []
    if undated := fresh["undated"].sum():
        notes.append(
            f"{undated:,} reviews changed but kept their created_at, so the changes count only from today; "
            "to correct earlier data, load the corrected file as a new audience."
        )
    edits = fresh.height - added
    if edits - undated >= max(_SUSPICIOUS_EDITS, read / 4):
        notes.append(
            f"{edits:,} rows reuse a review_id and were read as edits; if the ids are only row numbers, "
            "load the files without that column as a new audience."
        )
    return notes
