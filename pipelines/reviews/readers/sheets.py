"""Small tables that are not reviews, such as a survey or an audience's answers, from any container that reviews use."""

import functools
import json
import math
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
from pipelines.reviews.readers.file_limits import Allowance
from pipelines.reviews.readers.json_parsing import (
    JSON_START,
    is_json_lines,
    parse_lines,
    parse_whole,
)
from pipelines.reviews.readers.table import NOT_TEXT, Likeness
from pipelines.reviews.readers.unpacking import allowance_of, check_unpacked, read_content

_NUMBER = re.compile(r"(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?\s*(%?)", re.IGNORECASE)
_MISSING = ("", "NA", "N/A", "n/a", "null", "NULL")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,. '’\u202f]\d{3})+")
_GROUPED = re.compile(rf"-?{_THOUSANDS.pattern}([.,]\d+)?")
_FENCE = re.compile(r"```.*")
"""What a chat model puts above and below a table."""


@dataclass(frozen=True)
class Row:
    place: str
    cells: dict[str, str]
    """By their columns' keys. A blank cell is left out."""
    columns: tuple[str, ...] = ()
    """The keys of blank cells too."""
    header: tuple[str, ...] = ()
    """The same columns' names as they are written."""

    def error(self, sentence: str) -> InputError:
        return InputError(f"{self.place}: {sentence}.")

    def number(self, column: str) -> float | None:
        """0 or more. A per cent sign divides it by 100, and a comma is a decimal point."""
        if (written := self._plain(column)) in _MISSING:
            return None
        found = _NUMBER.fullmatch(written)
        value = float(found[1].replace(",", ".") + (found[2] or "")) if found else math.inf
        if not (found and value < 1e15):
            raise self.error(
                f"its {column} is {written[:40]!r}, which is not a number of 0 or more; correct it"
            )
        return value / 100 if found[3] else value

    def count(self, column: str) -> int | None:
        if _THOUSANDS.fullmatch(written := self._plain(column)):
            return int(re.sub(r"\D", "", written))
        return None if (value := self.number(column)) is None else round(value)

    def _plain(self, column: str) -> str:
        return unicodedata.normalize("NFKC", self.cells.get(column, ""))


def key(name: str) -> str:
    """A name without its case and punctuation, which programs and people change freely."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_")


def refuse_thousands(cells: Iterable[tuple[Row, str | None]], mark: str = ",") -> None:
    """1,200 may be 1200 or 1.2. The mark is a decimal one only if another of the cells shows it, as 0,75 does."""
    plain = ((row, unicodedata.normalize("NFKC", cell or "")) for row, cell in cells)
    marked = [(row, cell) for row, cell in plain if mark in cell]
    if marked and all(_GROUPED.fullmatch(cell) for _, cell in marked):
        row, cell = marked[0]
        raise row.error(
            f"{cell[:40]!r} may have a thousands separator; write the numbers without one, or with other than three "
            "decimals"
        )


def read_rows(
    path: Path,
    likeness: Likeness,
    records: Callable[[object], Iterator[object]] = lambda value: iter([value]),
    may_repeat: Callable[[str], bool] = lambda column: False,
) -> list[Row]:
    """`records` turns one JSON value into flat objects, or into lists of them.

    Columns that share a key must agree, unless it `may_repeat`: then the second is "key#2", and so on.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist; check its path.")
    try:
        content, _ = read_content(path)
        allowance = allowance_of(path, content)
        if (values := _json(content, allowance)) is not None:
            found = (item for value in values for each in records(value) for item in _listed(each))
            rows = (
                _from_record(f"{path}, record {number}", each, may_repeat)
                for number, each in enumerate(found, 1)
            )
            return list(_within_limits(rows, allowance))
        del content
        return list(_from_tables(path, allowance, likeness, may_repeat))
    except InputError as error:
        raise _reworded(error) from None


def read_text(path: Path) -> str:
    """A file of plain lines or prose, in any encoding, with no more lines than it may have."""
    content, _ = read_content(path)
    try:
        allowance, utf8 = allowance_of(path, content), decode(content, str(path), None).utf8
    except InputError as error:
        raise _reworded(error) from None
    lines = allowance.split_lines(utf8)
    allowance.check_rows(len(lines) - sum(map(bytes.isspace, lines)))
    return utf8.decode()


def _reworded(error: InputError) -> InputError:
    """These files are not reviews, and the commands that read them have no --encoding."""
    message = re.sub(
        r", or [^,]*--encoding.*",
        ", or save it again as UTF-8 with no control characters.",
        str(error),
    )
    return InputError(re.sub(r"\bthe reviews\b", "it", message))


def _json(content: bytes, allowance: Allowance) -> list[object] | None:
    """The values of a JSON file, or None for any other file, which `open_tables` reads or explains."""
    try:
        utf8, values = decode(content, allowance.source, None).utf8, []
    except InputError:
        return None
    if not JSON_START.match(utf8):
        return None
    for document in (parse_lines if is_json_lines(utf8) else parse_whole)(utf8, allowance):
        if document.fault:
            raise InputError(
                f"{allowance.source}, line {document.line}: {document.fault}; correct it."
            )
        allowance.check_rows(len(_listed(document.value)))
        values.append(document.value)
    return values


def _within_limits(rows: Iterable[Row], allowance: Allowance) -> Iterator[Row]:
    """One JSON value can give many rows that each repeat a part of it, so they are counted as they are made."""
    values, size = 0, 0
    for count, row in enumerate(rows, 1):
        values += len(row.columns)
        size += sum(map(len, row.cells.values()))
        allowance.check_rows(count)
        allowance.check(values, limits.VALUES)
        check_unpacked(allowance.source, size, allowance.packed)
        yield row


def _listed(value: object) -> Sequence[object]:
    return value if isinstance(value, list) else [value]


def _from_record(place: str, record: object, may_repeat: Callable[[str], bool]) -> Row:
    if not isinstance(record, dict):
        raise InputError(f"{place} is not an object; give one object for each row.")
    cells = {
        name: each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)
        for name, each in record.items()
        if each is not None
    }
    return _row(
        place,
        tuple(cells),
        [each.encode(errors="replace").decode() for each in cells.values()],
        may_repeat,
    )


def _from_tables(
    path: Path, allowance: Allowance, likeness: Likeness, may_repeat: Callable[[str], bool]
) -> Iterator[Row]:
    tables = open_tables(path, None, likeness)
    tables = [each for each in tables if likeness(each.header)[0]] or tables[:1]
    allowance.check(
        sum(table.places.height * len(table.columns) for table in tables), limits.VALUES
    )
    for table in tables:
        header = tuple(table.header)
        header_keys = list(map(key, header))
        for (row, line, fault), *cells in zip(
            table.places.iter_rows(), *table.columns, strict=True
        ):
            place = f"{table.source}, {f'line {line}' if line else f'row {row}'}"
            if fault or any(NOT_TEXT in (cell or "") for cell in cells):
                raise InputError(
                    f"{place}: {fault or 'it has a value that is not text'}; correct it."
                )
            repeats_header = all(
                key(cell or "") == name for cell, name in zip(cells, header_keys, strict=True)
            )
            is_fence = cells and _FENCE.fullmatch(cells[0] or "") and not any(cells[1:])
            if (
                not (repeats_header or is_fence)
                and (read := _row(place, header, cells, may_repeat)).cells
            ):
                yield read


@functools.lru_cache(maxsize=8)
def _keys(header: tuple[str, ...], may_repeat: Callable[[str], bool]) -> tuple[str, ...]:
    keys, uses = [], Counter[str]()
    for column in (key(name) or name for name in header):
        uses[column] += 1
        keys.append(
            f"{column}#{uses[column]}" if uses[column] > 1 and may_repeat(column) else column
        )
    return tuple(keys)


def _row(
    place: str,
    header: tuple[str, ...],
    cells: Sequence[str | None],
    may_repeat: Callable[[str], bool],
) -> Row:
    row = Row(place, {}, _keys(header, may_repeat), header)
    for name, column, cell in zip(header, row.columns, cells, strict=True):
        if (
            value := unicodedata.normalize("NFC", cell or "").strip().strip("\u200b\ufeff").strip()
        ) and row.cells.setdefault(column, value) != value:
            raise row.error(f"two of its columns are called {name[:60]!r}; remove one")
    return row
