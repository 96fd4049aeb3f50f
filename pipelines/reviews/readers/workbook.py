"""Excel workbooks, a table for each sheet."""

import datetime as dt
import io
import itertools
import zipfile
import zlib

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from pipelines.errors import InputError
from pipelines.reviews.readers.file_limits import Allowance
from pipelines.reviews.readers.table import (
    PLACE,
    Likeness,
    Table,
    UnrecognisedError,
    check_width,
    find_header,
    rows_per_chunk,
)
from pipelines.reviews.readers.xlsx_limits import check_xlsx

_HEADER_WITHIN = 50


def read_workbook(content: bytes, allowance: Allowance, likeness: Likeness) -> list[Table]:
    source = allowance.source
    try:
        if content.startswith(b"PK"):
            check_xlsx(content, allowance)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [
            sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet
        ]
        sheets = [sheet for sheet in map(book.get_sheet_by_name, names) if sheet.height]
        if not sheets:
            raise UnrecognisedError(
                f"{source} is an empty workbook; export the reviews again, or remove it."
            )
        return [
            _table(sheet, f"{source} [{sheet.name}]" if sheets[1:] else source, likeness)
            for sheet in sheets
        ]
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


def _table(sheet: CalamineSheet, source: str, likeness: Likeness) -> Table:
    rows = (
        (number, row) for number, row in enumerate(sheet.iter_rows(), 1) if row.count("") < len(row)
    )
    first_rows = list(itertools.islice(rows, _HEADER_WITHIN + 1))
    top = [[_spelt(cell) for cell in row] for _, row in first_rows]
    above, _ = find_header(top or [[]], likeness)
    header = top[above] if top else []
    named = {position: name.strip() for position, name in enumerate(header) if name.strip()}
    check_width(source, len(named), with_blanks=len(header))
    schema = {str(position): pl.String for position in named}
    body, chunks, numbers = (
        itertools.chain(first_rows[above + 1 :], rows),
        [pl.DataFrame(schema=schema)],
        [],
    )
    while chunk := list(itertools.islice(body, rows_per_chunk(len(header)))):
        numbers += [number for number, _ in chunk]
        cells = {str(position): [_spelt(row[position]) for _, row in chunk] for position in named}
        chunks.append(pl.DataFrame(cells, schema))
    frame = pl.concat(chunks)
    columns = [frame[str(position)].alias(name) for position, name in named.items()]
    places = pl.DataFrame({"row": numbers, "line": numbers, "fault": [None] * len(numbers)}, PLACE)
    return Table(source, "Excel", columns, places, ",".join(itertools.chain(*top[:above])))


def _spelt(cell: object) -> str:
    """A typed cell as a CSV would spell it, so that one set of rules reads both."""
    if isinstance(cell, str):
        return cell.replace("_x000D_", "")
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:  # Excel keeps 15 digits.
        return str(int(cell))
    if isinstance(cell, float) and abs(cell) >= 1e15:
        return f"{cell:.14E}"
    if isinstance(
        cell, dt.datetime
    ):  # A fraction of a day is not exact, so 15:02:35 can come as 15:02:34.999.
        return (cell + dt.timedelta(milliseconds=1)).isoformat(timespec="seconds")
    return str(cell)
