"""Keeping an erased review out when a file or a store brings it back, using only hashes of it."""

from collections.abc import Sequence

import polars as pl

from pipelines.reviews.ingestion.duplicates import COMPACT_TEXT, LONG_TEXT_CHARS
from pipelines.reviews.ingestion.register import Erasure, Register
from pipelines.store.files import digest

_MINUTE = pl.col("created_at").dt.epoch("s") // 60
_MINUTES_PER_DAY = 1440


def make_tombstone(
    handle: str, versions: pl.DataFrame, aliases: pl.DataFrame, rejected: pl.DataFrame
) -> Erasure:
    """The hashes of a review's id, keys, versions and long texts."""
    keys = pl.concat([versions["review"], aliases["alias"]])
    minutes = versions.select(_MINUTE).to_series()
    text_hashes = _long_text_hashes(versions) + _long_text_hashes(rejected)
    return Erasure(
        name=digest(handle),
        reviews=tuple(keys.unique().sort()),
        marks=dict(zip(_version_hashes(versions), minutes, strict=True)),
        texts=tuple(sorted({text_hash for text_hash in text_hashes if text_hash})),
    )


def are_erased(
    rows: pl.DataFrame, register: Register, elsewhere: Sequence[Erasure] = ()
) -> pl.Series:
    """Whether each row is an erased review.

    A row matches by its key, or by its minute, rating and words if those could hardly be someone
    else's. Other audiences may use the same ids, so their erasures match only by long texts.
    """
    keys = [key for erasure in register.erased for key in erasure.reviews]
    is_erased = rows["review"].is_in(pl.Series(keys, dtype=pl.UInt64).implode())
    # A review that was only ever a rejected row has no key, so it is matched by its id.
    id_hashes = {erasure.name for erasure in register.erased if not erasure.reviews}
    if id_hashes:
        by_id = [name is not None and digest(name) in id_hashes for name in rows["review_id"]]
        is_erased |= pl.Series(by_id, dtype=pl.Boolean)
    is_long = COMPACT_TEXT.str.len_chars() >= LONG_TEXT_CHARS
    has_time_but_no_id = pl.col("review_id").is_null() & (_MINUTE % _MINUTES_PER_DAY > 0)
    matches = _match_by_content(rows, register.erased, is_long | has_time_but_no_id)
    matches += _match_by_content(rows, elsewhere, is_long)
    return is_erased.scatter(matches, True)


def are_erased_rejects(
    rejects: pl.DataFrame, register: Register, elsewhere: Sequence[Erasure] = ()
) -> pl.Series:
    """Whether each rejected row is an erased review.

    A row matches by its id or a long text, since its time or rating is unusable.
    """
    if not (register.erased or elsewhere):
        return pl.repeat(False, rejects.height, eager=True)
    id_hashes = {erasure.name for erasure in register.erased}
    text_hashes = {text for erasure in (*register.erased, *elsewhere) for text in erasure.texts}
    is_erased = []
    for review_id, text_hash in zip(rejects["review_id"], _long_text_hashes(rejects), strict=True):
        has_erased_id = bool(review_id) and digest(review_id) in id_hashes
        is_erased.append(has_erased_id or text_hash in text_hashes)
    return pl.Series(is_erased, dtype=pl.Boolean)


def _match_by_content(
    rows: pl.DataFrame, erasures: Sequence[Erasure], eligible: pl.Expr
) -> list[int]:
    """The positions of the eligible rows that have an erased version's minute, rating and words."""
    minute_by_hash: dict[str, int] = {}
    for erasure in erasures:
        minute_by_hash |= erasure.marks
    # Hashing runs in Python, so it is limited to the rows in an erased version's minute.
    in_erased_minute = _MINUTE.is_in(list(minute_by_hash.values()))
    candidates = rows.with_row_index().filter(in_erased_minute).filter(eligible)
    hashes = zip(candidates["index"], _version_hashes(candidates), strict=True)
    return [position for position, version_hash in hashes if version_hash in minute_by_hash]


def _long_text_hashes(rows: pl.DataFrame) -> list[str | None]:
    """A hash of each row's text, or None if it is so short that others may have written it too."""
    texts = rows.select(COMPACT_TEXT).to_series()
    return [digest(text) if len(text) >= LONG_TEXT_CHARS else None for text in texts]


def _version_hashes(versions: pl.DataFrame) -> list[str]:
    rows = versions.select(_MINUTE, "rating", COMPACT_TEXT).iter_rows()
    return [digest(*map(str, row)) for row in rows]
