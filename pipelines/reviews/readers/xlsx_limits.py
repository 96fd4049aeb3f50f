"""Measuring an XLSX workbook before it is opened.

The library holds each sheet as one rectangle, with a copy of a shared string in every cell that uses it.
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
from pipelines.reviews.readers.file_limits import Allowance
from pipelines.reviews.readers.unpacking import check_unpacked, pieces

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
    """The size of its shared strings, counted for each cell that uses one."""


def check_xlsx(content: bytes, allowance: Allowance) -> None:
    """Refuse a workbook whose sheets together are past a limit."""
    source, archive = allowance.source, zipfile.ZipFile(io.BytesIO(content))
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(
            f"{source} is a ZIP archive but no XLSX workbook; unzip it, or save it as XLSX or CSV."
        )
    size = sum(member.file_size for member in archive.infolist())
    check_unpacked(source, size, allowance.packed)
    allowance = dataclasses.replace(allowance, unpacked=size)
    lengths, rows, cells, shared_bytes = _shared_lengths(archive, allowance), 0, 0, 0
    for member in archive.infolist():
        extent = _extent(_whole_rows(archive, member, allowance), lengths)
        rows += extent.rows
        cells += extent.rows * extent.columns
        shared_bytes += extent.shared_bytes
        if extent.rows * extent.columns > limits.MAX_SHEET_CELLS:
            from xlsxwriter.utility import (
                xl_col_to_name,  # Slow to import, and needed only for this message.
            )

            raise InputError(
                f"{source} has a sheet that reaches column {xl_col_to_name(extent.columns - 1)} and row "
                f"{extent.rows:,}, past the limit of {limits.MAX_SHEET_CELLS:,} cells; delete what lies "
                "outside the table, or save it as CSV."
            )
        allowance.check_rows(rows)
        allowance.check(cells, limits.CELLS)
        check_unpacked(source, shared_bytes, allowance.packed)


def _shared_lengths(archive: zipfile.ZipFile, allowance: Allowance) -> list[int]:
    """The bytes of each shared string with its markup, in order."""
    lengths: list[int] = []
    for member in archive.infolist():
        if member.filename.lower().endswith("sharedstrings.xml"):
            xml = archive.read(member)
            allowance.check(xml.count(b"si>") // 2 + xml.count(b"si/>"), limits.VALUES)
            starts = [found.start() for found in _SHARED_STRING.finditer(xml)]
            lengths += [end - start for start, end in itertools.pairwise([*starts, len(xml)])]
    return lengths


def _whole_rows(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, allowance: Allowance
) -> Iterator[bytes]:
    """A member's XML in pieces that end where a row does, so that no cell is cut in two."""
    rest = bytearray()
    for piece in pieces(archive.open(member), allowance.source, allowance.packed):
        rows, end, tail = piece.rpartition(b"row>")
        if end:
            yield bytes(rest) + rows + end
            rest.clear()
        rest += tail
    yield bytes(rest)


def _extent(parts: Iterator[bytes], lengths: list[int]) -> _Extent:
    """How far a sheet's filled cells reach. A cell that gives no place follows the one before it."""
    rows, columns, shared_bytes, rows_seen = 0, 0, 0, 0
    for xml in parts:
        letters, numbers = set(), set()
        for cell in _FILLED_CELL.finditer(xml):
            letters.add(cell[1])
            numbers.add(cell[2])
        rows = max([rows, *map(int, filter(None, numbers))])
        columns = max([columns, *map(_column_number, filter(None, letters))])
        if None in letters:
            written = _ROW.split(xml)[1:]
            rows_seen += len(written)
            rows = max([rows, rows_seen, *map(int, _ROW_NUMBER.findall(xml))])
            columns = max([columns, *(len(_CELL.findall(row)) for row in written)])
        used = Counter(map(int, _SHARED_CELL.findall(xml)))
        shared_bytes += sum(
            lengths[index] * count for index, count in used.items() if index < len(lengths)
        )
    return _Extent(rows, columns, shared_bytes)


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum(
        26**place * (letter - 64) for place, letter in enumerate(reversed(letters.upper()[:7]))
    )
