"""Reading CSV, TSV and similar files. A broken record is rejected without harming its neighbours.

In this module `index` is a line's position counted from 0. Messages count lines from 1.
"""

import contextlib
import csv
import re
from collections.abc import Iterator

import polars as pl

from pipelines.config import limits
from pipelines.errors import InputError
from pipelines.reviews.readers.file_limits import FileLimits
from pipelines.reviews.readers.table import (
    PLACES_SCHEMA,
    SHORT_ROW,
    Likeness,
    Table,
    check_width,
    find_header,
    in_chunks,
    rows_per_chunk,
)

_FORMAT_BY_SEPARATOR = {",": "CSV", ";": "CSV with semicolons", "\t": "TSV", "|": "CSV with bars"}
_HEADER_SEARCH_LINES = 50
_MAX_REREAD_BYTES = 2**26
_CHUNK_ROWS = 2_500
"""Reading slows down when many more rows than this are held as lists."""

_Record = tuple[int, int, list[str], str | None]
"""A record's row number in a spreadsheet, the line on which it starts, its values and its fault."""
_Cells = tuple[list[str], str | None]
"""A record's values, as many as the header has, and its fault."""


def read_delimited(utf8: bytes, file_limits: FileLimits, likeness: Likeness) -> Table:
    parser = _DelimitedParser(utf8, file_limits, likeness)
    table = parser.parse()
    if parser.repairs and b'\\"' in utf8:
        # Some databases escape a quote with a backslash. See whether that reading is cleaner.
        second_parser = _DelimitedParser(utf8.replace(b'\\"', b'""'), file_limits, likeness)
        with contextlib.suppress(InputError):
            second_table = second_parser.parse()
            if second_parser.repairs < parser.repairs:
                return second_table
    return table


class _DelimitedParser:
    """Finds a file's separator and header when it is created. `parse` then reads the records."""

    def __init__(self, utf8: bytes, file_limits: FileLimits, likeness: Likeness) -> None:
        self.lines = file_limits.split_lines(utf8)
        self.file_limits = file_limits
        self.source = file_limits.source
        self.repairs = 0
        """The number of lines that broke the quoting rules, and were read on their own."""
        self.reread_bytes = 0

        top = [
            line[: limits.MAX_REVIEW_LENGTH].decode(errors="ignore")
            for line in self.lines[:_HEADER_SEARCH_LINES]
        ]
        self.separator, header_index = _find_separator_and_header(top, likeness)
        self._refuse_long_line()
        file_limits.check(utf8.count(self.separator.encode()), limits.CELLS)
        self.preamble = "".join(top[:header_index])
        self.header = _split_line(top[header_index], self.separator)
        self.body_start = header_index + 1
        self.first_row_number = header_index + 2
        first_rows: list[list[str]] = []
        # Read the header again as a record, since a spreadsheet's heading may span several lines.
        with contextlib.suppress(csv.Error):
            reader = csv.reader(
                top[header_index:], delimiter=self.separator, skipinitialspace=True, strict=True
            )
            self.header = next(reader)
            self.body_start = header_index + reader.line_num
            first_rows.extend(reader)
        if _has_row_names(first_rows, len(self.header)):
            self.header.insert(0, "")

    def parse(self) -> Table:
        names = {
            position: name.strip() for position, name in enumerate(self.header) if name.strip()
        }
        width = len(self.header)
        check_width(self.source, len(names), with_blanks=width)
        # Names may repeat, so the columns are called by their positions until the end.
        schema = {str(position): pl.String for position in names}
        frames = [pl.DataFrame(schema={**schema, **PLACES_SCHEMA})]
        records = self._records()
        chunk_rows = min(_CHUNK_ROWS, rows_per_chunk(width))
        height = 0
        for chunk in in_chunks(records, chunk_rows):
            height += len(chunk)
            self.file_limits.check_rows(height)
            self.file_limits.check(height * width, limits.CELLS)
            numbers, lines, rows, faults = zip(*chunk, strict=True)
            places = pl.DataFrame({"row": numbers, "line": lines, "fault": faults}, PLACES_SCHEMA)
            by_position = list(zip(*rows, strict=True))
            cells = [
                pl.Series(str(position), by_position[position], pl.String) for position in names
            ]
            frames.append(pl.DataFrame([*cells, *places]))
        frame = pl.concat(frames, rechunk=True)
        return Table(
            source=self.source,
            container=_FORMAT_BY_SEPARATOR.get(self.separator, "CSV"),
            columns=[frame[str(position)].alias(name) for position, name in names.items()],
            places=frame.select(PLACES_SCHEMA.names()),
            preamble=self.preamble,
        )

    def _records(self) -> Iterator[_Record]:
        """Every record that is not blank.

        A strict CSV reader runs until it meets a line with broken quotes. That line is read on its
        own, and a new reader starts on the next.
        """
        index = self.body_start
        row_number = self.first_row_number
        width = len(self.header)
        while index < len(self.lines):
            reader_start = index
            # This is the fastest way to start in the middle of the list without copying it.
            rest = map(self.lines.__getitem__, range(index, len(self.lines)))
            reader = csv.reader(
                map(bytes.decode, rest),
                delimiter=self.separator,
                skipinitialspace=True,
                strict=True,
            )
            try:
                for values in reader:
                    end = reader_start + reader.line_num
                    if end > index + 1 and self._quotes_joined_rows(index, end):
                        break
                    if len(values) > width:
                        check_width(self.source, with_blanks=len(values))
                    if any(values):
                        fault = None
                        if len(values) != width:
                            values, fault = self._fit_to_header(index, values)
                        yield row_number, index + 1, values, fault
                    index = end
                    row_number += 1
                else:
                    return
            except csv.Error as error:
                self._refuse_if_beyond_repair(index, str(error))
            self._count_repair(index, reader_start + reader.line_num)
            values, fault = self._read_line_alone(index)
            yield row_number, index + 1, values, fault
            index += 1
            row_number += 1

    def _fit_to_header(self, index: int, values: list[str]) -> _Cells:
        """Pad or trim a record that has a different number of values from the header."""
        width = len(self.header)
        if any(value.strip() for value in values[width:]):
            return self._broken_record(
                f"it has more values than the header's {width}, so they may be out of step"
            )
        is_short = 1 < len(values) < width
        if is_short and self._is_cut_off(index):
            return self._broken_record("the file ends in the middle of it")
        padded = (values + [""] * width)[:width]
        return padded, (SHORT_ROW if is_short else None)

    def _is_cut_off(self, index: int) -> bool:
        """Whether this is the last line, has no line end, and follows a complete row."""
        return (
            index == len(self.lines) - 1
            and not self._ends_with_newline()
            and index > self.body_start
            and len(self._split_ignoring_quotes(index - 1)) == len(self.header)
        )

    def _read_line_alone(self, index: int) -> _Cells:
        """Read a line whose quotes break the rules, as in a file written with no quoting at all."""
        unquoted = [_strip_quotes(value) for value in self._split_ignoring_quotes(index)]
        lenient = _split_line(self.lines[index].decode(), self.separator)
        for values in (unquoted, lenient):
            if len(values) == len(self.header):
                return values, None
        return self._broken_record("it has a quote that is never closed, or closed too soon")

    def _quotes_joined_rows(self, start: int, end: int) -> bool:
        """Whether a record of several lines is really several rows, joined by two stray quotes.

        The sign is that its first, second and last lines each have a date in the same column.
        """
        width = len(self.header)
        if self.lines[start + 1].count(self.separator.encode()) != width - 1:
            return False
        rows = [self._split_ignoring_quotes(index) for index in (start, start + 1, end - 1)]
        if any(len(row) != width for row in rows):
            return False
        for column in zip(*rows, strict=True):
            shapes = {re.sub(r"\d+", "0", value) for value in column}
            if len(shapes) == 1 and re.search(r"0\D0\D0", shapes.pop()):
                return True
        return False

    def _count_repair(self, start: int, end: int) -> None:
        """Limit the rereading of lines that stray quotes ran over, which takes quadratic time."""
        self.repairs += 1
        self.reread_bytes += sum(map(len, self.lines[start + 1 : end - 1]))
        if self.reread_bytes > max(_MAX_REREAD_BYTES, 2 * self.file_limits.unpacked):
            raise InputError(
                f"{self.source} has too many quotes that are never closed, as on line "
                f"{start + 1}; export it again with the quotes inside its values doubled."
            )

    def _refuse_long_line(self) -> None:
        longest = max(self.lines, key=len)
        if len(longest) > limits.MAX_LINE_BYTES:
            # Its start is enough to tell whether it has too many values or one that is too long.
            start = longest[: limits.MAX_LINE_BYTES].decode(errors="ignore")
            check_width(self.source, with_blanks=len(_split_line(start, self.separator)))
            raise InputError(
                f"{self.source} has a row on line {self.lines.index(longest) + 1} that is over "
                f"the length limit of {limits.MAX_LINE_BYTES // 2**20} MiB; remove that row."
            )

    def _refuse_if_beyond_repair(self, index: int, csv_error: str) -> None:
        rows_follow = False
        if index + 1 < len(self.lines):
            rows_follow = len(self._split_ignoring_quotes(index + 1)) == len(self.header)
        line_is_too_long = len(self.lines[index]) > limits.MAX_REVIEW_LENGTH
        if "field limit" in csv_error and (line_is_too_long or not rows_follow):
            raise InputError(
                f"{self.source} has a value on line {index + 1} that is over the length limit of "
                f"{limits.MAX_REVIEW_LENGTH:,} characters; remove that row, or close its quote."
            )
        if "end of data" in csv_error and not rows_follow and not self._ends_with_newline():
            raise InputError(
                f"{self.source} ends inside a quote that is never closed, from line {index + 1}, "
                "so it was probably cut short; export it again."
            )

    def _ends_with_newline(self) -> bool:
        return self.lines[-1].endswith((b"\n", b"\r"))

    def _split_ignoring_quotes(self, index: int) -> list[str]:
        return self.lines[index].decode().rstrip("\r\n").split(self.separator)

    def _broken_record(self, fault: str) -> _Cells:
        """A blank record. The real values are dropped, since any may be a reviewer's name."""
        return [""] * len(self.header), fault


def _find_separator_and_header(top: list[str], likeness: Likeness) -> tuple[str, int]:
    """The separator under which some line looks most like a header, and that line's index."""
    separators = list(_FORMAT_BY_SEPARATOR)
    declared = re.match(r'"?sep=([^\w\r\n"])', top[0], re.IGNORECASE)
    if declared:
        separators.append(declared[1])
    with contextlib.suppress(csv.Error):
        separators.append(csv.Sniffer().sniff("".join(top)[:2000], "^~\x1f").delimiter)
    headers = {}
    for separator in separators:
        headers[separator] = find_header([_split_line(line, separator) for line in top], likeness)
    best = max(headers, key=lambda separator: headers[separator].score)
    return best, headers[best].position


def _split_line(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _strip_quotes(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] == '"' else value


def _has_row_names(rows: list[list[str]], width: int) -> bool:
    """Whether the rows start with a number that has no heading at all, as R writes them."""
    full = [row for row in rows if len(row) >= width]
    numbered = [row for row in full if len(row) == width + 1 and row[0].isdigit()]
    return len(numbered) > max(2, 0.8 * len(full)) and any(row[-1].strip() for row in numbered)
