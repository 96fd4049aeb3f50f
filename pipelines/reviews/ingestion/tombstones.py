"""Turning an erased review away when a file or a store brings it back, by hashes alone."""

from collections.abc import Sequence

import polars as pl

from pipelines.reviews.ingestion.duplicates import LONG, SQUASHED
from pipelines.reviews.ingestion.register import Erasure, Register
from pipelines.store.files import digest

_MINUTE = pl.col("created_at").dt.epoch("s") // 60


def tombstone(
    handle: str, versions: pl.DataFrame, aliases: pl.DataFrame, rejected: pl.DataFrame
) -> Erasure:
    return Erasure(
        name=digest(handle),
        reviews=tuple(pl.concat([versions["review"], aliases["alias"]]).unique().sort()),
        marks=dict(zip(_marks(versions), versions.select(_MINUTE).to_series(), strict=True)),
        texts=tuple(sorted(set(filter(None, _text_hashes(versions) + _text_hashes(rejected))))),
    )


def are_erased(
    rows: pl.DataFrame, register: Register, elsewhere: Sequence[Erasure] = ()
) -> pl.Series:
    """By key, or by minute, rating and words where those could hardly be someone else's.

    Another audience may use the same ids, so of the erasures `elsewhere` only the long texts count.
    """
    keys = pl.Series([key for each in register.erased for key in each.reviews], dtype=pl.UInt64)
    erased = rows["review"].is_in(keys.implode())
    if names := {
        each.name for each in register.erased if not each.reviews
    }:  # They were only ever rejected rows.
        erased |= pl.Series(
            [name is not None and digest(name) in names for name in rows["review_id"]],
            dtype=pl.Boolean,
        )
    is_long = SQUASHED.str.len_chars() >= LONG
    timed_without_id = pl.col("review_id").is_null() & (_MINUTE % 1440 > 0)
    for erasures, telling in ((register.erased, is_long | timed_without_id), (elsewhere, is_long)):
        marks = {mark: minute for each in erasures for mark, minute in each.marks.items()}
        suspects = rows.with_row_index().filter(_MINUTE.is_in(list(marks.values()))).filter(telling)
        marked = zip(suspects["index"], _marks(suspects), strict=True)
        erased = erased.scatter([at for at, mark in marked if mark in marks], True)
    return erased


def are_erased_rejects(
    rejects: pl.DataFrame, register: Register, elsewhere: Sequence[Erasure] = ()
) -> pl.Series:
    """By id or by a long text, since a rejected row's time or rating is unusable."""
    if not (register.erased or elsewhere):
        return pl.repeat(False, rejects.height, eager=True)
    names = {each.name for each in register.erased}
    texts = {text for each in (*register.erased, *elsewhere) for text in each.texts}
    rows = zip(rejects["review_id"], _text_hashes(rejects), strict=True)
    return pl.Series(
        [text in texts or (bool(name) and digest(name) in names) for name, text in rows],
        dtype=pl.Boolean,
    )


def _text_hashes(rows: pl.DataFrame) -> list[str | None]:
    """None for a text so short that someone else may have written it too."""
    return [
        digest(words) if len(words) >= LONG else None for words in rows.select(SQUASHED).to_series()
    ]


def _marks(versions: pl.DataFrame) -> list[str]:
    return [
        digest(*map(str, row)) for row in versions.select(_MINUTE, "rating", SQUASHED).iter_rows()
    ]
