"""Taking erased reviews out of a frame.

The frame then has a new id, so that no later run on it is ranked with an earlier one.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from pipelines.audits.retrieval.subjects import FrozenRetrieval, frozen_retrieval_path
from pipelines.reviews.corpus import LABELS, Corpus, read_catalogue
from pipelines.reviews.ingestion.known_reviews import among
from pipelines.reviews.split import split
from pipelines.reviews.windows import Windows
from pipelines.scoring.frame import CODEBOOK, REAL_ANSWERS, Frame, checksum
from pipelines.scoring.real_answers import count_real_answers
from pipelines.store.files import (
    as_parquet,
    read_document,
    read_table,
    write_atomically,
    write_document,
    write_immutable,
)
from pipelines.store.store import AudienceStore

_STAGING = ".erasing"


def erase_from_frame(frame: Frame, versions: Mapping[str, pl.DataFrame]) -> None:
    """Remove these review versions, given by audience. The caller keeps runs off the frame.

    The new files are staged in a folder of their own. The manifest is staged last, and so shows
    that the others are complete.
    """
    frame.check()
    staged = Frame(frame.root / _STAGING)
    files = dict(frame.manifest.files)
    for name, erased in versions.items():
        _stage_audience(frame, staged.store.for_audience(name), erased)
        files = {
            path: sha
            for path, sha in files.items()
            if not path.startswith(f"audiences/{name}/reviews/")
        }
    files |= {
        path.relative_to(staged.root).as_posix(): checksum(path) for path in _files_in(staged.root)
    }
    changes = {"files": dict(sorted(files.items())), "erased": frame.manifest.erased + 1}
    write_document(staged.manifest_path, frame.manifest.model_copy(update=changes))
    finish_erasure(frame)


def is_half_erased(frame: Frame) -> bool:
    return (frame.root / _STAGING).exists()


def finish_erasure(frame: Frame) -> None:
    """Move the staged files into place, or discard them if a kill left them incomplete."""
    staged = Frame(frame.root / _STAGING)
    if staged.manifest_path.exists():
        for path in _files_in(staged.root / "audiences"):
            path.replace(frame.root / path.relative_to(staged.root))
        for audience_store in frame.store.audience_stores():
            for batch in audience_store.batches.glob("*"):
                if batch.relative_to(frame.root).as_posix() not in staged.manifest.files:
                    batch.unlink()
            for folder in (
                audience_store.derived,
                audience_store.steps,
                audience_store.work,
                audience_store.validations,
            ):
                shutil.rmtree(folder, ignore_errors=True)
        staged.manifest_path.replace(frame.manifest_path)
    shutil.rmtree(staged.root, ignore_errors=True)


def _stage_audience(frame: Frame, staged: AudienceStore, erased: pl.DataFrame) -> None:
    """Stage one audience's files without the erased reviews.

    The other reviews keep their frozen labels, and the real answers are counted again from those.
    """
    name = staged.audience
    audience_store = frame.store.for_audience(name)
    real = frame.real_answers(name)
    catalogue = read_catalogue(audience_store)
    reviews = pl.concat(read_table(audience_store.batches / batch) for batch in catalogue.batches)
    remains = reviews.select(~among("review", erased)).to_series()

    batch = write_immutable(staged.batches, as_parquet(reviews.filter(remains)), ".parquet")
    catalogue = catalogue.model_copy(update={"batches": (batch,)})
    write_document(staged.catalogue, catalogue)
    labels = read_table(audience_store.frozen / LABELS)
    write_atomically(staged.frozen / LABELS, as_parquet(labels.filter(remains)))

    dates = real.holdout.model_dump(include=set(Windows.model_fields)) | {"train_start": None}
    sides = split(Corpus(staged, catalogue), Windows(**dates))
    platform_counts = sides.training.facts["platform"].drop_nulls().value_counts().sort("platform")
    platforms = dict(platform_counts.iter_rows())
    codebook = frame.codebook(name).model_copy(update={"platforms": platforms})
    write_document(staged.frozen / CODEBOOK, codebook)
    question_settings = frame.manifest.audiences[name].questions
    recounted = count_real_answers(sides.heldout, codebook, question_settings)
    recounted = recounted.model_copy(update={"warnings": real.warnings})
    write_document(staged.frozen / REAL_ANSWERS, recounted)
    _stage_judgements(audience_store, staged, erased)


def _stage_judgements(current: AudienceStore, staged: AudienceStore, erased: pl.DataFrame) -> None:
    """Stage the frame's retrieval judgements without those of the erased reviews."""
    frozen = read_document(frozen_retrieval_path(current), FrozenRetrieval)
    if not frozen.judgements:
        return
    erased_keys = set(erased["version"].cast(pl.String))
    grades = {}
    for concept, judged in frozen.judgements.grades.items():
        grades[concept] = {key: grade for key, grade in judged.items() if key not in erased_keys}
    judgements = frozen.judgements.model_copy(update={"grades": grades})
    write_document(
        frozen_retrieval_path(staged), frozen.model_copy(update={"judgements": judgements})
    )


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())
