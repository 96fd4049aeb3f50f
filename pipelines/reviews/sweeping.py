"""Making a register with fewer reviews current, so that no copy of the others is left."""

import shutil

import polars as pl

from pipelines.reviews.register import Ingest, Register, read_register, write_register
from pipelines.store.files import as_parquet, write_immutable
from pipelines.store.store import Shelf


def holding(shelf: Shelf, ingest: Ingest, versions: pl.DataFrame) -> Ingest:
    """The ingest with these versions as its batch."""
    batch = write_immutable(shelf.batches, as_parquet(versions), ".parquet") if versions.height else None
    return ingest.model_copy(update={"batch": batch})


def replace_register(shelf: Shelf, register: Register) -> None:
    """Also delete the files that it no longer lists, and all that was worked out from them. Runs stay."""
    rejects = {each.rejects for each in read_register(shelf).ingests} - {each.rejects for each in register.ingests}
    # These refer to reviews by their place in the batches.
    for folder in (folder for each in shelf.with_borrowers() for folder in (each.steps, each.work)):
        if folder.exists():
            shutil.rmtree(folder)
    write_register(shelf, register)
    current = register.files
    for path in (*shelf.batches.glob("*"), *shelf.repeated.glob("*")):
        if path.name not in current:
            path.unlink()
    for folder in shelf.derived.glob("*"):
        if f"{folder.name}.parquet" not in current:
            shutil.rmtree(folder)
    for name in filter(None, rejects):
        (shelf.rejects / name).unlink(missing_ok=True)
