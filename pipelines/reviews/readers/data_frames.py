"""Reading reviews from a data frame, by the same rules as a Parquet file of the same rows."""

import dataclasses
import datetime as dt
import io
from pathlib import Path

import polars as pl

from pipelines.config.input import InputSettings, ReadOptions
from pipelines.config.limits import MAX_FILE_BYTES
from pipelines.errors import InputError
from pipelines.reviews.readers.export import Delivery
from pipelines.reviews.readers.file_limits import FileLimits
from pipelines.reviews.readers.normalise import normalise
from pipelines.reviews.readers.parquet import read_parquet
from pipelines.reviews.readers.read_files import refuse_unused_map

DATA_FRAME = "The data frame"
"""What stands in place of a file's name, in messages and in the register of ingests."""


def read_data_frame(
    reviews: pl.DataFrame, settings: InputSettings, flags: ReadOptions, now: dt.datetime
) -> Delivery:
    """Find the columns and check the rows, as `read_files` does for files."""
    if reviews.is_empty():
        raise InputError(f"{DATA_FRAME} has no rows; give it one row for each review.")
    # The limits for the largest file apply, since a frame has no size on disk.
    file_limits = FileLimits(DATA_FRAME, MAX_FILE_BYTES, MAX_FILE_BYTES)
    table = read_parquet(_as_parquet(reviews), file_limits)
    table = dataclasses.replace(table, container="data frame")
    refuse_unused_map(flags, set(table.header))
    without_file_patterns = settings.model_copy(update={"files": {}})
    options = without_file_patterns.for_file(Path(DATA_FRAME), flags)
    return Delivery([normalise(table, options, now)], [])


def _as_parquet(reviews: pl.DataFrame) -> bytes:
    content = io.BytesIO()
    # Parquet has no type for a 128-bit integer, or for a struct with no fields.
    writable = reviews.cast({pl.Int128: pl.String, pl.UInt128: pl.String}).drop(
        name for name, dtype in reviews.schema.items() if dtype == pl.Struct([])
    )
    try:
        writable.write_parquet(content, compression="lz4", statistics=False)
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{DATA_FRAME} has a column of a type that cannot be read; "
            "select only the columns that Hindcast needs."
        ) from error
    return content.getvalue()
