"""A record of the files with reviews' text that were written outside the store, so that an erasure can name them."""

import datetime as dt
from pathlib import Path
from typing import Literal

from pipelines.store.files import Document, read_document, write_immutable
from pipelines.store.store import AudienceStore


class Handout(Document):
    kind: Literal["pack", "sheets", "bundle"]
    path: str
    through: dt.date | None = None
    """It has every review that was known by this day."""
    reviews: tuple[int, ...] = ()
    """Or it has just these, by their keys."""


def record_handout(
    audience_store: AudienceStore,
    kind: Literal["pack", "sheets", "bundle"],
    path: Path,
    *,
    through: dt.date | None = None,
    reviews: tuple[int, ...] = (),
) -> None:
    printable = str(path.absolute()).encode(errors="replace").decode()
    handout = Handout(kind=kind, path=printable, through=through, reviews=reviews)
    write_immutable(audience_store.handouts, handout.model_dump_json().encode(), ".json")


def handouts_of(audience_store: AudienceStore) -> list[Handout]:
    return [
        read_document(path, Handout) for path in sorted(audience_store.handouts.glob("[!.]*.json"))
    ]
