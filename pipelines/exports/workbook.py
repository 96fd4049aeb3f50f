"""Excel workbooks, a table for each sheet."""

import datetime as dt
import io
import itertools
import re
import zipfile
import zlib

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from pipelines.config import limits
from pipelines.errors import InputError
from pipelines.exports.table import Likeness, Table, UnrecognisedError, check_width, find_header, numbered
from pipelines.exports.unpacking import check_unpacked, pieces

_HEADER_WITHIN = 50
_CHUNK = 50_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br=["\']([A-Z]+)(\d+)["\'][^>/]*>')


def read_workbook(content: bytes, source: str, likeness: Likeness) -> list[Table]:
    try:
        if content.startswith(b"PK"):
            _inspect(content, source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        sheets = [sheet for sheet in map(book.get_sheet_by_name, names) if sheet.height]
        if not sheets:
            raise UnrecognisedError(f"{source} is an empty workbook; export the reviews again, or remove it.")
        return [_table(sheet, f"{source} [{sheet.name}]" if sheets[1:] else source, likeness) for sheet in sheets]
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        OverflowError,
        ValueError,
        OSError,
    ) as error:
        raise InputError(
            f"{source} is a damaged, incomplete or password-protected workbook; save it again as XLSX or CSV."
        ) from error


def _inspect(content: bytes, source: str) -> None:
    """The library holds a whole sheet as one rectangle, so its size must be known before it is opened."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(f"{source} is a ZIP archive but no XLSX workbook; unzip it, or save it as XLSX or CSV.")
    check_unpacked(source, sum(member.file_size for member in archive.infolist()), len(content))
    for member in archive.infolist():
        rows, letters, carried = 0, {b"A"}, b""
        for piece in pieces(archive.open(member), source, len(content)):
            cells = _FILLED_CELL.findall(carried + piece)
            letters.update(column for column, _ in cells)
            rows, carried = max([rows, *(int(row) for _, row in cells)]), piece[-200:]
        last = max(letters, key=lambda column: (len(column), column))
        if (
            rows * sum(26**place * (letter - 64) for place, letter in enumerate(reversed(last)))
            > limits.MAX_SHEET_CELLS
        ):
            raise InputError(
                f"{source} has a sheet that reaches column {last.decode()} and row {rows:,}, past the limit of "
                f"{limits.MAX_SHEET_CELLS:,} cells; delete what lies outside the table, or save it as CSV."
            )


def _table(sheet: CalamineSheet, source: str, likeness: Likeness) -> Table:
    rows = ([_spelt(cell) for cell in row] for row in sheet.iter_rows())
    skipped, top = 0, []
    for row in rows:
        if any(row):
            top = [row, *itertools.islice(rows, _HEADER_WITHIN)]
            break
        skipped += 1
    above, _ = find_header(top or [[]], likeness)
    header = top[above] if top else []
    named = {str(position): name.strip() for position, name in enumerate(header) if name.strip()}
    check_width(source, len(named))
    schema = {str(position): pl.String for position in range(len(header))}
    body, chunks = itertools.chain(top[above + 1 :], rows), [pl.DataFrame(schema=schema)]
    while chunk := list(itertools.islice(body, _CHUNK)):
        chunks.append(pl.DataFrame(chunk, schema, orient="row"))
    frame = pl.concat(chunks)
    columns = [frame[position].alias(name) for position, name in named.items()]
    places = numbered(frame.height, skipped + above + 2).with_columns(line="row")
    return Table(source, "Excel", columns, places, ",".join(itertools.chain(*top[:above])))


def _spelt(cell: object) -> str:
    """A typed cell as a CSV would spell it, so that one set of rules reads both."""
    if isinstance(cell, str):
        return cell.replace("_x000D_", "")
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:  # Excel keeps 15 digits.
        return str(int(cell))
    if isinstance(cell, float) and abs(cell) >= 1e15:
        return f"{cell:.14E}"
    if isinstance(cell, dt.datetime):  # A fraction of a day is not exact, so 15:02:35 can come as 15:02:34.999.
        return (cell + dt.timedelta(milliseconds=1)).isoformat(timespec="seconds")
    return str(cell)
