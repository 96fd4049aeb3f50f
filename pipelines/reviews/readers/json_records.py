"""Finding the reviews inside JSON values, and flattening each to columns with dotted names."""

import functools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from pipelines.config import limits
from pipelines.reviews.readers.column_names import name_meaning
from pipelines.reviews.readers.file_limits import FileLimits
from pipelines.reviews.readers.json_parsing import JsonDocument
from pipelines.reviews.readers.table import (
    NOT_TEXT,
    PLACES_SCHEMA,
    Likeness,
    Table,
    check_width,
    in_chunks,
)

_CHUNK_ROWS = 50_000
_ROWS_TO_INSPECT = 50
_MAX_NAME_LENGTH = 200
_CONTAINER_TYPES = {dict, list}
_INHERITED_FIELDS = {"app", "app_name", "platform", "country"}
_LISTS_INSIDE_A_REVIEW = re.compile("repl|response|comments|history", re.IGNORECASE)

FlatRecord = dict[str, str | None]


def read_records(
    documents: Iterable[JsonDocument], file_limits: FileLimits, container: str, likeness: Likeness
) -> Table:
    """One table of all the reviews in some JSON documents."""
    source = file_limits.source
    rows = _ReviewFinder(likeness, file_limits).flat_rows(documents)
    names: dict[str, None] = {}  # A set that keeps its order.
    cells = []
    places = []
    height = 0
    for chunk in in_chunks(rows, _CHUNK_ROWS):
        records, lines, faults = zip(*chunk, strict=True)
        names |= dict.fromkeys(name for record in records for name in record)
        height += len(chunk)
        check_width(source, len(names))
        file_limits.check_rows(height)
        file_limits.check(height * len(names), limits.CELLS)
        cells.append(pl.DataFrame([_column(name, records) for name in names]))
        places.append(pl.DataFrame({"row": None, "line": lines, "fault": faults}, PLACES_SCHEMA))
    if not names:
        return Table(source, container, [], pl.DataFrame(schema=PLACES_SCHEMA))
    numbered = pl.concat(places).with_columns(row=pl.int_range(pl.len()) + 1)
    return Table(source, container, pl.concat(cells, how="diagonal").get_columns(), numbered)


def _column(name: str, records: Iterable[FlatRecord]) -> pl.Series:
    values = [record.get(name) for record in records]
    try:
        return pl.Series(name, values, pl.String)
    except (UnicodeError, TypeError):
        # JSON can escape half of an emoji, which no encoding can store.
        repaired = [
            value and value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            for value in values
        ]
        return pl.Series(name.encode(errors="replace").decode(), repaired, pl.String)


class _ReviewFinder:
    """Searches JSON for objects that have the required fields, however they are wrapped."""

    def __init__(self, likeness: Likeness, file_limits: FileLimits) -> None:
        self._likeness = functools.lru_cache(maxsize=1_000)(likeness)
        self._file_limits = file_limits

    def flat_rows(
        self, documents: Iterable[JsonDocument]
    ) -> Iterator[tuple[FlatRecord, int | None, str | None]]:
        """Each review's flattened record, line and fault. A broken line gives an empty record."""
        for document in documents:
            if document.fault:
                yield {}, document.line, document.fault
                continue
            found_any = False
            for record in self._find_reviews(document.value):
                found_any = True
                yield _flatten(record), document.line, None
            if not found_any:
                for record in self._likeliest_rows(document):
                    yield _flatten(record), document.line, None

    def _find_reviews(self, value: object) -> Iterator[object]:
        # Most records are flat, and a file may have millions, so they take a short cut.
        if isinstance(value, dict) and _is_flat(value):
            has_required_fields, _ = self._likeness(tuple(value))
            if has_required_fields:
                yield value
            return
        rows = self._checked_rows(value)
        if any(map(self._is_review, rows[:_ROWS_TO_INSPECT])):
            # Yield them all, so that a row which lacks a field is rejected and not silently lost.
            yield from rows
        elif isinstance(value, list):
            for item in _containers_among(value):
                yield from self._find_reviews(item)
        elif isinstance(value, dict):
            if self._is_review(value):
                yield value
            else:
                yield from self._find_in_wrapper(value)

    def _find_in_wrapper(self, wrapper: dict[str, Any]) -> Iterator[object]:
        """The reviews inside an object, each with the app and facets that the object gives."""
        inherited = None
        for child in _containers_among(wrapper.values()):
            for record in self._find_reviews(child):
                if inherited is None:
                    inherited = _inherited_fields(wrapper)
                yield inherited | record if inherited and isinstance(record, dict) else record

    def _likeliest_rows(self, document: JsonDocument) -> list[Any]:
        """Whatever looks most like rows, in a document where no names identify reviews.

        The rows' values may still show what they hold.
        """
        value = document.value
        tables = list(_tables_in(value))
        rows = []
        if tables:
            # The tables that mostly share the longest one's names are further pages of it.
            names = set(max(tables, key=len)[0])
            for table in tables:
                if len(names & table[0].keys()) > len(names | table[0].keys()) / 2:
                    rows += table
        if document.line and (not rows or self._count_fields(value) > self._count_fields(rows[0])):
            # In JSON Lines, the line itself is the likelier row.
            names_no_field = isinstance(value, dict) and not self._count_fields(value)
            return [] if names_no_field else [value]
        if len(rows) == 1:
            is_app_entry = "im:name" in rows[0]  # An empty page of Apple's feed has only this.
            return [] if is_app_entry or self._count_fields(rows[0]) <= 1 else rows
        return rows

    def _is_review(self, value: object) -> bool:
        """Whether an object has the required fields and no reviews inside it.

        An app's own entry may have a date and a rating too, but holds a list of its reviews.
        """
        if not isinstance(value, dict) or not self._has_required_fields(value):
            return False
        return not any(
            self._holds_review(child)
            for key, child in value.items()
            if isinstance(child, list) and not _LISTS_INSIDE_A_REVIEW.search(key)
        )

    def _holds_review(self, value: object) -> bool:
        if isinstance(value, dict) and self._has_required_fields(value):
            return True
        children: Iterable[object] = self._checked_rows(value)
        if not children and isinstance(value, dict):
            children = value.values()
        return any(map(self._holds_review, _containers_among(children)))

    def _checked_rows(self, value: object) -> list[Any]:
        """`_as_rows`, after checking that the value has no more items than a file may have rows."""
        if isinstance(value, list | dict) and len(value) > _ROWS_TO_INSPECT:
            self._file_limits.check_rows(len(value))
        return _as_rows(value)

    def _has_required_fields(self, value: object) -> bool:
        return self._likeness(tuple(_flatten(value)))[0]

    def _count_fields(self, value: object) -> int:
        return self._likeness(tuple(_flatten(value)))[1]


def _flatten(record: object, prefix: str = "") -> FlatRecord:
    """A record's values as text, by their dotted names. Stops once past the limit on columns."""
    if not isinstance(record, dict):
        return {} if record is None else {"value": NOT_TEXT}
    flat: FlatRecord = {}
    for key, value in record.items():
        if value is None or isinstance(value, str):
            flat[prefix + key] = value
        elif isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key[:_MAX_NAME_LENGTH]}.")
        elif isinstance(value, list) and key == "comments" and all(map(_is_play_comment, value)):
            # Google Play lists the review itself here, beside the developer's reply.
            for comment in reversed(value):
                flat |= _flatten(comment, f"{prefix}{key}.")
        else:
            flat[prefix + key] = _as_text(key, value)
        if len(flat) > limits.MAX_COLUMNS:
            break
    return flat


def _as_text(key: str, value: object) -> str | None:
    """The cell for a JSON value that is not a string, an object or null."""
    if isinstance(value, list) and name_meaning(key).field == "text_part":
        is_list_of_pros_or_cons = set(map(type, value)) == {str}
        if is_list_of_pros_or_cons:
            return "\n".join(value)
    if isinstance(value, list | bytes):
        return NOT_TEXT if value else None
    return json.dumps(value) if isinstance(value, bool | float) else str(value)


def _tables_in(value: object) -> Iterator[list[Any]]:
    """Every list of objects in a value, at any depth."""
    rows = _as_rows(value)
    if rows and all(isinstance(row, dict) for row in rows):
        yield rows
    children: Iterable[object] = ()
    if isinstance(value, dict):
        # Apple's feed has a list of links, which is never the reviews.
        children = (child for key, child in value.items() if key != "link")
    elif isinstance(value, list):
        children = value
    for child in _containers_among(children):
        if not _is_flat(child):
            yield from _tables_in(child)


def _is_play_comment(value: object) -> bool:
    return isinstance(value, dict) and value.keys() <= {"userComment", "developerComment"}


def _is_flat(value: object) -> bool:
    """Whether a value is an object that is not too wide, and holds no object or list."""
    return (
        type(value) is dict
        and len(value) <= limits.MAX_COLUMNS
        and _CONTAINER_TYPES.isdisjoint(map(type, value.values()))
    )


def _containers_among(values: Iterable[object]) -> Iterator[object]:
    """The objects and lists among these values that are not empty."""
    return (value for value in values if value and type(value) in _CONTAINER_TYPES)


def _inherited_fields(wrapper: dict[str, Any]) -> dict[str, str]:
    """The fields of a wrapper that apply to every review in it.

    Each review gets a copy, so only short values count.
    """
    return {
        key: value
        for key, value in wrapper.items()
        if isinstance(value, str)
        and len(value) <= _MAX_NAME_LENGTH
        and name_meaning(key).field in _INHERITED_FIELDS
    }


def _as_rows(value: object) -> list[Any]:
    """A value as a list of records, in any of the shapes that pandas writes. Otherwise empty."""
    if isinstance(value, list):
        return _rows_from_list(value)
    if not isinstance(value, dict) or len(value) < 2:
        return []
    # {"columns": ["a", "b"], "data": [[1, 2], ...]}
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return _rows_from_list([value["columns"], *value["data"]])
    children = list(value.values())
    first = children[0]
    # {"a": [1, ...], "b": [2, ...]}
    if all(isinstance(child, list) and len(child) == len(first) for child in children):
        return [dict(zip(value, row, strict=True)) for row in zip(*children, strict=True)]
    if not all(isinstance(child, dict) for child in children):
        return []
    # {"a": {"id1": 1, ...}, "b": {"id1": 2, ...}}
    if all(child.keys() == first.keys() for child in children) and _are_row_labels(first):
        return [
            _with_id({name: column[label] for name, column in value.items()}, label)
            for label in first
        ]
    # {"id1": {"a": 1, "b": 2}, ...}
    if _are_row_labels(value):
        return [_with_id(record, label) for label, record in value.items()]
    return []


def _rows_from_list(items: list[Any]) -> list[Any]:
    """The items themselves, unless they are a header followed by lists of values."""
    is_grid = len(items) > 1 and all(isinstance(item, list) for item in items)
    if is_grid and all(type(name) is str for name in items[0]):
        return [dict(zip(items[0], row, strict=False)) for row in items[1:]]
    return items


def _are_row_labels(keys: Iterable[str]) -> bool:
    """Whether keys are ids or row numbers, and not the names of columns."""
    return all(re.search(r"\d", key) and not name_meaning(key).field for key in keys)


def _with_id(record: dict[str, Any], label: str) -> dict[str, Any]:
    """Use a record's label as its id, unless it has an id or the label is a row number."""
    has_id = any(name_meaning(name).field == "review_id" for name in record)
    return record if has_id or re.fullmatch(r"\d{1,7}", label) else {"review_id": label, **record}
