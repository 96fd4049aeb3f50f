"""Merging files into an audience's stored reviews: all of them, or none."""

import datetime as dt
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from pipelines.reviews import doubling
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
    store: Store,
    audience: str,
    paths: Sequence[Path],
    *,
    named: bool = True,
    timezone: str | None,
    simulated: bool,
    now: dt.datetime,
) -> Receipt:
    """`named` says that someone chose the audience's name, where otherwise it was taken from a file's."""
    shelf = store.shelf(audience)
    files = [read_reviews(path, read_catalogue(shelf).scale, timezone, now) for path in find_files(paths)]
    incoming = pl.concat(_identify(file.reviews) for file in files)
    rejects = pl.concat(file.rejects for file in files)
    store.admit(simulated=simulated)
    notes = [note for file in files for note in file.notes]
    notes += doubling.twin_audience(shelf, incoming, named=named) + doubling.repeats_within(incoming)
    with store.lock(f"reviews-{audience}"):
        doubling.refuse_other_ids(shelf, incoming)
        if rejects.height:
            name = write_immutable(shelf.rejects, rejects.write_ndjson().encode(), ".jsonl")
            notes.append(f"Unusable rows set aside: {rejects.height:,}. {shelf.rejects / name} gives the reasons.")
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
        notes=notes + _edit_notes(shelf, fresh, added, incoming.height),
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
            "wording",
            "has_text",
            known_from=pl.when(fresh["undated"]).then(seen).otherwise("created_at"),
        )
        batches = (*catalogue.batches, write_immutable(shelf.batches, as_parquet(batch), ".parquet"))
        write_document(shelf.catalogue, catalogue.model_copy(update={"batches": batches}))
    return fresh


def _edit_notes(shelf: Shelf, fresh: pl.DataFrame, added: int, read: int) -> list[str]:
    notes = []
    if undated := fresh.filter("undated")["review"].n_unique():
        notes.append(
            f"Reviews with different versions at one created_at: {undated:,}. A version that may be a later edit "
            "counts only from today, and where the versions came together none is known to be the original. "
            f"Load exports one at a time, oldest first; to start again, delete {shelf.root}."
        )
    if (edits := fresh.filter(~pl.col("undated")).height - added) >= max(_SUSPICIOUS_EDITS, read / 4):
        notes.append(
            f"{edits:,} rows reuse a review_id and were read as edits. If the ids are only row numbers, "
            f"delete {shelf.root} and load the files without that column."
        )
    return notes
