"""Reading an Excel workbook as one table for each sheet."""

import datetime as dt
import io
import itertools
import zipfile
import zlib

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from pipelines.errors import InputError
from pipelines.reviews.readers.file_limits import FileLimits
from pipelines.reviews.readers.table import (
    PLACES_SCHEMA,
    Likeness,
    Table,
    UnrecognisedError,
    check_width,
    find_header,
    in_chunks,
    rows_per_chunk,
)
from pipelines.reviews.readers.xlsx_limits import check_xlsx

_HEADER_SEARCH_ROWS = 51
_DAMAGE_ERRORS = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    OverflowError,
    ValueError,
    OSError,
)


def read_workbook(content: bytes, file_limits: FileLimits, likeness: Likeness) -> list[Table]:
    source = file_limits.source
    try:
        if content.startswith(b"PK"):
            check_xlsx(content, file_limits)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [
            sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet
        ]
        sheets = [sheet for sheet in map(book.get_sheet_by_name, names) if sheet.height]
        if not sheets:
            raise UnrecognisedError(
                f"{source} is an empty workbook; export the reviews again, or remove it."
            )
        if len(sheets) == 1:
            return [_read_sheet(sheets[0], source, likeness)]
        return [_read_sheet(sheet, f"{source} [{sheet.name}]", likeness) for sheet in sheets]
    except _DAMAGE_ERRORS as error:
        raise InputError(
            f"{source} is a damaged, incomplete or password-protected workbook; "
            "save it again as XLSX or CSV."
        ) from error


def _read_sheet(sheet: CalamineSheet, source: str, likeness: Likeness) -> Table:
    numbered_rows = enumerate(sheet.iter_rows(), 1)
    filled_rows = ((number, row) for number, row in numbered_rows if row.count("") < len(row))
    first_rows = list(itertools.islice(filled_rows, _HEADER_SEARCH_ROWS))
    top = [list(map(_as_text, row)) for _, row in first_rows] or [[]]
    header_index = find_header(top, likeness).position
    header = top[header_index]
    names = {position: name.strip() for position, name in enumerate(header) if name.strip()}
    check_width(source, len(names), with_blanks=len(header))

    # Names may repeat, so the columns are called by their positions until the end.
    schema = {str(position): pl.String for position in names}
    frames = [pl.DataFrame(schema=schema)]
    numbers = []
    body = itertools.chain(first_rows[header_index + 1 :], filled_rows)
    for chunk in in_chunks(body, rows_per_chunk(len(header))):
        numbers += [number for number, _ in chunk]
        cells = {str(position): [_as_text(row[position]) for _, row in chunk] for position in names}
        frames.append(pl.DataFrame(cells, schema))
    frame = pl.concat(frames)
    places = {"row": numbers, "line": numbers, "fault": [None] * len(numbers)}
    return Table(
        source=source,
        container="Excel",
        columns=[frame[str(position)].alias(name) for position, name in names.items()],
        places=pl.DataFrame(places, PLACES_SCHEMA),
        preamble=",".join(itertools.chain(*top[:header_index])),
    )


def _as_text(cell: object) -> str:
    """A typed cell as a CSV would have it, so that the same rules read both."""
    if isinstance(cell, str):
        return cell.replace("_x000D_", "")
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:  # Excel keeps 15 digits.
        return str(int(cell))
    if isinstance(cell, float) and abs(cell) >= 1e15:
        return f"{cell:.14E}"
    if isinstance(cell, dt.datetime):
        # Excel stores an inexact fraction of a day, so 15:02:35 can come as 15:02:34.999.
        return (cell + dt.timedelta(milliseconds=1)).isoformat(timespec="seconds")
    return str(cell)
