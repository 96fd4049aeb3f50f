"""A record of the files with review text that were written outside the store.

An erasure cannot reach those copies, so it uses this record to tell the user where they are.
"""

import datetime as dt
from pathlib import Path
from typing import Literal

from pipelines.store.files import Document, read_document, write_immutable
from pipelines.store.store import AudienceStore

HandoutKind = Literal["pack", "sheets", "bundle", "table"]


class Handout(Document):
    """One exported file or folder. Either `through` or `reviews` says which reviews it holds."""

    kind: HandoutKind
    path: str
    through: dt.date | None = None
    """The export holds every review that was known by this day."""
    reviews: tuple[int, ...] = ()
    """The export holds only the reviews with these keys."""


def record_handout(
    audience_store: AudienceStore,
    kind: HandoutKind,
    path: Path,
    *,
    through: dt.date | None = None,
    reviews: tuple[int, ...] = (),
) -> None:
    printable = str(path.absolute()).encode(errors="replace").decode()
    handout = Handout(kind=kind, path=printable, through=through, reviews=reviews)
    write_immutable(audience_store.handouts, handout.model_dump_json().encode(), ".json")


def handouts_of(audience_store: AudienceStore) -> list[Handout]:
    paths = sorted(audience_store.handouts.glob("[!.]*.json"))
    return [read_document(path, Handout) for path in paths]
