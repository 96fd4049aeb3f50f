"""Measuring an XLSX workbook before it is opened.

Calamine holds each sheet as one rectangle, with a copy of a shared string in every cell that uses
it. So a tiny file with one far-away cell, or one long string used often, could exhaust the memory.
"""

import dataclasses
import io
import itertools
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from pipelines.config import limits
from pipelines.errors import InputError
from pipelines.reviews.readers.file_limits import FileLimits
from pipelines.reviews.readers.unpacking import check_unpacked, read_chunks

_ROW = re.compile(rb"<(?:\w+:)?row\b")
_ROW_NUMBER = re.compile(rb'<(?:\w+:)?row\b[^<>]*?\sr=["\'](\d+)')
_CELL = re.compile(rb"<(?:\w+:)?c[\s/>]")
_FILLED_CELL = re.compile(
    rb'<(?:\w+:)?c(?=[\s>])(?=[^<>]*?\sr=["\']([A-Za-z]+)(\d+)|)[^<>]*+(?<!/)>'
)
_SHARED_CELL = re.compile(rb't=["\']s["\'][^<>]*+>\s*<(?:\w+:)?v\b[^<>]*+>\s*(\d+)')
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si\b")


@dataclass(frozen=True)
class _Extent:
    rows: int
    columns: int
    shared_bytes: int
    """The size of the sheet's shared strings, counted once for each cell that uses one."""


def check_xlsx(content: bytes, file_limits: FileLimits) -> None:
    """Refuse a workbook whose sheets together are past a limit."""
    source = file_limits.source
    archive = zipfile.ZipFile(io.BytesIO(content))
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(
            f"{source} is a ZIP archive but no XLSX workbook; unzip it, or save it as XLSX or CSV."
        )
    size = sum(member.file_size for member in archive.infolist())
    check_unpacked(source, size, file_limits.packed)
    file_limits = dataclasses.replace(file_limits, unpacked=size)
    string_sizes = _shared_string_sizes(archive, file_limits)
    rows = cells = shared_bytes = 0
    for member in archive.infolist():
        extent = _measure_sheet(_chunks_of_whole_rows(archive, member, file_limits), string_sizes)
        _refuse_huge_sheet(extent, source)
        rows += extent.rows
        cells += extent.rows * extent.columns
        shared_bytes += extent.shared_bytes
        file_limits.check_rows(rows)
        file_limits.check(cells, limits.CELLS)
        check_unpacked(source, shared_bytes, file_limits.packed)


def _refuse_huge_sheet(extent: _Extent, source: str) -> None:
    if extent.rows * extent.columns <= limits.MAX_SHEET_CELLS:
        return
    # Slow to import, and needed only for this message.
    from xlsxwriter.utility import xl_col_to_name

    raise InputError(
        f"{source} has a sheet that reaches column {xl_col_to_name(extent.columns - 1)} and row "
        f"{extent.rows:,}, past the limit of {limits.MAX_SHEET_CELLS:,} cells; delete what lies "
        "outside the table, or save it as CSV."
    )


def _shared_string_sizes(archive: zipfile.ZipFile, file_limits: FileLimits) -> list[int]:
    """The bytes of each shared string with its markup, in order."""
    lengths: list[int] = []
    for member in archive.infolist():
        if member.filename.lower().endswith("sharedstrings.xml"):
            xml = archive.read(member)
            file_limits.check(xml.count(b"si>") // 2 + xml.count(b"si/>"), limits.VALUES)
            starts = [found.start() for found in _SHARED_STRING.finditer(xml)]
            lengths += [end - start for start, end in itertools.pairwise([*starts, len(xml)])]
    return lengths


def _chunks_of_whole_rows(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, file_limits: FileLimits
) -> Iterator[bytes]:
    """A member's XML in chunks that end where a row does, so that no cell is cut in two."""
    pending = bytearray()
    for chunk in read_chunks(archive.open(member), file_limits.source, file_limits.packed):
        rows, row_end, tail = chunk.rpartition(b"row>")
        if row_end:
            yield bytes(pending) + rows + row_end
            pending.clear()
        pending += tail
    yield bytes(pending)


def _measure_sheet(chunks: Iterator[bytes], string_sizes: list[int]) -> _Extent:
    """Find how far a sheet's filled cells reach, and how much shared text they use."""
    rows = columns = shared_bytes = rows_seen = 0
    for xml in chunks:
        letters, numbers = set(), set()
        for cell in _FILLED_CELL.finditer(xml):
            letters.add(cell[1])
            numbers.add(cell[2])
        rows = max([rows, *map(int, filter(None, numbers))])
        columns = max([columns, *map(_column_number, filter(None, letters))])
        if None in letters:
            # A cell without a reference such as B2 follows the one before it, so count instead.
            row_elements = _ROW.split(xml)[1:]
            rows_seen += len(row_elements)
            rows = max([rows, rows_seen, *map(int, _ROW_NUMBER.findall(xml))])
            columns = max([columns, *(len(_CELL.findall(row)) for row in row_elements)])
        for index, uses in Counter(map(int, _SHARED_CELL.findall(xml))).items():
            if index < len(string_sizes):
                shared_bytes += string_sizes[index] * uses
    return _Extent(rows, columns, shared_bytes)


def _column_number(letters: bytes) -> int:
    """The number of a column from its letters: A is 1, and AA is 27."""
    number = 0
    for letter in letters.upper()[:7]:
        number = 26 * number + letter - ord("A") + 1
    return number
