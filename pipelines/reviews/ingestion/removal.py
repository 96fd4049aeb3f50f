"""The steps that undoing and erasing share: rewriting batches, and deleting unlisted files."""

import contextlib
import shutil
from collections.abc import Iterator

import polars as pl

from pipelines.reviews.ingestion.register import Ingest, Register, read_register, write_register
from pipelines.store.files import as_parquet, write_immutable
from pipelines.store.store import AudienceStore


@contextlib.contextmanager
def exclusive_access(audience_store: AudienceStore) -> Iterator[None]:
    """Lock out every evaluation and ingest of the audience."""
    with (
        audience_store.store.lock(f"evaluate-{audience_store.audience}"),
        audience_store.store.lock(f"reviews-{audience_store.audience}"),
    ):
        yield


def with_batch(audience_store: AudienceStore, ingest: Ingest, versions: pl.DataFrame) -> Ingest:
    """Write `versions` as a batch, and return a copy of the ingest that refers to it."""
    batch = None
    if versions.height:
        batch = write_immutable(audience_store.batches, as_parquet(versions), ".parquet")
    return ingest.model_copy(update={"batch": batch})


def replace_register(audience_store: AudienceStore, register: Register) -> None:
    """Make a register current, and delete the files that it no longer lists.

    Everything that was derived from those files is deleted too. Stored runs are kept.
    """
    unlisted_rejects = read_register(audience_store).rejects - register.rejects
    # Intermediate results refer to reviews by their position in the batches, which will change.
    # The checks' results describe reviews that are going, and can quote their times.
    for affected in audience_store.with_borrowers():
        for folder in (affected.steps, affected.work, affected.validations):
            if folder.exists():
                shutil.rmtree(folder)
    write_register(audience_store, register)
    listed = register.files
    for folder in (audience_store.batches, audience_store.repeated, audience_store.undone):
        for path in list(folder.glob("*")):
            if path.name not in listed:
                path.unlink()
    # A cache of several batches may hold a removed review, so only those of one kept batch stay.
    for folder in audience_store.derived.glob("*"):
        if f"{folder.name}.parquet" not in register.batches:
            shutil.rmtree(folder)
    for name in unlisted_rejects:
        (audience_store.rejects / name).unlink(missing_ok=True)
