"""Reading and writing stored files. A reader sees a write whole or not at all."""

import hashlib
import io
import os
import uuid
from pathlib import Path
from typing import TypeVar

import polars as pl
from pydantic import BaseModel, ConfigDict, ValidationError

from pipelines.errors import DamageError


class Document(BaseModel):
    """An immutable value that is stored as JSON."""

    model_config = ConfigDict(
        frozen=True,
        allow_inf_nan=False,
        # The published JSON schemas then say that a field with a default is always there.
        json_schema_serialization_defaults_required=True,
    )


D = TypeVar("D", bound=BaseModel)


def digest(*parts: str | bytes) -> str:
    """A 20-character hash. Each part is hashed first, so ("ab", "c") differs from ("a", "bc")."""
    hashed = hashlib.sha256()
    for part in parts:
        content = part.encode() if isinstance(part, str) else part
        hashed.update(hashlib.sha256(content).digest())
    return hashed.hexdigest()[:20]


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file that is whole once this returns, even after a power cut."""
    _replace(path, content, wait_for_disk=True)


def write_disposable(path: Path, content: bytes) -> None:
    """Write a file that is made again if a power cut damages it, so need not wait for the disk."""
    _replace(path, content, wait_for_disk=False)


def _replace(path: Path, content: bytes, *, wait_for_disk: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            if wait_for_disk:
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        # The error for a full disk names no file.
        error.filename = error.filename or str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_immutable(folder: Path, content: bytes, suffix: str, *, disposable: bool = False) -> str:
    """Store content under its own digest, and return the file's name."""
    path = folder / f"{digest(content)}{suffix}"
    if not path.exists() or path.read_bytes() != content:
        _replace(path, content, wait_for_disk=not disposable)
    return path.name


def verified(path: Path) -> Path:
    """Check that a file from `write_immutable` still has the digest in its name, and return it."""
    try:
        with path.open("rb") as file:
            content_hash = hashlib.file_digest(file, "sha256").digest()
    except FileNotFoundError as error:
        raise damaged(path) from error
    # This equals `digest(content)`, without holding the whole file in memory.
    if hashlib.sha256(content_hash).hexdigest()[:20] != path.stem:
        raise damaged(path)
    return path


def as_parquet(table: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    table.write_parquet(buffer, row_group_size=50_000)
    return buffer.getvalue()


def read_table(path: Path, columns: list[str] | None = None) -> pl.DataFrame:
    try:
        return pl.read_parquet(path, columns=columns, glob=False)
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise damaged(path) from error


def count_rows(path: Path) -> int:
    """How many rows a Parquet file has, without reading them."""
    try:
        return int(pl.scan_parquet(path, glob=False).select(pl.len()).collect().item())
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise damaged(path) from error


def write_document(path: Path, document: BaseModel) -> None:
    write_atomically(path, document.model_dump_json().encode())


def read_document(path: Path, kind: type[D]) -> D:
    try:
        return kind.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError) as error:
        raise damaged(path) from error


def damaged(path: Path) -> DamageError:
    return DamageError(f"The stored file {path} is missing or damaged; restore it from a backup.")
