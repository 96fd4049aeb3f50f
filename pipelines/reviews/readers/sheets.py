"""Reading small tables that are not reviews, such as a survey or an audience's answers.

They may be in any file format that reviews may be in. Unlike a file of reviews, such a table is
refused whole if any row is broken.
"""

import functools
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.config import limits
from pipelines.errors import InputError
from pipelines.reviews.readers.containers import open_tables
from pipelines.reviews.readers.decoding import decode
from pipelines.reviews.readers.file_limits import FileLimits
from pipelines.reviews.readers.json_parsing import (
    JSON_START,
    is_json_lines,
    parse_lines,
    parse_whole,
)
from pipelines.reviews.readers.table import NOT_TEXT, Likeness, Table
from pipelines.reviews.readers.unpacking import check_unpacked, limits_for, read_content

_NUMBER = re.compile(r"(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?\s*(%?)", re.IGNORECASE)
_MISSING = ("", "NA", "N/A", "n/a", "null", "NULL")
_GROUPED_INTEGER = re.compile(r"[1-9]\d{0,2}([,. '’\u202f]\d{3})+")
_GROUPED_NUMBER = re.compile(rf"-?{_GROUPED_INTEGER.pattern}([.,]\d+)?")
_CODE_FENCE = re.compile(r"```.*")
"""The line that a chat model puts above and below a table."""


@dataclass(frozen=True)
class Row:
    place: str
    """The file and position of the row, for error messages."""
    cells: dict[str, str]
    """The row's values, by the `key` of each column. A blank cell is left out."""
    columns: tuple[str, ...] = ()
    """The keys of all the columns, including those whose cells are blank."""
    header: tuple[str, ...] = ()
    """The names of the same columns as the file writes them."""

    def error(self, sentence: str) -> InputError:
        return InputError(f"{self.place}: {sentence}.")

    def number(self, column: str) -> float | None:
        """A cell as a number of 0 or more, or None if it is missing.

        A per cent sign divides the number by 100, and a comma is a decimal point.
        """
        written = self._normalised(column)
        if written in _MISSING:
            return None
        found = _NUMBER.fullmatch(written)
        if found:
            digits, exponent, per_cent = found.groups("")
            value = float(digits.replace(",", ".") + exponent)
            if value < 1e15:
                return value / 100 if per_cent else value
        raise self.error(
            f"its {column} is {written[:40]!r}, which is not a number of 0 or more; correct it"
        )

    def count(self, column: str) -> int | None:
        """A cell as a whole number, which may have thousands separators. None if it is missing."""
        written = self._normalised(column)
        if _GROUPED_INTEGER.fullmatch(written):
            return int(re.sub(r"\D", "", written))
        value = self.number(column)
        return None if value is None else round(value)

    def _normalised(self, column: str) -> str:
        return unicodedata.normalize("NFKC", self.cells.get(column, ""))


def key(name: str) -> str:
    """A name in lower snake case, since programs and people change case and punctuation freely."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_")


def refuse_thousands(cells: Iterable[tuple[Row, str | None]], mark: str = ",") -> None:
    """Raise if `mark` could be a thousands separator in every cell that has it.

    1,200 may be 1200 or 1.2. Another cell such as 0,75 shows that the mark is a decimal one.
    """
    normalised = ((row, unicodedata.normalize("NFKC", cell or "")) for row, cell in cells)
    marked = [(row, cell) for row, cell in normalised if mark in cell]
    if marked and all(_GROUPED_NUMBER.fullmatch(cell) for _, cell in marked):
        row, cell = marked[0]
        raise row.error(
            f"{cell[:40]!r} may have a thousands separator; write the numbers without one, "
            "or with other than three decimals"
        )


def read_rows(
    path: Path,
    likeness: Likeness,
    records: Callable[[object], Iterator[object]] = lambda value: iter([value]),
    may_repeat: Callable[[str], bool] = lambda column: False,
) -> list[Row]:
    """Read every row of a small table.

    `likeness` picks out the header. `records` turns one JSON value into flat objects, or into
    lists of them. Columns that share a key must have equal values, unless `may_repeat` is true of
    the key: the second is then called "key#2", and so on.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist; check its path.")
    try:
        content, _ = read_content(path)
        file_limits = limits_for(path, content)
        values = _json_values(content, file_limits)
        if values is None:
            del content  # Frees memory, since the file is opened again.
            return list(_rows_from_tables(path, file_limits, likeness, may_repeat))
        rows = (
            _row_from_record(f"{path}, record {number}", record, may_repeat)
            for number, record in enumerate(_records_in(values, records), 1)
        )
        return list(_within_limits(rows, file_limits))
    except InputError as error:
        raise _reword(error) from None


def read_text(path: Path) -> str:
    """Read a file of plain lines or prose, in any encoding, within the limits on lines."""
    content, _ = read_content(path)
    file_limits = limits_for(path, content)
    try:
        utf8 = decode(content, str(path), None).utf8
    except InputError as error:
        raise _reword(error) from None
    lines = file_limits.split_lines(utf8)
    file_limits.check_rows(len(lines) - sum(map(bytes.isspace, lines)))
    return utf8.decode()


def _reword(error: InputError) -> InputError:
    """Adapt a reader's error: these files are not reviews, and their commands lack --encoding."""
    message = re.sub(
        r", or [^,]*--encoding.*",
        ", or save it again as UTF-8 with no control characters.",
        str(error),
    )
    return InputError(re.sub(r"\bthe reviews\b", "it", message))


def _json_values(content: bytes, file_limits: FileLimits) -> list[object] | None:
    """The top-level values of a JSON file, or None for any other file."""
    try:
        utf8 = decode(content, file_limits.source, None).utf8
    except InputError:
        return None  # `open_tables` will read the file, or explain why it cannot.
    if not JSON_START.match(utf8):
        return None
    parse = parse_lines if is_json_lines(utf8) else parse_whole
    values = []
    for document in parse(utf8, file_limits):
        if document.fault:
            raise InputError(
                f"{file_limits.source}, line {document.line}: {document.fault}; correct it."
            )
        file_limits.check_rows(len(_as_list(document.value)))
        values.append(document.value)
    return values


def _records_in(
    values: list[object], records: Callable[[object], Iterator[object]]
) -> Iterator[object]:
    for value in values:
        for record_or_list in records(value):
            yield from _as_list(record_or_list)


def _within_limits(rows: Iterable[Row], file_limits: FileLimits) -> Iterator[Row]:
    """Check rows as they are made, since one JSON value can give many that repeat a part of it."""
    values = 0
    size = 0
    for count, row in enumerate(rows, 1):
        values += len(row.columns)
        size += sum(map(len, row.cells.values()))
        file_limits.check_rows(count)
        file_limits.check(values, limits.VALUES)
        check_unpacked(file_limits.source, size, file_limits.packed)
        yield row


def _as_list(value: object) -> Sequence[object]:
    return value if isinstance(value, list) else [value]


def _row_from_record(place: str, record: object, may_repeat: Callable[[str], bool]) -> Row:
    if not isinstance(record, dict):
        raise InputError(f"{place} is not an object; give one object for each row.")
    cells = {}
    for name, value in record.items():
        if value is not None:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            cells[name] = text.encode(errors="replace").decode()  # JSON may hold half an emoji.
    return _make_row(place, tuple(cells), list(cells.values()), may_repeat)


def _rows_from_tables(
    path: Path, file_limits: FileLimits, likeness: Likeness, may_repeat: Callable[[str], bool]
) -> Iterator[Row]:
    """The rows of every sheet that has the required columns, or else of the first sheet."""
    tables = open_tables(path, None, likeness)
    tables = [table for table in tables if likeness(table.header)[0]] or tables[:1]
    cell_count = sum(table.places.height * len(table.columns) for table in tables)
    file_limits.check(cell_count, limits.VALUES)
    for table in tables:
        yield from _rows_from_table(table, may_repeat)


def _rows_from_table(table: Table, may_repeat: Callable[[str], bool]) -> Iterator[Row]:
    header = tuple(table.header)
    header_keys = list(map(key, header))
    for (number, line, fault), *cells in zip(table.places.iter_rows(), *table.columns, strict=True):
        place = f"{table.source}, line {line}" if line else f"{table.source}, row {number}"
        if fault or any(NOT_TEXT in (cell or "") for cell in cells):
            raise InputError(f"{place}: {fault or 'it has a value that is not text'}; correct it.")
        repeats_header = all(
            key(cell or "") == name for cell, name in zip(cells, header_keys, strict=True)
        )
        is_fence = cells and _CODE_FENCE.fullmatch(cells[0] or "") and not any(cells[1:])
        if repeats_header or is_fence:
            continue
        row = _make_row(place, header, cells, may_repeat)
        if row.cells:
            yield row


@functools.lru_cache(maxsize=8)
def _column_keys(header: tuple[str, ...], may_repeat: Callable[[str], bool]) -> tuple[str, ...]:
    keys = []
    uses = Counter[str]()
    for name in header:
        column = key(name) or name
        uses[column] += 1
        if uses[column] > 1 and may_repeat(column):
            column = f"{column}#{uses[column]}"
        keys.append(column)
    return tuple(keys)


def _make_row(
    place: str,
    header: tuple[str, ...],
    cells: Sequence[str | None],
    may_repeat: Callable[[str], bool],
) -> Row:
    row = Row(place, {}, _column_keys(header, may_repeat), header)
    for name, column, cell in zip(header, row.columns, cells, strict=True):
        value = unicodedata.normalize("NFC", cell or "").strip().strip("\u200b\ufeff").strip()
        if not value:
            continue
        if row.cells.get(column, value) != value:
            raise row.error(f"two of its columns are called {name[:60]!r}; remove one")
        row.cells[column] = value
    return row
