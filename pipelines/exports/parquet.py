"""Parquet, with its typed values spelt as a CSV would spell them, so that one set of rules reads both."""

import io

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.config import limits
from pipelines.errors import InputError
from pipelines.exports.table import NOT_TEXT, Table, check_width, numbered
from pipelines.exports.unpacking import check_unpacked


def read_parquet(content: bytes, source: str) -> Table:
    try:
        _inspect(pq.read_metadata(io.BytesIO(content)), source, len(content))
        frame = pl.read_parquet(content)
    except (pa.ArrowException, pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{source} is a damaged or incomplete Parquet file; export it again.") from error
    return Table(source, "Parquet", [flat for column in frame for flat in _flattened(column)], numbered(frame.height))


def _inspect(metadata: pq.FileMetaData, source: str, packed: int) -> None:
    if metadata.num_rows > limits.MAX_ROWS:
        raise InputError(f"{source} has more rows than the limit of {limits.MAX_ROWS:,}; split it.")
    check_width(source, metadata.num_columns)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    check_unpacked(source, sum(group.total_byte_size for group in groups), packed)


def _flattened(column: pl.Series) -> list[pl.Series]:
    column = column.ext.storage() if isinstance(column.dtype, pl.BaseExtension) else column
    if column.name == "comments" and isinstance(column.dtype, pl.List) and column.dtype.inner == pl.Struct:
        column = column.list.first()  # Google Play lists the review itself here, before the reply.
    if isinstance(column.dtype, pl.Struct):
        return [
            flat.alias(f"{column.name}.{flat.name}") for part in column.struct.unnest() for flat in _flattened(part)
        ]
    return [_spelt(column)]


def _spelt(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        column = column.dt.convert_time_zone("UTC")
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    try:
        if not column.dtype.is_nested():
            return column.cast(pl.String)
    except pl.exceptions.PolarsError:
        if column.dtype == pl.Binary and column.bin.size().drop_nulls().eq(16).all():  # A UUID.
            return column.bin.encode("hex")
    return column.is_null().replace_strict({True: None, False: NOT_TEXT}, return_dtype=pl.String)
