"""Parquet, with its typed values spelt as a CSV would spell them, so that one set of rules reads both."""

import dataclasses
from collections.abc import Iterator

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipelines.config import limits
from pipelines.errors import InputError
from pipelines.reviews.readers.file_limits import Allowance
from pipelines.reviews.readers.table import NOT_TEXT, Table, check_width, numbered
from pipelines.reviews.readers.unpacking import check_unpacked

_DICTIONARIES = ("PLAIN_DICTIONARY", "RLE_DICTIONARY")
_PREFIXES = "DELTA_BYTE_ARRAY"
_BATCH_BYTES = 2**30
_BATCH_ROWS = 2**17


def read_parquet(content: bytes, allowance: Allowance) -> Table:
    source = allowance.source
    try:
        _inspect(pa.py_buffer(content), allowance)
        pa.default_memory_pool().release_unused()  # Polars cannot reuse what measuring took.
        frame = pl.read_parquet(content)
    except (
        pa.ArrowException,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        OSError,
    ) as error:
        raise InputError(
            f"{source} is a damaged or incomplete Parquet file; export it again."
        ) from error
    return Table(
        source,
        "Parquet",
        [flat for column in frame for flat in _flattened(column)],
        numbered(frame.height),
    )


def _inspect(content: pa.Buffer, allowance: Allowance) -> None:
    """Parquet stores a repeated value once, so the file is measured with every value written out."""
    metadata = pq.read_metadata(content)
    check_width(allowance.source, metadata.num_columns)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    chunks = [group.column(index) for group in groups for index in range(metadata.num_columns)]
    rows = max(metadata.num_rows, sum(group.num_rows for group in groups))
    cells = sum(chunk.num_values for chunk in chunks)

    def check(size: int) -> None:
        sized = dataclasses.replace(allowance, unpacked=size)
        sized.check_rows(rows)
        sized.check(cells, limits.CELLS)

    check(limits.MAX_FILE_BYTES)  # What is too much at any size is refused before a value is read.
    check_unpacked(
        allowance.source, sum(chunk.total_uncompressed_size for chunk in chunks), allowance.packed
    )
    size = 0
    for index in range(metadata.num_columns):
        for part in _sizes(content, metadata, index):
            size += part
            check_unpacked(allowance.source, size, allowance.packed)
    check(size)


def _sizes(content: pa.Buffer, metadata: pq.FileMetaData, index: int) -> Iterator[int]:
    """The bytes that one column takes with every value written out, a part at a time."""
    column = metadata.schema.column(index)
    for group in range(metadata.num_row_groups):
        chunk = metadata.row_group(group).column(index)
        stored, encodings = chunk.total_uncompressed_size, set(chunk.encodings)
        if column.physical_type != "BYTE_ARRAY" or not encodings & {_PREFIXES, *_DICTIONARIES}:
            yield max(stored, chunk.num_values * (column.length or 0))
            continue
        if (
            _PREFIXES in encodings
        ):  # These can only be read written out, and any one may be as long as the chunk.
            as_dictionary, batch_rows = [], max(1, _BATCH_BYTES // max(stored, 1))
        else:
            as_dictionary, batch_rows = [index], _BATCH_ROWS
        file = pq.ParquetFile(
            content,
            metadata=metadata,
            read_dictionary=as_dictionary,
            arrow_extensions_enabled=False,
        )
        for batch in file.iter_batches(batch_rows, [group], [column.path], use_threads=False):
            yield sum(map(_size, batch.columns))


def _size(values: pa.Array) -> int:
    """The bytes of an array, with a dictionary's entry counted each time that it is used."""
    if isinstance(values, pa.ExtensionArray):
        return _size(values.storage)
    if isinstance(values, pa.DictionaryArray):
        return int(
            pc.sum(pc.binary_length(values.dictionary).take(values.indices), min_count=0).as_py()
        )
    if isinstance(values, pa.StructArray):
        return sum(map(_size, values.flatten()))
    return _size(values.values) if pa.types.is_nested(values.type) else int(values.nbytes)


def _flattened(column: pl.Series) -> list[pl.Series]:
    column = column.ext.storage() if isinstance(column.dtype, pl.BaseExtension) else column
    if (
        column.name == "comments"
        and isinstance(column.dtype, pl.List)
        and column.dtype.inner == pl.Struct
    ):
        column = column.list.first()  # Google Play lists the review itself here, before the reply.
    if isinstance(column.dtype, pl.Struct):
        return [
            flat.alias(f"{column.name}.{flat.name}")
            for part in column.struct.unnest()
            for flat in _flattened(part)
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
