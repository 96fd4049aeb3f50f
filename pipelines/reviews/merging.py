"""Working out what some exports would add to an audience. Nothing is written here."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from pipelines.exports.export import COLUMNS, Export
from pipelines.exports.synonyms import meaning
from pipelines.reviews import copies
from pipelines.reviews.corpus import open_corpus
from pipelines.reviews.register import Register
from pipelines.store.files import digest
from pipelines.store.queries import query
from pipelines.store.store import Shelf

_KEYS = pl.Schema({"review": pl.UInt64(), "version": pl.UInt64(), "created_at": pl.Datetime("us")})
_NEARBY = dt.timedelta(days=1)
_SUSPICIOUS_EDITS = 20


@dataclass(frozen=True)
class Merge:
    batch: pl.DataFrame
    """The versions not seen before, as they are stored."""
    added: int
    repeated: pl.DataFrame
    """`version`, for the stored versions that came again."""
    notes: list[str]


def plan_merge(shelf: Shelf, register: Register, exports: Sequence[Export], now: dt.datetime) -> Merge:
    known, notes, repeated, erased = _Known(shelf, register), [], [], 0
    # Where two files hold one review, the copy that has an id, and then a platform, is the one to keep.
    for export in sorted(exports, key=lambda it: [it.reviews[name].has_nulls() for name in ("review_id", "platform")]):
        rows = identify(export.reviews)
        if _numbers_its_rows(export, rows, known.keys):
            notes.append(f"{export.source}: {export.mapping['review_id']} only numbers its rows, so it is no id.")
            rows = identify(export.reviews.with_columns(review_id=pl.lit(None, pl.String)))
        kept = rows.filter(~_erased(register, rows))
        unseen = kept.filter(~_among("version", known.keys))
        pairs, strangers = _copies(unseen, rows, known, export.source)
        if strangers:
            notes.append(f"{export.source}: {strangers:,} reviews were already loaded under another id, or none.")
        known.accept(unseen.filter(~_among("version", pairs)))
        repeated += [kept["version"], pairs["version_known"]]
        erased += rows.height - kept.height
    if erased:
        notes.append(f"Rows of erased reviews, which stay out and count as duplicates: {erased:,}.")

    incoming = pl.concat(known.accepted)
    keys = incoming.select(_KEYS.names()).with_row_index("row")
    fresh = query("new_versions", {"incoming": keys, "stored": known.stored})
    # An edit that kept its old time was written at some unknown moment up to now. Counting it any
    # earlier could put words from the test window into training.
    seen = pl.max_horizontal("created_at", pl.lit(now.replace(tzinfo=None)))
    batch = incoming[fresh["row"]].with_columns(known_from=pl.when(fresh["undated"]).then(seen).otherwise("created_at"))
    added = fresh.filter(~pl.col("edit"))["review"].n_unique()
    again = known.stored.filter(_among("version", pl.concat(repeated).to_frame("version"))).select("version")
    return Merge(batch, added, again.sort("version"), notes + _remarks(batch, fresh, added))


def identify(reviews: pl.DataFrame) -> pl.DataFrame:
    reviews = reviews.select(COLUMNS)
    keys = query("identify_reviews", {"incoming": reviews.with_row_index("row")})
    return reviews.with_columns(*keys, has_text=pl.col("title").is_not_null() | pl.col("text").is_not_null())


class _Known:
    """The stored versions, and those accepted from the files so far."""

    def __init__(self, shelf: Shelf, register: Register) -> None:
        corpus = open_corpus(shelf, register.catalogue, None)
        self._paths = corpus.paths
        versions = corpus.versions if self._paths else pl.DataFrame(schema=_KEYS)
        self.stored = self.keys = versions.select(_KEYS.names())
        self.accepted: list[pl.DataFrame] = []

    def accept(self, rows: pl.DataFrame) -> None:
        self.accepted.append(rows)
        self.keys = pl.concat([self.keys, rows.select(_KEYS.names())])

    def near(self, times: pl.Series) -> pl.DataFrame | None:
        """Those within a day of some times. Only their texts are read."""
        span = pl.col("created_at").is_between(times.min() - _NEARBY, times.max() + _NEARBY)  # type: ignore[operator]
        if self.keys.filter(span).is_empty():
            return None
        parts = [pl.scan_parquet(path, glob=False) for path in self._paths] + [rows.lazy() for rows in self.accepted]
        near = pl.concat(part.filter(span).select(copies.COMPARED) for part in parts).collect()
        return near.unique("version", maintain_order=True)


def _copies(unseen: pl.DataFrame, rows: pl.DataFrame, known: _Known, source: str) -> tuple[pl.DataFrame, int]:
    """The unseen versions that are known ones in another guise, and how many of them had another key."""
    if unseen.is_empty() or (near := known.near(unseen["created_at"])) is None:
        return unseen.select("version", version_known="version").clear(), 0
    ours, theirs = copies.comparable(unseen.unique("version", maintain_order=True)), copies.comparable(near)
    strangers, others = ours.filter(~_among("review", known.keys)), theirs.filter(~_among("review", rows))
    renamed = copies.under_other_keys(strangers, others, source)
    return pl.concat([copies.restated(ours, theirs), renamed]), renamed.height


def _numbers_its_rows(export: Export, rows: pl.DataFrame, known: pl.DataFrame) -> bool:
    """A column called `id` that counts from 1 is an id, until it gives known reviews' numbers to other ones."""
    numbers = rows["review_id"].cast(pl.Int64, strict=False)
    if not meaning(export.mapping.get("review_id", ""))[1] or numbers.has_nulls() or not numbers.le(1).any():
        return False
    reused = rows.filter(_among("review", known))
    return 2 * reused.join(known, on=("review", "created_at"), how="semi").height < reused.height


def _erased(register: Register, rows: pl.DataFrame) -> pl.Expr:
    names = {each.name for each in register.erased if not each.reviews}  # Erased when it was only a rejected row.
    ids = [name for name in rows["review_id"].drop_nulls() if digest(name) in names] if names else []
    reviews = pl.Series([key for each in register.erased for key in each.reviews], dtype=pl.UInt64)
    wordings = pl.Series([key for each in register.erased for key in each.wordings], dtype=pl.UInt64)
    signs = {"review": reviews, "wording": wordings, "review_id": pl.Series(ids, dtype=pl.String)}
    return pl.any_horizontal(pl.col(name).is_in(values.implode()) for name, values in signs.items()).fill_null(False)


def _among(column: str, rows: pl.DataFrame) -> pl.Expr:
    return pl.col(column).is_in(rows[column].implode())


def _remarks(batch: pl.DataFrame, fresh: pl.DataFrame, added: int) -> list[str]:
    notes = []
    worded = batch.select("review", "wording").drop_nulls().unique()
    if (twice := worded.height - worded["wording"].n_unique()) >= copies.PROOF:
        notes.append(f"{twice:,} reviews repeat another's time and words in the same file, and each counts on its own.")
    if undated := fresh.filter("undated")["review"].n_unique():
        notes.append(
            f"Reviews with different versions at one created_at: {undated:,}. A version that may be a later edit "
            "counts only from today, and where the versions came together none is known to be the original. "
            "Load exports one at a time, oldest first; `hindcast undo` takes this one back."
        )
    if (edits := fresh.filter(~pl.col("undated")).height - added) >= max(_SUSPICIOUS_EDITS, fresh.height / 4):
        notes.append(
            f"{edits:,} rows reuse a review_id and were read as edits. If the ids are only row numbers, "
            "run `hindcast undo` and load the files with --map review_id=."
        )
    return notes
