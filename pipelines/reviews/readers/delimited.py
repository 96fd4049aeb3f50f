"""CSV and its relatives. One broken record costs that record, and never its neighbours."""

import contextlib
import csv
import itertools
import re
from collections.abc import Iterator

import polars as pl

from pipelines.config import limits
from pipelines.errors import InputError
from pipelines.reviews.readers.file_limits import Allowance
from pipelines.reviews.readers.table import (
    PLACE,
    SHORT,
    Likeness,
    Table,
    check_width,
    find_header,
    rows_per_chunk,
)

_SEPARATORS = {",": "CSV", ";": "CSV with semicolons", "\t": "TSV", "|": "CSV with bars"}
_HEADER_WITHIN = 50
_MOST_REREAD_BYTES = 2**26
_CHUNK_ROWS = 2_500
"""Reading slows down when many more rows than this are held as lists."""

Record = tuple[int, int, list[str], str | None]
"""Its row in a spreadsheet, the line on which it starts, its values and its fault."""
Cells = tuple[list[str], str | None]
"""A record's values, as many as the header's, and its fault."""


def read_delimited(utf8: bytes, allowance: Allowance, likeness: Likeness) -> Table:
    body = _Body(utf8, allowance, likeness)
    table = body.table()
    if body.repairs and b'\\"' in utf8:  # Some databases escape a quote with a backslash.
        escaped = _Body(utf8.replace(b'\\"', b'""'), allowance, likeness)
        with contextlib.suppress(InputError):
            other = escaped.table()
            return other if escaped.repairs < body.repairs else table
    return table


class _Body:
    def __init__(self, utf8: bytes, allowance: Allowance, likeness: Likeness) -> None:
        self.lines, self.allowance, self.source = (
            allowance.split_lines(utf8),
            allowance,
            allowance.source,
        )
        self.repairs, self.reread_bytes = 0, 0
        top = [
            line[: limits.MAX_REVIEW_LENGTH].decode(errors="ignore")
            for line in self.lines[:_HEADER_WITHIN]
        ]
        # The separator is the one under which some line reads best as a header.
        trials = {mark: [_split(line, mark) for line in top] for mark in _candidates(top)}
        headers = {mark: find_header(rows, likeness) for mark, rows in trials.items()}
        self.separator = max(headers, key=lambda mark: headers[mark][1])
        self._refuse_long_line()
        allowance.check(utf8.count(self.separator.encode()), limits.CELLS)
        above = headers[self.separator][0]
        self.preamble, self.header = "".join(top[:above]), trials[self.separator][above]
        self.start = above + 1
        self.first_row = above + 2
        rows: list[list[str]] = []
        with contextlib.suppress(csv.Error):  # A spreadsheet's heading may wrap over several lines.
            reader = csv.reader(
                top[above:], delimiter=self.separator, skipinitialspace=True, strict=True
            )
            self.header, self.start = next(reader), above + reader.line_num
            rows.extend(reader)
        if _has_row_names(rows, len(self.header)):
            self.header.insert(0, "")

    def table(self) -> Table:
        named = {
            position: name.strip() for position, name in enumerate(self.header) if name.strip()
        }
        width, height = len(self.header), 0
        check_width(self.source, len(named), with_blanks=width)
        schema = {str(position): pl.String for position in named}
        records, chunks = self._records(), [pl.DataFrame(schema={**schema, **PLACE})]
        while chunk := list(itertools.islice(records, min(_CHUNK_ROWS, rows_per_chunk(width)))):
            height += len(chunk)
            self.allowance.check_rows(height)
            self.allowance.check(height * width, limits.CELLS)
            numbers, lines, rows, faults = zip(*chunk, strict=True)
            places = pl.DataFrame({"row": numbers, "line": lines, "fault": faults}, PLACE)
            by_position = list(zip(*rows, strict=True))
            cells = [
                pl.Series(str(position), by_position[position], pl.String) for position in named
            ]
            chunks.append(pl.DataFrame([*cells, *places]))
        frame = pl.concat(chunks, rechunk=True)
        columns = [frame[str(position)].alias(name) for position, name in named.items()]
        container = _SEPARATORS.get(self.separator, "CSV")
        return Table(self.source, container, columns, frame.select(PLACE.names()), self.preamble)

    def _records(self) -> Iterator[Record]:
        """Every record that is not blank."""
        at, row, width = self.start, self.first_row, len(self.header)
        while at < len(self.lines):
            rest = map(bytes.decode, map(self.lines.__getitem__, range(at, len(self.lines))))
            reader, origin = (
                csv.reader(rest, delimiter=self.separator, skipinitialspace=True, strict=True),
                at,
            )
            try:
                for values in reader:
                    end = origin + reader.line_num
                    if end > at + 1 and self._swallowed_rows(at, end):
                        break
                    if len(values) > width:
                        check_width(self.source, with_blanks=len(values))
                    if any(values):
                        fitted, fault = (
                            (values, None) if len(values) == width else self._fitted(at, values)
                        )
                        yield row, at + 1, fitted, fault
                    at, row = end, row + 1
                else:
                    return
            except csv.Error as error:
                self._refuse_if_beyond_repair(at, str(error))
            self._count_repair(at, origin + reader.line_num)
            yield row, at + 1, *self._alone(at)
            at, row = at + 1, row + 1

    def _fitted(self, at: int, values: list[str]) -> Cells:
        width = len(self.header)
        if any(value.strip() for value in values[width:]):
            return self._broken(
                f"it has more values than the header's {width}, so they may be out of step"
            )
        last = at == len(self.lines) - 1 and not self.lines[at].endswith((b"\n", b"\r"))
        if (
            last
            and 1 < len(values) < width
            and at > self.start
            and len(self._bare(at - 1)) == width
        ):
            return self._broken("the file ends in the middle of it")
        return (values + [""] * width)[:width], SHORT if 1 < len(values) < width else None

    def _alone(self, at: int) -> Cells:
        """A line whose quotes break the rules, as in files that were written with no quoting at all."""
        bare = [
            value[1:-1] if len(value) > 1 and value[0] == value[-1] == '"' else value
            for value in self._bare(at)
        ]
        for values in (bare, _split(self.lines[at].decode(), self.separator)):
            if len(values) == len(self.header):
                return values, None
        return self._broken("it has a quote that is never closed, or closed too soon")

    def _swallowed_rows(self, at: int, end: int) -> bool:
        """Whether a quote that opens one review and a quote that ends a later one have joined whole rows."""
        if self.lines[at + 1].count(self.separator.encode()) != len(self.header) - 1:
            return False
        shapes = [
            [re.sub(r"\d+", "0", value) for value in self._bare(line)]
            for line in (at, at + 1, end - 1)
        ]
        return all(len(shape) == len(self.header) for shape in shapes) and any(
            len(set(column)) == 1 and re.search(r"0\D0\D0", column[0])
            for column in zip(*shapes, strict=True)
        )

    def _count_repair(self, at: int, end: int) -> None:
        """The lines that a stray quote ran over are read again, which can take the square of the file's length."""
        self.repairs += 1
        self.reread_bytes += sum(map(len, self.lines[at + 1 : end - 1]))
        if self.reread_bytes > max(_MOST_REREAD_BYTES, 2 * self.allowance.unpacked):
            raise InputError(
                f"{self.source} has too many quotes that are never closed, as on line {at + 1}; export it again "
                "with the quotes inside its values doubled."
            )

    def _refuse_long_line(self) -> None:
        """Only the start of such a line is split, to tell too many values from one that is too long."""
        longest = max(self.lines, key=len)
        if len(longest) > limits.MAX_LINE_BYTES:
            start = longest[: limits.MAX_LINE_BYTES].decode(errors="ignore")
            check_width(self.source, with_blanks=len(_split(start, self.separator)))
            raise InputError(
                f"{self.source} has a row on line {self.lines.index(longest) + 1} that is over the length limit of "
                f"{limits.MAX_LINE_BYTES // 2**20} MiB; remove that row."
            )

    def _refuse_if_beyond_repair(self, at: int, error: str) -> None:
        rows_follow = at + 1 < len(self.lines) and len(self._bare(at + 1)) == len(self.header)
        if "field limit" in error and (
            len(self.lines[at]) > limits.MAX_REVIEW_LENGTH or not rows_follow
        ):
            raise InputError(
                f"{self.source} has a value on line {at + 1} that is over the length limit of "
                f"{limits.MAX_REVIEW_LENGTH:,} characters; remove that row, or close its quote."
            )
        if (
            "end of data" in error
            and not rows_follow
            and not self.lines[-1].endswith((b"\n", b"\r"))
        ):
            raise InputError(
                f"{self.source} ends inside a quote that is never closed, from line {at + 1}, so it was probably "
                "cut short; export it again."
            )

    def _bare(self, at: int) -> list[str]:
        return self.lines[at].decode().rstrip("\r\n").split(self.separator)

    def _broken(self, fault: str) -> Cells:
        """Its values are left behind, since one that is out of step may be a reviewer's name."""
        return [""] * len(self.header), fault


def _candidates(top: list[str]) -> list[str]:
    candidates = list(_SEPARATORS)
    if declared := re.match(r'"?sep=([^\w\r\n"])', top[0], re.IGNORECASE):
        candidates.append(declared[1])
    with contextlib.suppress(csv.Error):
        candidates.append(csv.Sniffer().sniff("".join(top)[:2000], "^~\x1f").delimiter)
    return candidates


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _has_row_names(rows: list[list[str]], width: int) -> bool:
    """R numbers its rows in a first column that has no heading at all."""
    full = [row for row in rows if len(row) >= width]
    numbered = [row for row in full if len(row) == width + 1 and row[0].isdigit()]
    return len(numbered) > max(2, 0.8 * len(full)) and any(row[-1].strip() for row in numbered)
