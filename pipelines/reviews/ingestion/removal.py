"""Making a register with fewer reviews current, and deleting the files that it no longer lists."""

import contextlib
import shutil
from collections.abc import Iterator

import polars as pl

from pipelines.reviews.ingestion.register import Ingest, Register, read_register, write_register
from pipelines.store.files import as_parquet, write_immutable
from pipelines.store.store import AudienceStore


@contextlib.contextmanager
def exclusive_access(audience_store: AudienceStore) -> Iterator[None]:
    """Keep out whatever reads or adds the audience's reviews."""
    with (
        audience_store.store.lock(f"evaluate-{audience_store.audience}"),
        audience_store.store.lock(f"reviews-{audience_store.audience}"),
    ):
        yield


def holding(audience_store: AudienceStore, ingest: Ingest, versions: pl.DataFrame) -> Ingest:
    """The ingest with these versions as its batch."""
    batch = (
        write_immutable(audience_store.batches, as_parquet(versions), ".parquet")
        if versions.height
        else None
    )
    return ingest.model_copy(update={"batch": batch})


def replace_register(audience_store: AudienceStore, register: Register) -> None:
    """Also delete the files that it no longer lists, and all that was worked out from them. Runs stay."""
    unlisted_rejects = read_register(audience_store).rejects - register.rejects
    # These refer to reviews by their place in the batches.
    for folder in (
        folder for each in audience_store.with_borrowers() for folder in (each.steps, each.work)
    ):
        if folder.exists():
            shutil.rmtree(folder)
    write_register(audience_store, register)
    current = register.files
    for path in (
        *audience_store.batches.glob("*"),
        *audience_store.repeated.glob("*"),
        *audience_store.undone.glob("*"),
    ):
        if path.name not in current:
            path.unlink()
    for folder in audience_store.derived.glob("*"):
        if f"{folder.name}.parquet" not in register.batches:
            shutil.rmtree(folder)
    for name in unlisted_rejects:
        (audience_store.rejects / name).unlink(missing_ok=True)
