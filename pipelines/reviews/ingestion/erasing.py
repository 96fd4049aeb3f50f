"""Finding one review, and removing it from one audience's stored reviews for good."""

import contextlib
import json
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.ingestion.duplicates import LONG, SQUASHED
from pipelines.reviews.ingestion.known_reviews import among
from pipelines.reviews.ingestion.register import Register, read_aliases, read_register, with_aliases
from pipelines.reviews.ingestion.removal import holding, replace_register
from pipelines.reviews.ingestion.tombstones import tombstone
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
"""A review's id or, where it has none, its key in decimal."""
SAID = pl.concat_str("title", "text", separator=": ", ignore_nulls=True)


def scan_versions(paths: Sequence[Path]) -> pl.LazyFrame:
    """The columns that live, undone and frozen batches all have."""
    batches = (pl.scan_parquet(path, glob=False).select(_SCHEMA.names()) for path in paths)
    return pl.concat([pl.LazyFrame(schema=_SCHEMA), *batches])


def batch_paths(audience_store: AudienceStore) -> list[Path]:
    """The files of the audience's reviews, loaded or undone."""
    register = read_register(audience_store)
    loaded = [audience_store.batches / name for name in register.batches]
    return [
        verified(path)
        for path in (*loaded, *(audience_store.undone / each.versions for each in register.undone))
    ]


def find(audience_store: AudienceStore, stored: pl.LazyFrame, words: str) -> pl.DataFrame:
    """The versions whose title or text has some words, newest first, and then the rejected rows that have them."""
    has_words = SAID.str.to_lowercase().str.contains(words.lower(), literal=True)
    time = pl.col("created_at").dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    found = (
        stored.filter(has_words)
        .unique("version")
        .select(_HANDLE, "platform", time, "rating", text=SAID)
    )
    rejected = (
        rejected_rows(audience_store)
        .filter(has_words)
        .select(review_id="handle", text=SAID)
        .unique(maintain_order=True)
    )
    return pl.concat(
        [found.sort("created_at", "review_id", descending=True).collect(), rejected], how="diagonal"
    )


def versions_of(
    audience_store: AudienceStore, stored: pl.LazyFrame, handle: str, platform: str | None
) -> pl.DataFrame:
    """Every version of the review that has come under this id."""
    register = read_register(audience_store)
    # A frame may still have a review that was erased from the audience under another of its ids.
    erased_keys = [key for each in register.erasures_of(handle) for key in each.reviews]
    is_named = _HANDLE.eq(handle) | pl.col("review").is_in(
        pl.Series(erased_keys, dtype=pl.UInt64).implode()
    )
    aliases = (
        read_aliases(audience_store, register).filter(review_id=handle).select("review", "platform")
    )
    named = pl.concat([stored.filter(is_named).select("review", "platform").collect(), aliases])
    places = platforms(named["platform"]).fill_null("none")
    chosen = named.filter(places == platforms(pl.Series([platform]))[0]) if platform else named
    if named.height and chosen["review"].n_unique() != 1:
        names = " and ".join(places.unique().sort())
        raise InputError(
            f"{audience_store.audience} has a review {handle} on {names}; name one of those with --platform."
        )
    return stored.filter(among("review", chosen)).unique("version", maintain_order=True).collect()


def copies_among(stored: pl.LazyFrame, versions: pl.DataFrame) -> pl.DataFrame:
    """Every version of the reviews that surely repeat these: by id and words, or by day and a long text."""
    fingerprint = pl.struct(pl.col("created_at").dt.date(), SQUASHED).hash()
    long = versions.filter(SQUASHED.str.len_chars() >= LONG).select(fingerprint).to_series()
    same = among("version", versions.drop_nulls("review_id")) | fingerprint.is_in(long.implode())
    same_day = pl.col("created_at").dt.date().is_in(versions["created_at"].dt.date().implode())
    copies = stored.filter(same_day).filter(same).select("review").collect()
    return stored.filter(among("review", copies)).unique("version", maintain_order=True).collect()


def rejected_rows(audience_store: AudienceStore) -> pl.DataFrame:
    """`handle`, `title` and `text` for each."""
    lines = [
        line
        for path in sorted(audience_store.rejects.glob("*.jsonl"))
        for line in path.read_bytes().splitlines()
    ]
    return _as_rows(lines)


def erase_rejects(audience_store: AudienceStore, handles: set[str], texts: pl.DataFrame) -> int:
    """Delete the rejected rows that have one of these ids or one of these long texts. Returns how many."""
    long = texts.select(words=SQUASHED).filter(pl.col("words").str.len_chars() >= LONG)["words"]
    deleted = 0
    for path in audience_store.rejects.glob("*.jsonl"):
        lines = path.read_bytes().splitlines(keepends=True)
        is_copy = pl.col("handle").is_in(list(handles)) | SQUASHED.is_in(long.implode())
        copies = _as_rows(lines).select(is_copy.fill_null(False)).to_series()
        if copies.any():
            write_atomically(
                path, b"".join(line for line, copy in zip(lines, copies, strict=True) if not copy)
            )
            deleted += int(copies.sum())
    return deleted


def with_tombstone(
    audience_store: AudienceStore, handle: str, versions: pl.DataFrame, rejected: pl.DataFrame
) -> Register:
    """The audience's register, turning this review away. It is not yet current, and still lists the versions."""
    register = read_register(audience_store)
    if versions.is_empty() and register.erasures_of(handle):
        return register
    erasure = tombstone(
        handle,
        versions,
        read_aliases(audience_store, register).filter(among("review", versions)),
        rejected,
    )
    return register.model_copy(update={"erased": (*register.erased, erasure)})


def erase_versions(
    audience_store: AudienceStore, register: Register, versions: pl.DataFrame
) -> None:
    """Make the register current without these reviews, in loaded and undone ingests alike."""
    erased = among("review", versions)

    def holds_any(path: Path) -> bool:
        return bool(read_table(path, ["review"]).filter(erased).height)

    ingests = [
        holding(
            audience_store,
            ingest,
            read_table(audience_store.batches / ingest.batch).filter(~erased),
        )
        if ingest.batch and holds_any(audience_store.batches / ingest.batch)
        else ingest
        for ingest in register.ingests
    ]
    undone = []
    for each in register.undone:
        if holds_any(path := audience_store.undone / each.versions):
            rest = write_immutable(
                audience_store.undone, as_parquet(read_table(path).filter(~erased)), ".parquet"
            )
            each = each.model_copy(update={"versions": rest})
        undone.append(each)
    register = with_aliases(
        audience_store, register, read_aliases(audience_store, register).filter(~erased)
    )
    for draft in audience_store.rejects.glob(".*.draft"):  # A killed write may have left any text.
        draft.unlink(missing_ok=True)
    replace_register(
        audience_store, register.with_ingests(ingests, undone=tuple(undone), last_action="erasure")
    )


def _as_rows(lines: Sequence[bytes]) -> pl.DataFrame:
    """A row with no id is named by a hash of its line."""
    rows = []
    for line in lines:
        fields = {}
        with contextlib.suppress(
            ValueError
        ):  # The file is for people to read, so it may have been edited.
            fields = json.loads(line)
        rows.append(
            (
                fields.get("review_id") or f"rejected-{digest(line.strip())[:10]}",
                *map(fields.get, ("title", "text")),
            )
        )
    return pl.DataFrame(rows, dict.fromkeys(("handle", "title", "text"), pl.String), orient="row")
