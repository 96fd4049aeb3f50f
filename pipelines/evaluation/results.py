"""Saving and loading the working file that holds a step's result."""

import functools
from pathlib import Path
from typing import Any

from pipelines.config.scope import Scope
from pipelines.errors import InputError
from pipelines.evaluation.step_records import WHOLE_PARTITION, StepRecord
from pipelines.reviews.corpus import Catalogue, open_corpus
from pipelines.reviews.heldout import HeldOutReviews
from pipelines.reviews.random_split import shuffle_dates
from pipelines.reviews.selection import Selection
from pipelines.reviews.training import TrainingReviews
from pipelines.reviews.windows import Holdout, Insufficient, Windows
from pipelines.store.files import (
    Document,
    as_parquet,
    read_document,
    read_table,
    verified,
    write_immutable,
)
from pipelines.store.store import AudienceStore
from pipelines.threads import DATES_AT_ONCE

StepValue = Document | Selection
"""What a step returns: a document, or some of the audience's reviews."""


class SavedTraining(Document):
    """Training reviews as they are saved: row numbers in a catalogue, with no copy of any text."""

    catalogue: Catalogue
    scope: Scope | None = None
    shuffled_for: Windows | None = None
    rows: str
    """The name of the Parquet file that holds the row numbers."""
    windows: Windows


class SavedHeldOut(SavedTraining):
    windows: Holdout
    warnings: tuple[str, ...]


def save_result(audience_store: AudienceStore, value: StepValue) -> str:
    """Write a result under its own digest, and return the file's name."""
    document = _saved_form(audience_store, value) if isinstance(value, Selection) else value
    content = document.model_dump_json().encode()
    return write_immutable(audience_store.work, content, ".json", disposable=True)


def load_result(audience_store: AudienceStore, record: StepRecord, kind: type[Any]) -> Any:
    """Read the result that a record names: a value of this kind, or `Insufficient`."""
    path = _working_file(audience_store, record.result)
    if record.status == "insufficient":
        return read_document(path, Insufficient)
    if issubclass(kind, Selection):
        return _load_reviews(audience_store, path, held_out=kind is HeldOutReviews)
    return read_document(path, kind)


def _saved_form(audience_store: AudienceStore, reviews: Selection) -> SavedTraining:
    row_numbers = as_parquet(reviews.rows.to_frame("row"))
    fields = reviews.origin._asdict()
    fields["rows"] = write_immutable(audience_store.work, row_numbers, ".parquet", disposable=True)
    if isinstance(reviews, HeldOutReviews):
        return SavedHeldOut(**fields, windows=reviews.windows, warnings=reviews.warnings)
    return SavedTraining(**fields, windows=reviews.windows)


def _working_file(audience_store: AudienceStore, name: str) -> Path:
    path = audience_store.work / name
    try:
        return verified(path)
    except InputError:
        raise InputError(
            f"The working file {path} is missing or damaged; {WHOLE_PARTITION}"
        ) from None


# A file is named by its content, so a date's steps can share the two selections and their caches.
@functools.lru_cache(maxsize=2 * DATES_AT_ONCE)
def _load_reviews(audience_store: AudienceStore, path: Path, *, held_out: bool) -> Selection:
    saved = read_document(path, SavedHeldOut if held_out else SavedTraining)
    corpus = open_corpus(audience_store, saved.catalogue, saved.scope)
    if saved.shuffled_for:
        corpus = shuffle_dates(corpus, saved.shuffled_for)
    rows = read_table(_working_file(audience_store, saved.rows))["row"]
    if isinstance(saved, SavedHeldOut):
        return HeldOutReviews(corpus, rows, saved.windows, saved.warnings)
    return TrainingReviews(corpus, rows, saved.windows)
