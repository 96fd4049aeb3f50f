"""Taking an erased review out of a frame. It gets a new id, so that no later run is ranked with an earlier one."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from pipelines.audits.retrieval.subjects import Bench, bench_path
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
    """Remove these versions, by audience. The caller keeps runs off the frame.

    The new files are made aside, and the manifest among them comes last.
    """
    frame.check()
    staged, files = Frame(frame.root / _STAGING), dict(frame.manifest.files)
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
    """Move the staged files into place if they are complete, as they may be after a kill, and else discard them."""
    staged = Frame(frame.root / _STAGING)
    if staged.manifest_path.exists():
        for path in _files_in(staged.root / "audiences"):
            path.replace(frame.root / path.relative_to(staged.root))
        for audience_store in frame.store.audience_stores():
            for batch in audience_store.batches.glob("*"):
                if batch.relative_to(frame.root).as_posix() not in staged.manifest.files:
                    batch.unlink()
            for folder in (audience_store.derived, audience_store.steps, audience_store.work):
                shutil.rmtree(folder, ignore_errors=True)
        staged.manifest_path.replace(frame.manifest_path)
    shutil.rmtree(staged.root, ignore_errors=True)


def _stage_audience(frame: Frame, staged: AudienceStore, erased: pl.DataFrame) -> None:
    """The other reviews keep their frozen labels, and the real answers are counted again from those."""
    name = staged.audience
    audience_store, real = frame.store.for_audience(name), frame.real_answers(name)
    catalogue = read_catalogue(audience_store)
    reviews = pl.concat(read_table(audience_store.batches / batch) for batch in catalogue.batches)
    kept = reviews.select(~among("review", erased)).to_series()

    batch = write_immutable(staged.batches, as_parquet(reviews.filter(kept)), ".parquet")
    write_document(
        staged.catalogue, catalogue := catalogue.model_copy(update={"batches": (batch,)})
    )
    write_atomically(
        staged.frozen / LABELS, as_parquet(read_table(audience_store.frozen / LABELS).filter(kept))
    )

    windows = Windows(
        **real.holdout.model_dump(include=set(Windows.model_fields)) | {"train_start": None}
    )
    sides = split(Corpus(staged, catalogue), windows)
    platforms = dict(
        sides.training.facts["platform"].drop_nulls().value_counts().sort("platform").iter_rows()
    )
    codebook = frame.codebook(name).model_copy(update={"platforms": platforms})
    write_document(staged.frozen / CODEBOOK, codebook)
    recounted = count_real_answers(
        sides.heldout, codebook, frame.manifest.audiences[name].questions
    )
    write_document(
        staged.frozen / REAL_ANSWERS, recounted.model_copy(update={"warnings": real.warnings})
    )

    bench, keys = (
        read_document(bench_path(audience_store), Bench),
        set(erased["version"].cast(pl.String)),
    )
    if bench.judgements:
        grades = {
            concept: {key: grade for key, grade in judged.items() if key not in keys}
            for concept, judged in bench.judgements.grades.items()
        }
        judgements = bench.judgements.model_copy(update={"grades": grades})
        write_document(bench_path(staged), bench.model_copy(update={"judgements": judgements}))


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())
