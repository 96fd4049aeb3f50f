"""Noticing the same reviews arriving twice under other ids or another audience's name."""

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.corpus import read_catalogue
from pipelines.store.files import read_table
from pipelines.store.store import Shelf

_TOO_MANY = 10


def refuse_other_ids(shelf: Shelf, incoming: pl.DataFrame) -> None:
    """Refuse reviews that the audience already has under another identity: they would all count twice."""
    stored = _wordings(shelf)
    strangers = incoming.select("review", "wording").join(stored, on="review", how="anti")
    if (twice := strangers["wording"].is_in(stored["wording"].implode()).sum()) >= _TOO_MANY:
        raise InputError(
            f"{twice:,} of these reviews are already in {shelf.audience} under another review_id or platform; "
            "give the file the same columns and ids as the earlier ones, or use another --audience."
        )


def repeats_within(incoming: pl.DataFrame) -> list[str]:
    reviews = incoming.select("review", "wording").drop_nulls().unique()
    twice = reviews.height - reviews["wording"].n_unique()
    note = f"{twice:,} reviews repeat another's time and words under a different id, and each counts on its own."
    return [note] if twice >= _TOO_MANY else []


def twin_audience(shelf: Shelf, incoming: pl.DataFrame, *, named: bool) -> list[str]:
    """A new audience that repeats another gets a note if its name was chosen, and is refused if it was guessed."""
    others = shelf.store.audiences()
    for other in [] if shelf.audience in others else others:
        shared = incoming["wording"].is_in(_wordings(shelf.store.shelf(other))["wording"].implode()).sum()
        if shared >= _TOO_MANY and named:
            return [f"{shared:,} of these reviews are also in {other}, and the headline will average both audiences."]
        if shared >= _TOO_MANY:
            raise InputError(
                f"{shared:,} of these reviews are already in the audience {other}; pass --audience {other} to add "
                f"the rest there, or --audience {shelf.audience} to keep a second audience."
            )
    return []


def _wordings(shelf: Shelf) -> pl.DataFrame:
    batches = [read_table(shelf.batches / name, ["review", "wording"]) for name in read_catalogue(shelf).batches]
    return pl.concat([pl.DataFrame(schema={"review": pl.UInt64, "wording": pl.UInt64}), *batches])
