"""The copies of a review that an erasure cannot reach: users' own files, and what Hindcast wrote outside the store."""

import datetime as dt
from collections.abc import Iterator
from typing import Literal

import polars as pl

from pipelines.audits.labels.rounds import rounds_of
from pipelines.comparisons.exchange.pack import Exported
from pipelines.config.home import Home
from pipelines.config.input import ReadOptions
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.operations.inbox import folders
from pipelines.reviews.ingestion.merging import identify
from pipelines.reviews.ingestion.register import Register
from pipelines.reviews.ingestion.tombstones import are_erased, are_erased_rejects
from pipelines.reviews.readers.find_files import files_below
from pipelines.reviews.readers.read_files import read_files
from pipelines.reviews.readers.table import NoReviewsError, UnrecognisedError
from pipelines.scoring.frame import frames_of
from pipelines.store.files import Document, read_document
from pipelines.store.handouts import Handout, handouts_of
from pipelines.store.store import AudienceStore


class OutsideCopy(Document):
    kind: Literal["inbox file", "unreadable inbox file", "pack", "sheets", "bundle", "damaged part"]
    where: str
    """A path or, where none was recorded, which one it is."""


def inbox_copies(
    home: Home, settings: Settings, audience: str, erased: Register
) -> Iterator[OutsideCopy]:
    """The audience's inbox files that have a row which this register turns away."""
    for path in (
        path for folder in folders(home).get(audience, []) for path in files_below(folder)
    ):
        try:
            exports = read_files(
                [path], settings.input, ReadOptions(), dt.datetime.now(dt.UTC)
            ).exports
        except (NoReviewsError, UnrecognisedError):
            continue
        except InputError:
            yield OutsideCopy(kind="unreadable inbox file", where=str(path))
            continue
        if any(
            are_erased(identify(each.reviews), erased).any()
            or are_erased_rejects(each.rejects, erased).any()
            for each in exports
        ):
            yield OutsideCopy(kind="inbox file", where=str(path))


def handed_out_copies(
    audience_store: AudienceStore, versions: pl.DataFrame, snapshots: list[str]
) -> Iterator[OutsideCopy]:
    """The packs, sheets and bundles that have these versions. `snapshots` are the frames that had them."""
    if versions.is_empty():
        return
    first: dt.date = versions.select(pl.min("known_from").dt.date()).item()
    keys = set(versions["review"])
    recorded = [
        handout
        for handout in handouts_of(audience_store)
        if (handout.through and first <= handout.through) or keys.intersection(handout.reviews)
    ]
    yield from (OutsideCopy(kind=handout.kind, where=handout.path) for handout in recorded)
    yield from _unrecorded(audience_store, first, keys, recorded)
    if not any(handout.kind == "bundle" for handout in recorded):
        yield from (
            OutsideCopy(kind="bundle", where=f"the one written from {label}") for label in snapshots
        )


def _unrecorded(
    audience_store: AudienceStore, first: dt.date, keys: set[int], recorded: list[Handout]
) -> Iterator[OutsideCopy]:
    """The packs and rounds of sheets that the store knows of, though not where they were written."""
    framed = [
        frame.store.for_audience(audience_store.audience).packs
        for frame in frames_of(audience_store.store)
    ]
    for folder in (audience_store.packs, audience_store.framed_packs, *framed):
        for path in sorted(folder.glob("[!.]*.json")):
            through = read_document(path, Exported).train_end
            if first <= through and not any(
                (each.kind, each.through) == ("pack", through) for each in recorded
            ):
                yield OutsideCopy(
                    kind="pack", where=f"the one of {audience_store.audience} as of {path.stem}"
                )
    for asked in rounds_of(audience_store):
        drawn = {int(item.review) for sheet in asked.sheets.values() for item in sheet}
        if keys & drawn and not any(drawn <= set(each.reviews) for each in recorded):
            yield OutsideCopy(
                kind="sheets", where=f"round {asked.number} of {audience_store.audience}"
            )
