"""Finding the reviews inside JSON values, and flattening each to columns with dotted names."""

import functools
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from pipelines.config import limits
from pipelines.reviews.readers.column_names import meaning
from pipelines.reviews.readers.file_limits import Allowance
from pipelines.reviews.readers.json_parsing import Parsed
from pipelines.reviews.readers.table import NOT_TEXT, PLACE, Likeness, Table, check_width

_CHUNK = 50_000
_LOOKED_AT = 50
_LONGEST_NAME = 200
_NESTING = {dict, list}
_INHERITED = {"app", "app_name", "platform", "country"}
_NOT_REVIEWS = re.compile("repl|response|comments|history", re.IGNORECASE)

Flat = dict[str, str | None]


def read_records(
    documents: Iterable[Parsed], allowance: Allowance, container: str, likeness: Likeness
) -> Table:
    source, search, height = allowance.source, _Search(likeness, allowance), 0
    rows = (
        (search.flatten(record), document.line, document.fault)
        for document in documents
        for record in (
            [None]
            if document.fault
            else search.reviews_in(document.value, alone=bool(document.line))
        )
    )
    cells, places, seen = [], [], dict[str, None]()
    while chunk := list(itertools.islice(rows, _CHUNK)):
        records, lines, faults = zip(*chunk, strict=True)
        seen |= dict.fromkeys(name for record in records for name in record)
        height += len(chunk)
        check_width(source, len(seen))
        allowance.check_rows(height)
        allowance.check(height * len(seen), limits.CELLS)
        cells.append(
            pl.DataFrame([_column(name, [record.get(name) for record in records]) for name in seen])
        )
        places.append(pl.DataFrame({"row": None, "line": lines, "fault": faults}, PLACE))
    if not seen:
        return Table(source, container, [], pl.DataFrame(schema=PLACE))
    numbered = pl.concat(places).with_columns(row=pl.int_range(pl.len()) + 1)
    return Table(source, container, pl.concat(cells, how="diagonal").get_columns(), numbered)


def _column(name: str, values: list[str | None]) -> pl.Series:
    try:
        return pl.Series(name, values, pl.String)
    except (
        UnicodeError,
        TypeError,
    ):  # JSON can spell half of an emoji, which no encoding can store.
        mended = [
            value and value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            for value in values
        ]
        return pl.Series(name.encode(errors="replace").decode(), mended, pl.String)


class _Search:
    def __init__(self, likeness: Likeness, allowance: Allowance) -> None:
        self._likeness = functools.lru_cache(maxsize=1_000)(likeness)
        self._allowance = allowance

    def reviews_in(self, value: object, *, alone: bool) -> Iterable[object]:
        """The reviews or, failing that, whatever looks most like rows, whose values may yet show what they hold."""
        found = self._find(value)
        for first in found:
            return itertools.chain([first], found)
        tables = list(self._tables_in(value))
        names = set(max(tables, key=len)[0]) if tables else set()
        pages = (
            table
            for table in tables
            if 2 * len(names & table[0].keys()) > len(names | table[0].keys())
        )
        rows = list(itertools.chain.from_iterable(pages))
        if alone and (not rows or self._merit(value)[1] > self._merit(rows[0])[1]):
            return [value] if not isinstance(value, dict) or self._merit(value)[1] else []
        return (
            rows
            if len(rows) > 1
            or any(self._merit(row)[1] > 1 and "im:name" not in row for row in rows)
            else []
        )

    def flatten(self, record: object, prefix: str = "") -> Flat:
        """A record's values by their dotted names. It stops once there are more than a table may have."""
        if not isinstance(record, dict):
            return {} if record is None else {"value": NOT_TEXT}
        flat: Flat = {}
        for key, value in record.items():
            if value is None or isinstance(value, str):
                flat[prefix + key] = value
            elif isinstance(value, dict):
                flat |= self.flatten(value, f"{prefix}{key[:_LONGEST_NAME]}.")
            elif (
                isinstance(value, list) and key == "comments" and all(map(_is_play_comment, value))
            ):
                for comment in reversed(
                    value
                ):  # Google Play lists the review itself here, beside the reply.
                    flat |= self.flatten(comment, f"{prefix}{key}.")
            elif (
                isinstance(value, list)
                and meaning(key).field == "text_part"
                and set(map(type, value)) == {str}
            ):
                flat[prefix + key] = "\n".join(value)
            elif isinstance(value, list | bytes):
                flat[prefix + key] = NOT_TEXT if value else None
            else:
                flat[prefix + key] = (
                    json.dumps(value) if isinstance(value, bool | float) else str(value)
                )
            if len(flat) > limits.MAX_COLUMNS:
                break
        return flat

    def _find(self, value: object) -> Iterator[object]:
        if isinstance(value, dict) and _is_flat(
            value
        ):  # Most records are, and a file may have millions.
            if self._likeness(tuple(value))[0]:
                yield value
            return
        rows = self._rows(value)
        if rows and any(map(self._is_review, rows[:_LOOKED_AT])):
            yield from rows  # All of them: one that lacks a field is rejected, and not passed over.
        elif isinstance(value, list):
            for item in _nested(value):
                yield from self._find(item)
        elif isinstance(value, dict):
            if self._is_review(value):
                yield value
                return
            shared = None
            for record in itertools.chain.from_iterable(map(self._find, _nested(value.values()))):
                shared = _shared(value) if shared is None else shared
                yield shared | record if shared and isinstance(record, dict) else record

    def _is_review(self, value: object) -> bool:
        """An app's own entry may have a date and a rating too, and is told apart by the reviews inside it."""
        if not isinstance(value, dict) or not self._merit(value)[0]:
            return False
        lists = (
            child
            for key, child in value.items()
            if isinstance(child, list) and not _NOT_REVIEWS.search(key)
        )
        return not any(map(self._holds_review, lists))

    def _holds_review(self, value: object) -> bool:
        if isinstance(value, dict) and self._merit(value)[0]:
            return True
        children = self._rows(value) or (value.values() if isinstance(value, dict) else [])
        return any(map(self._holds_review, _nested(children)))

    def _rows(self, value: object) -> list[Any]:
        """The value as a list of records, unless it has more items than the file may have rows."""
        if isinstance(value, list | dict) and len(value) > _LOOKED_AT:
            self._allowance.check_rows(len(value))
        return _rows_of(value)

    def _merit(self, value: object) -> tuple[bool, int]:
        return self._likeness(tuple(self.flatten(value)))

    def _tables_in(self, value: object) -> Iterator[list[Any]]:
        if (rows := _rows_of(value)) and all(isinstance(row, dict) for row in rows):
            yield rows
        children = (
            value.items()
            if isinstance(value, dict)
            else enumerate(value)
            if isinstance(value, list)
            else ()
        )
        for key, child in children:
            if key != "link" and child and type(child) in _NESTING and not _is_flat(child):
                yield from self._tables_in(child)


def _is_play_comment(value: object) -> bool:
    return isinstance(value, dict) and value.keys() <= {"userComment", "developerComment"}


def _is_flat(value: object) -> bool:
    """Whether it is an object that could be a row as it is: not too wide, and with no object or list inside."""
    return (
        type(value) is dict
        and len(value) <= limits.MAX_COLUMNS
        and _NESTING.isdisjoint(map(type, value.values()))
    )


def _nested(values: Iterable[object]) -> Iterator[object]:
    """The objects and lists among these values that are not empty."""
    return (value for value in values if value and type(value) in _NESTING)


def _shared(wrapper: dict[str, Any]) -> dict[str, str]:
    """What a wrapper says of all the reviews inside it. Each gets a copy, so only short names and codes count."""
    short = {
        key: value
        for key, value in wrapper.items()
        if isinstance(value, str) and len(value) <= _LONGEST_NAME
    }
    return {key: value for key, value in short.items() if meaning(key).field in _INHERITED}


def _rows_of(value: object) -> list[Any]:
    """The value as a list of records, whether it lists them, keys them by id, or holds columns as pandas does."""
    if (
        isinstance(value, dict)
        and isinstance(value.get("columns"), list)
        and isinstance(value.get("data"), list)
    ):
        value = [value["columns"], *value["data"]]
    if isinstance(value, list):
        if (
            len(value) > 1
            and all(isinstance(row, list) for row in value)
            and all(type(n) is str for n in value[0])
        ):
            return [dict(zip(value[0], row, strict=False)) for row in value[1:]]
        return value
    if not isinstance(value, dict) or len(value) < 2:
        return []
    columns = list(value.values())
    if all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    if not all(isinstance(column, dict) for column in columns):
        return []
    if all(column.keys() == columns[0].keys() for column in columns) and _are_labels(columns[0]):
        return [
            _with_id({name: column[index] for name, column in value.items()}, index)
            for index in columns[0]
        ]
    return (
        [_with_id(record, index) for index, record in value.items()] if _are_labels(value) else []
    )


def _are_labels(keys: Iterable[str]) -> bool:
    """Ids or row numbers, and not the names of columns."""
    return all(re.search(r"\d", key) and not meaning(key).field for key in keys)


def _with_id(record: dict[str, Any], label: str) -> dict[str, Any]:
    named = any(meaning(name).field == "review_id" for name in record)
    return record if named or re.fullmatch(r"\d{1,7}", label) else {"review_id": label, **record}
