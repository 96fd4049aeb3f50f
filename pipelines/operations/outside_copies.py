"""Finding the copies of a review that an erasure cannot delete.

These are the user's files in the inbox, the packs, sheets and bundles written outside the home, and
the files that were sealed in a trial.
"""

import datetime as dt
import json
from collections.abc import Iterator
from typing import Literal

import polars as pl

from pipelines.audits.labels.rounds import rounds_of
from pipelines.comparisons.exchange.pack import Exported
from pipelines.config.home import Home
from pipelines.config.input import ReadOptions
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.operations.inbox import inbox_files
from pipelines.reviews.ingestion.merging import identify
from pipelines.reviews.ingestion.register import Register
from pipelines.reviews.ingestion.tombstones import are_erased, are_erased_rejects
from pipelines.reviews.readers.export import Export
from pipelines.reviews.readers.read_files import read_files
from pipelines.reviews.readers.table import NoReviewsError, UnrecognisedError
from pipelines.scoring.frame import frames_of
from pipelines.store.files import Document, read_document
from pipelines.store.handouts import Handout, handouts_of
from pipelines.store.store import AudienceStore, Store

_SHORTEST_QUOTE = 30


class OutsideCopy(Document):
    kind: Literal[
        "inbox file",
        "unreadable inbox file",
        "pack",
        "sheets",
        "bundle",
        "table",
        "entry",
        "damaged part",
    ]
    where: str
    """The copy's path or, if no path was recorded, a description of the copy."""


def inbox_copies(
    home: Home, settings: Settings, audience: str, register: Register
) -> Iterator[OutsideCopy]:
    """The audience's inbox files that hold a review which the register lists as erased."""
    now = dt.datetime.now(dt.UTC)
    for path in inbox_files(home, audience):
        try:
            exports = read_files([path], settings.input, ReadOptions(), now).exports
        except (NoReviewsError, UnrecognisedError):
            continue
        except InputError:
            yield OutsideCopy(kind="unreadable inbox file", where=str(path))
            continue
        if any(_has_erased_review(export, register) for export in exports):
            yield OutsideCopy(kind="inbox file", where=str(path))


def _has_erased_review(export: Export, register: Register) -> bool:
    if are_erased(identify(export.reviews), register).any():
        return True
    return are_erased_rejects(export.rejects, register).any()


def exported_copies(
    audience_store: AudienceStore, versions: pl.DataFrame, snapshots: list[str]
) -> Iterator[OutsideCopy]:
    """The packs, sheets and bundles that hold these versions of a review.

    `snapshots` are the labels of the snapshots that held the review.
    """
    if versions.is_empty():
        return
    known_from: dt.date = versions.select(pl.min("known_from").dt.date()).item()
    review_keys = set(versions["review"])
    recorded = []
    for handout in handouts_of(audience_store):
        covers_its_date = handout.through is not None and known_from <= handout.through
        if covers_its_date or review_keys.intersection(handout.reviews):
            recorded.append(handout)
            yield OutsideCopy(kind=handout.kind, where=handout.path)

    # The store also knows of exports whose paths were not recorded.
    yield from _unrecorded_packs(audience_store, known_from, recorded)
    yield from _unrecorded_sheets(audience_store, review_keys, recorded)
    if not any(handout.kind == "bundle" for handout in recorded):
        for label in snapshots:
            yield OutsideCopy(kind="bundle", where=f"the one written from {label}")


def sealed_copies(store: Store, versions: pl.DataFrame) -> Iterator[OutsideCopy]:
    """The entrants' files that quote a review. Deleting one would break its trial's seals."""
    texts = [text for text in versions["text"].drop_nulls() if len(text) >= _SHORTEST_QUOTE]
    openings = {text[:_SHORTEST_QUOTE] for text in texts}
    as_saved = {*openings, *(json.dumps(each)[1:-1] for each in openings)}
    for path in sorted(store.trials.glob("*/*/entries/*")) if openings else []:
        content = path.read_bytes()
        if any(opening.encode() in content for opening in as_saved):
            yield OutsideCopy(kind="entry", where=str(path))


def _unrecorded_packs(
    audience_store: AudienceStore, known_from: dt.date, recorded: list[Handout]
) -> Iterator[OutsideCopy]:
    audience = audience_store.audience
    recorded_dates = {handout.through for handout in recorded if handout.kind == "pack"}
    folders = [audience_store.packs, audience_store.framed_packs, audience_store.trial_packs]
    for frame in frames_of(audience_store.store):
        folders.append(frame.store.for_audience(audience).packs)
    for folder in folders:
        for path in sorted(folder.glob("[!.]*.json")):
            train_end = read_document(path, Exported).train_end
            if known_from <= train_end and train_end not in recorded_dates:
                yield OutsideCopy(kind="pack", where=f"the one of {audience} as of {path.stem}")


def _unrecorded_sheets(
    audience_store: AudienceStore, review_keys: set[int], recorded: list[Handout]
) -> Iterator[OutsideCopy]:
    for labelling_round in rounds_of(audience_store):
        sheets = labelling_round.sheets.values()
        sampled = {int(item.review) for sheet in sheets for item in sheet}
        is_recorded = any(sampled <= set(handout.reviews) for handout in recorded)
        if review_keys & sampled and not is_recorded:
            where = f"round {labelling_round.number} of {audience_store.audience}"
            yield OutsideCopy(kind="sheets", where=where)
