"""Finding one review, and permanently removing it from one audience's stored reviews.

Users refer to a review by its *handle*, which is its id or, if it has none, its key in decimal.
"""

import contextlib
import itertools
import json
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.ingestion.duplicates import COMPACT_TEXT, LONG_TEXT_CHARS
from pipelines.reviews.ingestion.known_reviews import among
from pipelines.reviews.ingestion.register import Register, read_aliases, read_register, with_aliases
from pipelines.reviews.ingestion.removal import replace_register, with_batch
from pipelines.reviews.ingestion.tombstones import make_tombstone
from pipelines.reviews.readers.facets import platforms
from pipelines.store.files import (
    as_parquet,
    digest,
    read_table,
    verified,
    write_atomically,
    write_immutable,
)
from pipelines.store.store import AudienceStore

_SCHEMA = pl.Schema(
    {
        "review": pl.UInt64(),
        "version": pl.UInt64(),
        "review_id": pl.String(),
        "platform": pl.String(),
        "created_at": pl.Datetime("us"),
        "known_from": pl.Datetime("us"),
        "rating": pl.Int8(),
        "title": pl.String(),
        "text": pl.String(),
    }
)
_HANDLE = pl.coalesce("review_id", pl.col("review").cast(pl.String))
TITLE_AND_TEXT = pl.concat_str("title", "text", separator=": ", ignore_nulls=True)


def scan_versions(paths: Sequence[Path]) -> pl.LazyFrame:
    """Scan batch files, keeping the columns that live, undone and frozen batches all have."""
    batches = (pl.scan_parquet(path, glob=False).select(_SCHEMA.names()) for path in paths)
    return pl.concat([pl.LazyFrame(schema=_SCHEMA), *batches])


def batch_paths(audience_store: AudienceStore) -> list[Path]:
    """The files of the audience's reviews, whether loaded or undone."""
    register = read_register(audience_store)
    paths = [audience_store.batches / name for name in register.batches]
    paths += [audience_store.undone / undone.versions for undone in register.undone]
    return [verified(path) for path in paths]


def find(audience_store: AudienceStore, stored: pl.LazyFrame, words: str) -> pl.DataFrame:
    """Search titles and texts. Returns matching versions, newest first, then rejected rows."""
    has_words = TITLE_AND_TEXT.str.to_lowercase().str.contains(words.lower(), literal=True)
    time = pl.col("created_at").dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    versions = (
        stored.filter(has_words)
        .unique("version")
        .select(_HANDLE, "platform", time, "rating", text=TITLE_AND_TEXT)
        .sort("created_at", "review_id", descending=True)
    )
    rejected = (
        rejected_rows(audience_store)
        .filter(has_words)
        .select(review_id="handle", text=TITLE_AND_TEXT)
        .unique(maintain_order=True)
    )
    return pl.concat([versions.collect(), rejected], how="diagonal")


def versions_of(
    audience_store: AudienceStore, stored: pl.LazyFrame, handle: str, platform: str | None
) -> pl.DataFrame:
    """Every version of the review with this handle. Raises if that means several reviews."""
    register = read_register(audience_store)
    # A frame may still have a review that was erased from the audience under another of its ids.
    erased_keys = [key for erasure in register.erasures_of(handle) for key in erasure.reviews]
    has_erased_key = pl.col("review").is_in(pl.Series(erased_keys, dtype=pl.UInt64).implode())
    by_handle = stored.filter(_HANDLE.eq(handle) | has_erased_key).select("review", "platform")
    by_alias = read_aliases(audience_store, register).filter(review_id=handle)
    matches = pl.concat([by_handle.collect(), by_alias.select("review", "platform")])
    their_platforms = platforms(matches["platform"]).fill_null("none")
    chosen = matches
    if platform:
        chosen = matches.filter(their_platforms == platforms(pl.Series([platform]))[0])
    if matches.height and chosen["review"].n_unique() != 1:
        names = " and ".join(their_platforms.unique().sort())
        raise InputError(
            f"{audience_store.audience} has a review {handle} on {names}; "
            "name one of those with --platform."
        )
    return stored.filter(among("review", chosen)).unique("version", maintain_order=True).collect()


def copies_among(stored: pl.LazyFrame, versions: pl.DataFrame) -> pl.DataFrame:
    """Every version of the stored reviews that are certainly copies of `versions`.

    A copy has the same id and words, or the same day and long text.
    """
    day = pl.col("created_at").dt.date()
    fingerprint = pl.struct(day, COMPACT_TEXT).hash()
    long_versions = versions.filter(COMPACT_TEXT.str.len_chars() >= LONG_TEXT_CHARS)
    same_long_text = fingerprint.is_in(long_versions.select(fingerprint).to_series().implode())
    same_id_and_words = among("version", versions.drop_nulls("review_id"))
    same_day = stored.filter(day.is_in(versions["created_at"].dt.date().implode()))
    copies = same_day.filter(same_id_and_words | same_long_text).select("review").collect()
    return stored.filter(among("review", copies)).unique("version", maintain_order=True).collect()


def rejected_rows(audience_store: AudienceStore) -> pl.DataFrame:
    """The `handle`, `title` and `text` of each of the audience's rejected rows."""
    lines = []
    for path in sorted(audience_store.rejects.glob("*.jsonl")):
        lines += path.read_bytes().splitlines()
    return _parse_rejects(lines)


def erase_rejects(audience_store: AudienceStore, handles: set[str], texts: pl.DataFrame) -> int:
    """Delete the rejected rows with one of these handles or long texts, and return how many."""
    compact = texts.select(COMPACT_TEXT).to_series()
    long_texts = compact.filter(compact.str.len_chars() >= LONG_TEXT_CHARS)
    matches = pl.col("handle").is_in(list(handles)) | COMPACT_TEXT.is_in(long_texts.implode())
    deleted = 0
    for path in audience_store.rejects.glob("*.jsonl"):
        lines = path.read_bytes().splitlines(keepends=True)
        is_match = _parse_rejects(lines).select(matches.fill_null(False)).to_series()
        if is_match.any():
            write_atomically(path, b"".join(itertools.compress(lines, ~is_match)))
            deleted += int(is_match.sum())
    return deleted


def with_tombstone(
    audience_store: AudienceStore, handle: str, versions: pl.DataFrame, rejected: pl.DataFrame
) -> Register:
    """The audience's register with a tombstone that keeps this review out of later ingests.

    The register is not yet current, and its batches still hold the review.
    """
    register = read_register(audience_store)
    if versions.is_empty() and register.erasures_of(handle):
        return register
    aliases = read_aliases(audience_store, register).filter(among("review", versions))
    erasure = make_tombstone(handle, versions, aliases, rejected)
    return register.model_copy(update={"erased": (*register.erased, erasure)})


def erase_versions(
    audience_store: AudienceStore, register: Register, versions: pl.DataFrame
) -> None:
    """Rewrite the loaded and undone batches without these reviews, and make that current."""
    is_erased = among("review", versions)

    def has_erased_rows(path: Path) -> bool:
        return not read_table(path, ["review"]).filter(is_erased).is_empty()

    ingests = []
    for ingest in register.ingests:
        if ingest.batch and has_erased_rows(audience_store.batches / ingest.batch):
            remaining = read_table(audience_store.batches / ingest.batch).filter(~is_erased)
            ingest = with_batch(audience_store, ingest, remaining)
        ingests.append(ingest)
    undone_ingests = []
    for undone in register.undone:
        path = audience_store.undone / undone.versions
        if has_erased_rows(path):
            remaining = read_table(path).filter(~is_erased)
            name = write_immutable(audience_store.undone, as_parquet(remaining), ".parquet")
            undone = undone.model_copy(update={"versions": name})
        undone_ingests.append(undone)
    aliases = read_aliases(audience_store, register).filter(~is_erased)
    register = with_aliases(audience_store, register, aliases)
    for draft in audience_store.rejects.glob(".*.draft"):  # A killed write may have left any text.
        draft.unlink(missing_ok=True)
    register = register.with_ingests(ingests, undone=tuple(undone_ingests), last_action="erasure")
    replace_register(audience_store, register)


def _parse_rejects(lines: Sequence[bytes]) -> pl.DataFrame:
    """Parse lines of a rejects file. A row with no id gets a hash of its line as its handle."""
    rows = []
    for line in lines:
        fields = {}
        # The file is for people to read, so it may have been edited.
        with contextlib.suppress(ValueError):
            fields = json.loads(line)
        handle = fields.get("review_id") or f"rejected-{digest(line.strip())[:10]}"
        rows.append((handle, fields.get("title"), fields.get("text")))
    return pl.DataFrame(rows, dict.fromkeys(("handle", "title", "text"), pl.String), orient="row")
