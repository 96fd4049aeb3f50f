"""Users' ratings: a row for each rating, or a row for each item and a column for each rater."""

import contextlib
import datetime as dt
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from pipelines.audits.agreement.ratings import COLUMNS, Level, Ratings
from pipelines.errors import InputError
from pipelines.reviews.readers.sheets import Row, key, read_rows, refuse_thousands

_NAMES = {
    "item": (
        "item",
        "item_id",
        "unit",
        "unit_id",
        "subject",
        "subject_id",
        "task",
        "task_id",
        "review_id",
        "id",
    ),
    "rater": (
        "rater",
        "rater_id",
        "annotator",
        "annotator_id",
        "coder",
        "judge",
        "worker",
        "worker_id",
        "labeller",
    ),
    "label": ("label", "rating", "category", "answer", "annotation", "value", "score", "code"),
    "time": ("rated_at", "time", "timestamp", "created_at"),
    "seconds": ("seconds", "duration", "lead_time"),
}
_PROSE = (
    "text",
    "review",
    "sentence",
    "title",
    "note",
    "notes",
    "comment",
    "comments",
    "remark",
    "remarks",
)
_BLANK = ("na", "n/a", "nan", "null", "#n/a")
_MARKS = (".", "-")
"""These mean missing among numbers, and may be labels among others."""
_SPREADSHEET_ERRORS = ("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")

Entry = tuple[Row, str, str, str, str | None]
"""Where it is, and its item, question, rater and label."""


@dataclass(frozen=True)
class RatingsLayout:
    """What the flags say about a file. Columns are named as the user wrote them."""

    item: str | None = None
    rater: str | None = None
    labels: Sequence[str] = ()
    raters: Sequence[str] = ()
    where: Mapping[str, str] = field(default_factory=dict)
    order: Sequence[str] = ()
    transpose: bool = False


def read_ratings(
    path: Path, layout: RatingsLayout, level: Level | None = None
) -> tuple[Ratings, list[str]]:
    """The ratings, and notes on how they were read."""
    named = {name for names in _NAMES.values() for name in names} | set(
        map(key, (*layout.labels, *layout.raters))
    )
    rows = read_rows(path, lambda header: (False, len(named.intersection(map(key, header)))))
    columns = columns_of(rows)
    if not columns:
        raise InputError(
            f"{path} has no ratings; give the columns item, rater and label, or one column per rater."
        )
    found = {
        role: next((name for name in names if name in columns), None)
        for role, names in _NAMES.items()
    }
    flagged = {"item": layout.item, "rater": layout.rater}
    found |= {role: column_of(path, name, columns) for role, name in flagged.items() if name}
    rows, notes = chosen_rows(path, rows, layout.where), list[str]()
    in_columns = layout.transpose or (
        layout.raters and set(map(key, layout.raters)) <= set(columns)
    )
    shape = _long if found["rater"] and not in_columns else _wide
    entries = _given(list(shape(path, rows, columns, found, layout, notes)), notes)
    if layout.raters:
        wanted = {key(name) for name in layout.raters}
        if absent := wanted - {key(each[3]) for each in entries}:
            raise InputError(f"{path} has no rating by {min(absent)!r}; check --raters.")
        entries = [each for each in entries if key(each[3]) in wanted]
    if len(raters := {each[3] for each in entries}) < 2:
        raise InputError(
            f"{path} has ratings by {'only one rater' if raters else 'nobody'}; give the columns item, rater and "
            "label, or one column per rater, for two raters or more."
        )
    names, categories, values = _categories(entries, layout.order, level)
    turns = _turns(entries, found["time"], notes)
    table = pl.DataFrame(
        [
            (
                item,
                question,
                rater,
                names[label or ""],
                turn,
                seconds_in(row, found["seconds"] or ""),
            )
            for (row, item, question, rater, label), turn in zip(entries, turns, strict=True)
        ],
        COLUMNS,
        orient="row",
    )
    return Ratings.of(_without_repeats(table, notes), categories, values), notes


def columns_of(rows: Sequence[Row]) -> list[str]:
    """Those that have a value, in the file's order."""
    filled = {name for row in rows for name in row.cells}
    named = (name for header in dict.fromkeys(row.columns for row in rows) for name in header)
    return [name for name in dict.fromkeys(named) if name in filled]


def column_of(path: Path, name: str, columns: Sequence[str]) -> str:
    if key(name) not in columns:
        raise InputError(
            f"{path} has no column {name!r} with a value in it; choose among {', '.join(columns[:40])}."
        )
    return key(name)


def chosen_rows(path: Path, rows: list[Row], where: Mapping[str, str]) -> list[Row]:
    """`COLUMN=A,B` keeps the rows that have either, and `COLUMN!=A,B` the others."""
    columns = columns_of(rows)
    for name, written in where.items():
        column, wanted = (
            column_of(path, name, columns),
            {_spelling(each) for each in (written, *written.split(","))},
        )
        matches = [_spelling(row.cells.get(column, "")) in wanted for row in rows]
        if not any(matches):
            raise InputError(f"{path} has no row whose {column} is {written!r}; check --where.")
        rows = [
            row for row, match in zip(rows, matches, strict=True) if match != name.endswith("!")
        ]
    return rows


def is_blank(label: str | None) -> bool:
    return label is None or label.casefold() in (*_BLANK, *_MARKS)


def seconds_in(row: Row, column: str) -> float | None:
    """A number, or minutes and seconds as 1:05."""
    if clock := re.fullmatch(
        r"(?:(\d{1,2}):)?(\d{1,4}):(\d\d(?:\.\d+)?)", row.cells.get(column, "")
    ):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3])
    return None if is_blank(row.cells.get(column)) else row.number(column)


def as_number(label: str) -> float | None:
    with contextlib.suppress(ValueError):
        number = float(
            unicodedata.normalize("NFKC", label)
            .replace(",", ".")
            .replace("−", "-")
            .replace("_", " ")
        )
        return number + 0 if math.isfinite(number) and abs(number) < 1e15 else None
    return None


def _given(entries: list[Entry], notes: list[str]) -> list[Entry]:
    written = Counter(each[4] for each in entries if each[4] is not None)
    numeric = all(as_number(label) is not None for label in written if not is_blank(label))
    missing = sorted(
        label for label in written if is_blank(label) and (numeric or label not in _MARKS)
    )
    if missing:
        notes.append(
            f"Read as missing: {', '.join(f'“{each}” ({written[each]:,})' for each in missing)}."
        )
    names = {
        each[3].casefold(): each[3]
        for each in sorted(entries, key=lambda each: each[3], reverse=True)
    }
    return [
        (*each[:3], names[each[3].casefold()], each[4])
        for each in entries
        if each[4] not in (None, *missing)
    ]


def _long(
    path: Path,
    rows: list[Row],
    columns: list[str],
    found: dict[str, str | None],
    layout: RatingsLayout,
    notes: list[str],
) -> Iterator[Entry]:
    labels = [column_of(path, name, columns) for name in layout.labels] or [
        each for each in [found["label"]] if each
    ]
    item, rater = found["item"], found["rater"] or ""
    if not (item and labels):
        flag = "--label" if item else "--item"
        raise InputError(
            f"{path} has no column called {flag[2:]}; pass {flag} with one of {', '.join(columns[:40])}, "
            "or name the raters' columns with --raters."
        )
    filters = set(map(key, layout.where))
    if unused := [
        name for name in columns if name not in {*labels, *found.values(), *_PROSE, *filters}
    ]:
        notes.append(
            f"These columns were not read, and --where can choose rows by them: {', '.join(unused[:20])}."
        )
    for row in rows:
        if lacking := next((name for name in (item, rater) if name not in row.cells), None):
            raise row.error(f"it has no {lacking}; fill that in, or remove the row")
        for label in dict.fromkeys(labels):
            yield (
                row,
                row.cells[item],
                label if labels[1:] else "",
                row.cells[rater],
                row.cells.get(label),
            )


def _wide(
    path: Path,
    rows: list[Row],
    columns: list[str],
    found: dict[str, str | None],
    layout: RatingsLayout,
    notes: list[str],
) -> Iterator[Entry]:
    if layout.labels:
        raise InputError(
            f"--label is for a file with a row per rating, and {path} has no rater column; pass --rater."
        )
    seen = {
        name: {_spelling(row.cells[name]) for row in rows if name in row.cells} for name in columns
    }
    others = set[str]().union(*(seen[name] for name in columns[1:]))
    first_counts = (
        len(seen[columns[0]]) == len(rows) > 2 and len(seen[columns[0]] - others) > len(rows) / 2
    )
    measurements = len(others) > len(rows) and all(
        "." in each for each in seen[columns[0]] - others
    )
    name = found["rater" if layout.transpose else "item"] or (
        columns[0] if first_counts and not measurements else None
    )
    rest = [each for each in columns if each not in (name, *_PROSE, *map(key, layout.where))]
    rest = [each for each in rest if each not in (found["time"], found["seconds"])]
    kind = "items" if layout.transpose else "raters"
    named = f"{name} names the rows" if name else "the rows have no names"
    if not layout.raters or layout.transpose:
        notes.append(
            f"The {kind} are the columns {', '.join(rest[:12])}{' and more' * bool(rest[12:])}, and {named}."
        )
    found |= {"time": None, "seconds": None}
    for number, row in enumerate(rows, 1):
        if name and name not in row.cells:
            raise row.error(f"it has no {name}; fill that in, or remove the row")
        own = row.cells[name] if name else f"row {number}"
        for column in rest:
            item, rater = (column, own) if layout.transpose else (own, column)
            yield row, item, "", rater, row.cells.get(column)


def _without_repeats(table: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """An item that all its raters met again was asked again. Where only some did, they corrected themselves."""
    unit, own = ["item", "question"], ["item", "question", "rater"]
    table = table.sort("turn", maintain_order=True).with_columns(
        time=pl.int_range(1, pl.len() + 1).over(own), times=pl.len().over(own)
    )
    table = table.with_columns(
        again=(pl.col("times").n_unique().over(unit) == 1) & (pl.col("time") > 1)
    )
    table = table.with_columns(
        kept=pl.col("again").any().over(unit) | (pl.col("time") == pl.col("times"))
    )
    if asked := table.filter("again")["item"].n_unique():
        notes.append(
            f"All the raters rated {asked:,} of the items more than once, and each time counts."
        )
    if replaced := (~table["kept"]).sum():
        notes.append(
            f"A later rating of the same item by the same rater replaces {replaced:,} of the ratings."
        )
    numbered = pl.format("{} (time {})", "question", "time").str.strip_chars()
    return table.filter("kept").with_columns(
        question=pl.when("again").then(numbered).otherwise("question")
    )


def _spelling(label: str) -> str:
    """1 and 1.0 are one label, and so are Yes and yes."""
    return (
        " ".join(label.casefold().split())
        if (number := as_number(label)) is None
        else f"{number:.15g}"
    )


def _categories(
    entries: Sequence[Entry], order: Sequence[str], level: Level | None
) -> tuple[dict[str, str], list[str], list[float] | None]:
    """Each written label's category, the categories in order, and their values if they have any."""
    places = {each[4] or "": each[0] for each in reversed(entries)}
    if failed := next((written for written in _SPREADSHEET_ERRORS if written in places), None):
        raise places[failed].error(
            f"its label {failed!r} is a spreadsheet's error; correct it, or leave it blank"
        )
    has_decimal_commas = any(
        "," in written and as_number(written) is not None for written in places
    )
    for mark in ", ." if has_decimal_commas else ", ":
        refuse_thousands(((each[0], each[4]) for each in entries), mark)
    names = {written: _spelling(written) for written in places}
    if order:
        categories = list(dict.fromkeys(map(_spelling, order)))
        if stray := next(
            (written for written, name in names.items() if name not in categories), None
        ):
            raise places[stray].error(
                f"its label {stray[:40]!r} is not in --order; add it there, or correct it"
            )
    else:
        categories = sorted(set(names.values()), key=lambda name: (as_number(name) or 0, name))
    numbers = [number for name in categories if (number := as_number(name)) is not None]
    if len(numbers) == len(categories) and numbers == sorted(numbers):
        values: list[float] | None = numbers
    else:
        values = [float(place) for place in range(1, len(categories) + 1)] if order else None
    if values is None and level not in (None, "nominal"):
        stray = next(written for written, name in names.items() if as_number(name) is None)
        raise places[stray].error(
            f"--level {level} needs an order, and {stray[:40]!r} is no number; pass --order"
        )
    if level == "ratio" and values and values[0] < 0:
        raise InputError(
            f"A ratio scale starts at 0, and one label is {values[0]:g}; pass --level interval."
        )
    return names, categories, values


def _turns(entries: Sequence[Entry], column: str | None, notes: list[str]) -> list[float]:
    """By the time of each rating, or else by the order of the rows."""
    if column:
        with contextlib.suppress(KeyError, ValueError, OverflowError):
            times = (row.cells[column] for row, *_ in entries)
            return [
                dt.datetime.fromisoformat(time.upper()).timestamp()
                if (number := as_number(time)) is None
                else number
                for time in times
            ]
        notes.append(
            f"Not every {column} is a number or an ISO time, so the rows are taken to be in order of work."
        )
    places = {id(row): place for place, (row, *_) in reversed(list(enumerate(entries)))}
    return [float(places[id(row)]) for row, *_ in entries]
