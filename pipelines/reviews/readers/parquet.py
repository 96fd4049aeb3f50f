"""Reading Parquet. Its typed values become text, so that the rules for CSV apply to it too."""

import dataclasses
from collections.abc import Iterator

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipelines.config import limits
from pipelines.errors import InputError
from pipelines.reviews.readers.file_limits import FileLimits
from pipelines.reviews.readers.table import NOT_TEXT, Table, check_width, numbered_places
from pipelines.reviews.readers.unpacking import check_unpacked

_PREFIX_ENCODING = "DELTA_BYTE_ARRAY"
_SHARING_ENCODINGS = {"PLAIN_DICTIONARY", "RLE_DICTIONARY", _PREFIX_ENCODING}
"""The encodings that store a repeated string, or a repeated start of one, only once."""
_BATCH_BYTES = 2**30
_BATCH_ROWS = 2**17


def read_parquet(content: bytes, file_limits: FileLimits) -> Table:
    source = file_limits.source
    try:
        _check_limits(pa.py_buffer(content), file_limits)
        pa.default_memory_pool().release_unused()  # Polars cannot reuse the memory that Arrow took.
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
    columns = [flat for column in frame for flat in _flatten(column)]
    return Table(source, "Parquet", columns, numbered_places(frame.height))


def _check_limits(content: pa.Buffer, file_limits: FileLimits) -> None:
    """Check the size that the file would have with every repeated value written out."""
    source = file_limits.source
    metadata = pq.read_metadata(content)
    check_width(source, metadata.num_columns)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    chunks = [group.column(index) for group in groups for index in range(metadata.num_columns)]
    rows = max(metadata.num_rows, sum(group.num_rows for group in groups))
    cells = sum(chunk.num_values for chunk in chunks)

    def check_counts(size: int) -> None:
        limits_at_size = dataclasses.replace(file_limits, unpacked=size)
        limits_at_size.check_rows(rows)
        limits_at_size.check(cells, limits.CELLS)

    # Counts that are too high for a file of any size are refused before a value is read.
    check_counts(limits.MAX_FILE_BYTES)
    declared_size = sum(chunk.total_uncompressed_size for chunk in chunks)
    check_unpacked(source, declared_size, file_limits.packed)
    size = 0
    for index in range(metadata.num_columns):
        for part_size in _expanded_sizes(content, metadata, index):
            size += part_size
            check_unpacked(source, size, file_limits.packed)
    check_counts(size)


def _expanded_sizes(content: pa.Buffer, metadata: pq.FileMetaData, index: int) -> Iterator[int]:
    """The bytes that one column takes with every value written out, a part at a time."""
    column = metadata.schema.column(index)
    for group in range(metadata.num_row_groups):
        chunk = metadata.row_group(group).column(index)
        stored_size = chunk.total_uncompressed_size
        if column.physical_type != "BYTE_ARRAY" or _SHARING_ENCODINGS.isdisjoint(chunk.encodings):
            yield max(stored_size, chunk.num_values * (column.length or 0))
            continue
        if _PREFIX_ENCODING in chunk.encodings:
            # Such values can only be read expanded, and any one may be as long as the whole chunk.
            dictionary_columns = []
            batch_rows = max(1, _BATCH_BYTES // max(stored_size, 1))
        else:
            dictionary_columns = [index]
            batch_rows = _BATCH_ROWS
        file = pq.ParquetFile(
            content,
            metadata=metadata,
            read_dictionary=dictionary_columns,
            arrow_extensions_enabled=False,
        )
        for batch in file.iter_batches(batch_rows, [group], [column.path], use_threads=False):
            yield sum(map(_array_size, batch.columns))


def _array_size(values: pa.Array) -> int:
    """The bytes of an array, with a dictionary's entry counted each time that it is used."""
    if isinstance(values, pa.ExtensionArray):
        return _array_size(values.storage)
    if isinstance(values, pa.DictionaryArray):
        lengths = pc.binary_length(values.dictionary).take(values.indices)
        return int(pc.sum(lengths, min_count=0).as_py())
    if isinstance(values, pa.StructArray):
        return sum(map(_array_size, values.flatten()))
    return _array_size(values.values) if pa.types.is_nested(values.type) else int(values.nbytes)


def _flatten(column: pl.Series) -> list[pl.Series]:
    """A column as text. A struct gives a column with a dotted name for each of its fields."""
    if isinstance(column.dtype, pl.BaseExtension):
        column = column.ext.storage()
    is_list_of_structs = isinstance(column.dtype, pl.List) and column.dtype.inner == pl.Struct
    if column.name == "comments" and is_list_of_structs:
        column = column.list.first()  # Google Play lists the review itself here, before the reply.
    if isinstance(column.dtype, pl.Struct):
        return [
            flat.alias(f"{column.name}.{flat.name}")
            for field in column.struct.unnest()
            for flat in _flatten(field)
        ]
    return [_as_text(column)]


def _as_text(column: pl.Series) -> pl.Series:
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
