"""CSV and its relatives. One broken record costs that record, and never its neighbours."""

import contextlib
import csv
import itertools
import re
from collections.abc import Iterator

import polars as pl

from pipelines.config.limits import MAX_REVIEW_LENGTH
from pipelines.errors import InputError
from pipelines.exports.table import PLACE, SHORT, Likeness, Table, check_width, find_header

_SEPARATORS = {",": "CSV", ";": "CSV with semicolons", "\t": "TSV", "|": "CSV with bars"}
_HEADER_WITHIN = 50
_CHUNK = 50_000

Record = tuple[int, list[str], str | None]
"""The line on which it starts, its values and its fault."""


def read_delimited(utf8: bytes, source: str, likeness: Likeness) -> Table:
    body = _Body(utf8.splitlines(keepends=True), source, likeness)
    table = body.table()
    if body.repairs and b'\\"' in utf8:  # Some databases escape a quote with a backslash.
        escaped = _Body(utf8.replace(b'\\"', b'""').splitlines(keepends=True), source, likeness)
        with contextlib.suppress(InputError):
            other = escaped.table()
            return other if escaped.repairs < body.repairs else table
    return table


class _Body:
    def __init__(self, lines: list[bytes], source: str, likeness: Likeness) -> None:
        self.lines, self.source, self.repairs = lines, source, 0
        top = [line[:MAX_REVIEW_LENGTH].decode(errors="ignore") for line in lines[:_HEADER_WITHIN]]
        # The separator is the one under which some line reads best as a header.
        trials = {mark: [_split(line, mark) for line in top] for mark in _candidates(top)}
        headers = {mark: find_header(rows, likeness) for mark, rows in trials.items()}
        self.separator = max(headers, key=lambda mark: headers[mark][1])
        above = headers[self.separator][0]
        self.preamble, self.header = "".join(top[:above]), trials[self.separator][above]
        self.start = above + 1
        self.first_row = above + 2
        rows: list[list[str]] = []
        with contextlib.suppress(csv.Error):  # A spreadsheet's heading may wrap over several lines.
            reader = csv.reader(top[above:], delimiter=self.separator, skipinitialspace=True, strict=True)
            self.header, self.start = next(reader), above + reader.line_num
            rows.extend(reader)
        if _has_row_names(rows, len(self.header)):
            self.header.insert(0, "")

    def table(self) -> Table:
        named = {str(position): name.strip() for position, name in enumerate(self.header) if name.strip()}
        check_width(self.source, len(named))
        schema = {str(position): pl.String for position in range(len(self.header))}
        records, chunks = self._records(), [pl.DataFrame(schema={**dict.fromkeys(named, pl.String), **PLACE})]
        while chunk := list(itertools.islice(records, _CHUNK)):
            lines, rows, faults = zip(*chunk, strict=True)
            places = pl.DataFrame({"row": None, "line": lines, "fault": faults}, PLACE)
            chunks.append(pl.DataFrame(rows, schema, orient="row").select(list(named)).hstack(places))
        frame = pl.concat(chunks).with_columns(row=pl.int_range(pl.len()) + self.first_row)
        columns = [frame[position].alias(name) for position, name in named.items()]
        container = _SEPARATORS.get(self.separator, "CSV")
        return Table(self.source, container, columns, frame.select(PLACE.names()), self.preamble)

    def _records(self) -> Iterator[Record]:
        at, width = self.start, len(self.header)
        while at < len(self.lines):
            rest = map(bytes.decode, map(self.lines.__getitem__, range(at, len(self.lines))))
            reader, origin = csv.reader(rest, delimiter=self.separator, skipinitialspace=True, strict=True), at
            try:
                for values in reader:
                    end = origin + reader.line_num
                    if end > at + 1 and self._swallowed_rows(at, end):
                        break
                    yield (at + 1, values, None) if len(values) == width else self._fitted(at, values)
                    at = end
                else:
                    return
            except csv.Error as error:
                self._refuse_if_beyond_repair(at, str(error))
            self.repairs += 1
            yield self._alone(at)
            at += 1

    def _fitted(self, at: int, values: list[str]) -> Record:
        width = len(self.header)
        if any(value.strip() for value in values[width:]):
            return self._broken(at, f"it has more values than the header's {width}, so they may be out of step")
        last = at == len(self.lines) - 1 and not self.lines[at].endswith((b"\n", b"\r"))
        if last and 1 < len(values) < width and at > self.start and len(self._bare(at - 1)) == width:
            return self._broken(at, "the file ends in the middle of it")
        return at + 1, (values + [""] * width)[:width], SHORT if 1 < len(values) < width and any(values) else None

    def _alone(self, at: int) -> Record:
        """A line whose quotes break the rules, as in files that were written with no quoting at all."""
        bare = [re.sub(r'^"(.*)"$', r"\1", value) for value in self._bare(at)]
        for values in (bare, _split(self.lines[at].decode(), self.separator)):
            if len(values) == len(self.header):
                return at + 1, values, None
        return self._broken(at, "it has a quote that is never closed, or closed too soon")

    def _swallowed_rows(self, at: int, end: int) -> bool:
        """Whether a quote that opens one review and a quote that ends a later one have joined whole rows."""
        if self.lines[at + 1].count(self.separator.encode()) != len(self.header) - 1:
            return False
        shapes = [[re.sub(r"\d+", "0", value) for value in self._bare(line)] for line in (at, at + 1, end - 1)]
        return all(len(shape) == len(self.header) for shape in shapes) and any(
            len(set(column)) == 1 and re.search(r"0\D0\D0", column[0]) for column in zip(*shapes, strict=True)
        )

    def _refuse_if_beyond_repair(self, at: int, error: str) -> None:
        rows_follow = at + 1 < len(self.lines) and len(self._bare(at + 1)) == len(self.header)
        if "field limit" in error and (len(self.lines[at]) > MAX_REVIEW_LENGTH or not rows_follow):
            raise InputError(
                f"{self.source} has a value on line {at + 1} that is over the length limit of "
                f"{MAX_REVIEW_LENGTH:,} characters; remove that row, or close its quote."
            )
        if "end of data" in error and not rows_follow and not self.lines[-1].endswith((b"\n", b"\r")):
            raise InputError(
                f"{self.source} ends inside a quote that is never closed, from line {at + 1}, so it was probably "
                "cut short; export it again."
            )

    def _bare(self, at: int) -> list[str]:
        return self.lines[at].decode().rstrip("\r\n").split(self.separator)

    def _broken(self, at: int, fault: str) -> Record:
        """Its values are left behind, since one that is out of step may be a reviewer's name."""
        return at + 1, [""] * len(self.header), fault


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
