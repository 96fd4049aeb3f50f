"""Working out an audience's reviews without one of its ingests."""

from dataclasses import dataclass

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.known import among
from pipelines.reviews.register import Ingest, Register, read_aliases, read_register, with_aliases
from pipelines.reviews.sweeping import holding
from pipelines.store.files import read_table
from pipelines.store.store import Shelf


@dataclass(frozen=True)
class Undo:
    ingest: Ingest
    leaving: pl.DataFrame
    register: Register
    """Not yet current."""


def plan_undo(shelf: Shelf, ingest_id: int | None) -> Undo:
    """By default of the newest ingest. A version that a later ingest brought again passes to that one."""
    register = read_register(shelf)
    chosen = next((each for each in reversed(register.ingests) if ingest_id in (None, each.id)), None)
    if chosen is None:
        raise InputError(f"{shelf.audience} has no ingest {ingest_id}; `hindcast undo --list` shows those that it has.")
    leaving, others = read_table(shelf.batches / chosen.batch) if chosen.batch else pl.DataFrame(), []
    for each in register.ingests:
        if each.id > chosen.id and each.repeated and leaving.height:
            again = pl.col("version").is_in(read_table(shelf.repeated / each.repeated)["version"].implode())
            if (passed := leaving.filter(again)).height:
                own = [read_table(shelf.batches / each.batch)] if each.batch else []
                each, leaving = holding(shelf, each, pl.concat([passed, *own])), leaving.filter(~again)
        if each.id != chosen.id:
            others.append(each)
    aliases = read_aliases(shelf, register)
    staying = [read_table(shelf.batches / each.batch, ["review"]) for each in others if each.batch]
    register = with_aliases(shelf, register, aliases.filter(among("review", pl.concat(staying)) if staying else False))
    # The next pull asks for everything, since it cannot know which of its reviews have gone.
    return Undo(chosen, leaving, register.with_ingests(others, pulled={}))
