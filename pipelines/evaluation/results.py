"""Saving and loading what a step returns."""

import functools
from pathlib import Path
from typing import Any

from pipelines.config.scope import Scope
from pipelines.errors import InputError
from pipelines.evaluation.step_records import StepRecord
from pipelines.reviews.corpus import Catalogue, open_corpus
from pipelines.reviews.heldout import HeldOutReviews
from pipelines.reviews.random_split import shuffled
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


class SavedTraining(Document):
    """Reviews are saved as row numbers in a catalogue, and their text is not copied."""

    catalogue: Catalogue
    scope: Scope | None = None
    shuffled_for: Windows | None = None
    rows: str
    windows: Windows


class SavedHeldOut(SavedTraining):
    windows: Holdout
    warnings: tuple[str, ...]


def save_result(audience_store: AudienceStore, result: Document | Selection) -> str:
    if isinstance(result, Selection):
        rows = write_immutable(
            audience_store.work, as_parquet(result.rows.to_frame("row")), ".parquet"
        )
        source: dict[str, object] = result.origin._asdict() | {"rows": rows}
        if isinstance(result, HeldOutReviews):
            result = SavedHeldOut.model_validate(
                source | {"windows": result.windows, "warnings": result.warnings}
            )
        else:
            result = SavedTraining.model_validate(source | {"windows": result.windows})
    return write_immutable(audience_store.work, result.model_dump_json().encode(), ".json")


def load_result(audience_store: AudienceStore, entry: StepRecord, kind: type[Any]) -> Any:
    path = _intact(audience_store, entry.result)
    if entry.status == "insufficient":
        return read_document(path, Insufficient)
    if not issubclass(kind, Selection):
        return read_document(path, kind)
    return _load_reviews(audience_store, path, kind is HeldOutReviews)


def _intact(audience_store: AudienceStore, name: str) -> Path:
    try:
        return verified(audience_store.work / name)
    except InputError:
        raise InputError(
            f"The working file {audience_store.work / name} is missing or damaged; materialise all the partition's assets again."
        ) from None


@functools.lru_cache(maxsize=2)
def _load_reviews(audience_store: AudienceStore, path: Path, held_out: bool) -> Selection:
    """The file is named by its content, so the steps in one process can share what is worked out from it."""
    saved = read_document(path, SavedHeldOut if held_out else SavedTraining)
    corpus, rows = (
        open_corpus(audience_store, saved.catalogue, saved.scope),
        read_table(_intact(audience_store, saved.rows))["row"],
    )
    if saved.shuffled_for:
        corpus = shuffled(corpus, saved.shuffled_for)
    if isinstance(saved, SavedHeldOut):
        return HeldOutReviews(corpus, rows, saved.windows, saved.warnings)
    return TrainingReviews(corpus, rows, saved.windows)
