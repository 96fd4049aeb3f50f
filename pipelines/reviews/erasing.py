"""Finding one review, and removing it for good."""

import json

import polars as pl

from pipelines.errors import InputError
from pipelines.exports.facets import platforms
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.known import among
from pipelines.reviews.register import read_aliases, read_register, with_aliases
from pipelines.reviews.sweeping import holding, replace_register
from pipelines.reviews.tombstones import tombstone
from pipelines.store.files import read_table, write_atomically
from pipelines.store.store import Shelf

_HANDLE = pl.coalesce("review_id", pl.col("review").cast(pl.String))
"""A review's id or, where it has none, its key in decimal."""


def find(shelf: Shelf, words: str) -> pl.DataFrame:
    """The versions whose title or text has some words, newest first."""
    said = pl.concat_str("title", "text", separator=": ", ignore_nulls=True)
    found = _scan(shelf).filter(said.str.to_lowercase().str.contains(words.lower(), literal=True))
    time = pl.col("created_at").dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    return found.select(_HANDLE, "platform", time, "rating", text=said).sort("created_at", descending=True).collect()


def versions_of(shelf: Shelf, handle: str, platform: str | None) -> pl.DataFrame:
    """Every version of the review that has come under this id."""
    aliases = read_aliases(shelf, read_register(shelf)).filter(review_id=handle)
    named = pl.concat(
        [
            _scan(shelf).filter(_HANDLE.eq(handle)).select("review", "platform").collect(),
            aliases.select("review", "platform"),
        ]
    )
    places = platforms(named["platform"]).fill_null("none")
    chosen = named.filter(places == platforms(pl.Series([platform]))[0]) if platform else named
    if named.height and chosen["review"].n_unique() != 1:
        names = " and ".join(places.unique().sort())
        raise InputError(f"{shelf.audience} has a review {handle} on {names}; name one of those with --platform.")
    return _scan(shelf).filter(among("review", chosen)).collect()


def erase(shelf: Shelf, handle: str, versions: pl.DataFrame) -> None:
    """Remove a review's versions and rejected rows, and keep it out. Erasing it again finishes an interrupted one."""
    register = read_register(shelf)
    rejected = _erase_rejects(shelf, handle)
    if not (versions.height or rejected or register.has_erased(handle)):
        raise InputError(f"{shelf.audience} has no review {handle}; `hindcast erase --find WORDS` looks for its id.")
    its = among("review", versions)
    ingests = [
        holding(shelf, each, read_table(shelf.batches / each.batch).filter(~its))
        if each.batch and read_table(shelf.batches / each.batch, ["review"]).filter(its).height
        else each
        for each in register.ingests
    ]
    aliases = read_aliases(shelf, register)
    erasure = tombstone(handle, versions, aliases.filter(its))
    register = with_aliases(shelf, register, aliases.filter(~its))
    again = versions.is_empty() and register.has_erased(handle)
    replace_register(shelf, register.with_ingests(ingests, erased=register.erased + (erasure,) * (not again)))


def other_holders(shelf: Shelf, versions: pl.DataFrame) -> list[str]:
    """The other audiences that have one of these versions."""
    same = among("version", versions) | among("wording", versions)
    others = (shelf.store.shelf(name) for name in shelf.store.audiences() if name != shelf.audience)
    return [other.audience for other in others if _scan(other).filter(same).select(pl.len()).collect().item()]


def _erase_rejects(shelf: Shelf, review_id: str) -> bool:
    found = False
    for path in shelf.rejects.glob("*.jsonl"):
        lines = path.read_bytes().splitlines(keepends=True)
        kept = [line for line in lines if json.loads(line).get("review_id") != review_id]
        if len(kept) < len(lines):
            write_atomically(path, b"".join(kept))
            found = True
    return found


def _scan(shelf: Shelf) -> pl.LazyFrame:
    return pl.scan_parquet(current_corpus(shelf).paths, glob=False)
