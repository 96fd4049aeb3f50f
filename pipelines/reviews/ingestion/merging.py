"""Working out what some exports would add to an audience. Nothing is written here."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from pipelines.reviews.ingestion import duplicates
from pipelines.reviews.ingestion.known_reviews import KEYS, KnownReviews, among
from pipelines.reviews.ingestion.register import Register, erasures_elsewhere
from pipelines.reviews.ingestion.repeated_rows import without_repeats
from pipelines.reviews.ingestion.tombstones import are_erased
from pipelines.reviews.readers.export import COLUMNS, Export
from pipelines.store.queries import query
from pipelines.store.store import AudienceStore

_SUSPICIOUS_EDITS = 20


@dataclass(frozen=True)
class Merge:
    """The changes that an ingest will make."""

    batch: pl.DataFrame
    """The versions not seen before, in the form in which they are stored."""
    added: int
    """The number of new reviews in the batch. Its other rows are edits."""
    repeated: pl.DataFrame
    """The `version` of each stored version that the exports brought again."""
    aliases: pl.DataFrame
    """The audience's aliases, including any that this merge found."""
    notes: list[str]


@dataclass(frozen=True)
class Deduplicated:
    """One file's rows after comparison with the known reviews."""

    new_rows: pl.DataFrame
    versions_seen: pl.Series
    """The file's own versions, and the known versions that its rows turned out to repeat."""
    notes: list[str]


def plan_merge(
    audience_store: AudienceStore, register: Register, exports: Sequence[Export], now: dt.datetime
) -> Merge:
    """Compare each export in turn with the stored reviews and with the exports before it."""
    known = KnownReviews(audience_store, register)
    elsewhere = erasures_elsewhere(audience_store)
    notes = []
    versions_seen = []
    erased = 0
    for export in sorted(exports, key=_completeness_order):
        rows, row_notes = _identify_export(export, known)
        if register.erased or elsewhere:
            is_erased = are_erased(rows, register, elsewhere)
            erased += int(is_erased.sum())
            rows = rows.filter(~is_erased)
        result = deduplicate(rows, known, export.source, backdates_edits=export.backdates_edits)
        known.accept(result.new_rows)
        versions_seen.append(result.versions_seen)
        notes += row_notes + result.notes
    if erased:
        notes.append(f"Rows of erased reviews, which stay out and count as duplicates: {erased:,}.")

    assert known.accepted is not None
    incoming = known.accepted.drop("former_id")
    keys = incoming.select(KEYS.names()).with_row_index("row")
    new_versions = query("new_versions", {"incoming": keys, "stored": known.stored_keys})
    # An edit that kept its old time was written at some unknown moment up to now. Counting it any
    # earlier could put words from the test window into training.
    latest_possible = pl.max_horizontal("created_at", pl.lit(now.replace(tzinfo=None)))
    batch = incoming[new_versions["row"]].with_columns(
        known_from=pl.when(new_versions["undated"]).then(latest_possible).otherwise("created_at")
    )
    added = new_versions.filter(~pl.col("edit"))["review"].n_unique()
    seen = pl.concat(versions_seen).to_frame("version")
    repeated = known.stored_keys.filter(among("version", seen)).select("version").sort("version")
    notes += _notes_on_batch(batch, new_versions, added)
    return Merge(batch, added, repeated, known.aliases, notes)


def identify(reviews: pl.DataFrame) -> pl.DataFrame:
    """Add the `review`, `version` and `wording` hashes, and `has_text`, to a file's reviews."""
    reviews = reviews.select(*COLUMNS, "former_id")
    keys = query("identify_reviews", {"incoming": reviews.with_row_index("row")})
    return reviews.with_columns(
        *keys, has_text=pl.col("title").is_not_null() | pl.col("text").is_not_null()
    )


def deduplicate(
    rows: pl.DataFrame, known: KnownReviews, source: str, *, backdates_edits: bool
) -> Deduplicated:
    """Drop the rows that repeat known versions, and add any aliases that are found to `known`."""
    rows = known.resolve_aliases(rows)
    unseen = rows.filter(~among("version", known.keys))
    if unseen.is_empty() or known.keys.is_empty():
        return Deduplicated(unseen, rows["version"], [])
    candidates = known.possible_matches(unseen)
    if candidates.is_empty():
        return Deduplicated(unseen, rows["version"], [])

    incoming = duplicates.comparable(unseen.unique("version", maintain_order=True))
    candidates = duplicates.comparable(candidates)
    links = duplicates.link_reviews(
        new=incoming.filter(~among("review", known.keys)),
        known=candidates.filter(~among("review", rows)),
        overlap=rows.filter(among("review", known.keys)).height,
        source=source,
    )
    known.add_aliases(links, rows)
    unchanged = duplicates.unchanged_versions(
        known.resolve_aliases(incoming), candidates, backdates_edits=backdates_edits
    )

    notes = []
    if links.height:
        notes.append(
            f"{source}: {links.height:,} reviews were already loaded under another id, or none."
        )
    moved = unchanged.filter("moved")["version"].n_unique()
    if moved:
        notes.append(
            f"{source}: {moved:,} reviews were already loaded with the same words at another "
            "time, which is kept; to use this file's times, `hindcast undo` the earlier ingest "
            "first."
        )
    new_rows = known.resolve_aliases(unseen.filter(~among("version", unchanged)))
    return Deduplicated(new_rows, pl.concat([rows["version"], unchanged["version_known"]]), notes)


def _completeness_order(export: Export) -> tuple[bool, bool]:
    """Sorts files with ids first, then those with platforms. A review's first copy is kept."""
    return export.reviews["review_id"].has_nulls(), export.reviews["platform"].has_nulls()


def _identify_export(export: Export, known: KnownReviews) -> tuple[pl.DataFrame, list[str]]:
    """An export's rows with their keys and without repeated pages, and notes for the user."""
    notes = []
    reviews = without_repeats(export)
    repeats = export.reviews.height - reviews.height
    if repeats:
        notes.append(
            f"{export.source}: {repeats:,} rows repeat earlier ones, as when pages overlap, "
            "and count once."
        )
    rows = identify(reviews)
    if _ids_are_row_numbers(export, rows, known.keys):
        column = export.mapping["review_id"]
        notes.append(f"{export.source}: {column} only numbers its rows, so it is no id.")
        rows = identify(reviews.with_columns(review_id=pl.lit(None, pl.String)))
    return rows, notes


def _ids_are_row_numbers(export: Export, rows: pl.DataFrame, known: pl.DataFrame) -> bool:
    """Whether a guessed id column starts at 0 or 1, and mostly gives known ids to other times."""
    numbers = rows["review_id"].cast(pl.Int64, strict=False)
    if not export.id_is_guessed or numbers.has_nulls() or not numbers.le(1).any():
        return False
    reused = rows.filter(among("review", known))
    at_known_time = reused.join(known, on=("review", "created_at"), how="semi")
    return at_known_time.height < reused.height / 2


def _notes_on_batch(batch: pl.DataFrame, new_versions: pl.DataFrame, added: int) -> list[str]:
    """Notes about patterns that suggest that the files were not read as the user meant."""
    notes = []
    wordings = batch.select("review", "wording").drop_nulls().unique()["wording"]
    same_wording = len(wordings) - wordings.n_unique()
    if same_wording >= duplicates.MIN_MATCHES:
        notes.append(
            f"{same_wording:,} reviews repeat another's time and words in the same file, "
            "and each counts on its own."
        )
    undated = new_versions.filter("undated")["review"].n_unique()
    if undated:
        notes.append(
            f"Reviews with different versions at one created_at: {undated:,}. A version that may "
            "be a later edit counts only from today, and where the versions came together none "
            "is known to be the original. Load exports one at a time, oldest first; "
            "`hindcast undo` takes this one back."
        )
    edits = new_versions.filter(~pl.col("undated")).height - added
    if edits >= max(_SUSPICIOUS_EDITS, new_versions.height / 4):
        notes.append(
            f"{edits:,} rows reuse a review_id and were read as edits. If the ids are only row "
            "numbers, run `hindcast undo` and load the files with --map review_id=."
        )
    return notes
