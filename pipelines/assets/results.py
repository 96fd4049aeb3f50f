"""Saving and loading what a step returns."""

import functools
from pathlib import Path
from typing import Any

from pipelines.reviews.corpus import Catalogue, open_corpus
from pipelines.reviews.heldout import HeldOutReviews
from pipelines.reviews.selection import Selection
from pipelines.reviews.training import TrainingReviews
from pipelines.reviews.windows import Holdout, Insufficient, Windows
from pipelines.store.files import Document, as_parquet, read_document, read_table, write_immutable
from pipelines.store.ledger import Entry
from pipelines.store.store import Shelf


class SavedTraining(Document):
    """Reviews are saved as row numbers in a catalogue, and their text is not copied."""

    catalogue: Catalogue
    rows: str
    windows: Windows


class SavedHeldOut(SavedTraining):
    windows: Holdout
    warnings: tuple[str, ...]


def save_result(shelf: Shelf, result: Document | Selection) -> str:
    if isinstance(result, Selection):
        rows = write_immutable(shelf.work, as_parquet(result.rows.to_frame("row")), ".parquet")
        catalogue = result.corpus.catalogue
        if isinstance(result, HeldOutReviews):
            result = SavedHeldOut(catalogue=catalogue, rows=rows, windows=result.windows, warnings=result.warnings)
        else:
            result = SavedTraining(catalogue=catalogue, rows=rows, windows=result.windows)
    return write_immutable(shelf.work, result.model_dump_json().encode(), ".json")


def load_result(shelf: Shelf, entry: Entry, kind: type[Any]) -> Any:
    path = shelf.work / entry.result
    if entry.status == "insufficient":
        return read_document(path, Insufficient)
    if not issubclass(kind, Selection):
        return read_document(path, kind)
    return _load_reviews(shelf, path, kind is HeldOutReviews)


@functools.lru_cache(maxsize=2)
def _load_reviews(shelf: Shelf, path: Path, held_out: bool) -> Selection:
    """The file is named by its content, so the steps in one process can share what is worked out from it."""
    saved = read_document(path, SavedHeldOut if held_out else SavedTraining)
    corpus, rows = open_corpus(shelf, saved.catalogue), read_table(shelf.work / saved.rows)["row"]
    if isinstance(saved, SavedHeldOut):
        return HeldOutReviews(corpus, rows, saved.windows, saved.warnings)
    return TrainingReviews(corpus, rows, saved.windows)
