"""Reading a user's file of ratings.

The long layout has a row for each rating. The wide layout has a row for each item and a column for
each rater.
"""

import dataclasses
import datetime as dt
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from pipelines.audits.agreement.ratings import COLUMNS, Level, Ratings
from pipelines.audits.cells import (
    BLANK_MARKS,
    as_number,
    filled_columns,
    filter_rows,
    is_blank,
    normalise_label,
    require_column,
    seconds_in,
)
from pipelines.errors import InputError
from pipelines.reviews.readers.sheets import Row, key, read_rows, refuse_thousands

# The column names that are recognised for each role, in order of preference.
_COLUMN_NAMES = {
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
# Columns of free text, which are never taken for raters.
_TEXT_COLUMNS = (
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
_SPREADSHEET_ERRORS = ("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")


@dataclass(frozen=True)
class _WrittenRating:
    """One rating as the file writes it. The label of an empty cell is the empty string."""

    row: Row
    item: str
    question: str
    rater: str
    label: str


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
    """Read the ratings, and return them with notes for the user on how they were read."""
    rows = _read_table(path, layout)
    columns = filled_columns(rows)
    if not columns:
        raise InputError(
            f"{path} has no ratings; "
            "give the columns item, rater and label, or one column per rater."
        )
    roles = _find_roles(path, columns, layout)
    rows = filter_rows(path, rows, layout.where)

    notes: list[str] = []
    raters_are_columns = layout.raters and set(map(key, layout.raters)) <= set(columns)
    if "rater" in roles and not (layout.transpose or raters_are_columns):
        written = list(_read_long(path, rows, columns, roles, layout, notes))
        time_column, seconds_column = roles.get("time"), roles.get("seconds")
    else:
        written = list(_read_wide(path, rows, columns, roles, layout, notes))
        # A wide row holds several ratings, so its times belong to none of them.
        time_column = seconds_column = None
    written = _drop_missing(_merge_rater_spellings(written), notes)
    written = _select_raters(path, written, layout.raters)

    category_of, categories, values = _find_categories(written, layout.order, level)
    turns = _order_of_work(written, time_column, notes)
    records = []
    for rating, turn in zip(written, turns, strict=True):
        seconds = seconds_in(rating.row, seconds_column) if seconds_column else None
        label = category_of[rating.label]
        records.append((rating.item, rating.question, rating.rater, label, turn, seconds))
    table = pl.DataFrame(records, COLUMNS, orient="row")
    return Ratings.of(_resolve_repeats(table, notes), categories, values), notes


def _read_table(path: Path, layout: RatingsLayout) -> list[Row]:
    """Read the rows, taking the line with the most expected column names as the header."""
    expected = {name for names in _COLUMN_NAMES.values() for name in names}
    expected.update(map(key, (*layout.labels, *layout.raters)))
    return read_rows(path, lambda header: (False, len(expected.intersection(map(key, header)))))


def _find_roles(path: Path, columns: list[str], layout: RatingsLayout) -> dict[str, str]:
    """The column for each role that the file has, such as "item" or "rater"."""
    roles = {}
    for role, names in _COLUMN_NAMES.items():
        present = [name for name in names if name in columns]
        if present:
            roles[role] = present[0]
    if layout.item:
        roles["item"] = require_column(path, layout.item, columns)
    if layout.rater:
        roles["rater"] = require_column(path, layout.rater, columns)
    return roles


def _read_long(
    path: Path,
    rows: list[Row],
    columns: list[str],
    roles: Mapping[str, str],
    layout: RatingsLayout,
    notes: list[str],
) -> Iterator[_WrittenRating]:
    """Read a row for each rating. Several label columns are several questions about the item."""
    label_columns = [require_column(path, name, columns) for name in layout.labels]
    if not label_columns and "label" in roles:
        label_columns = [roles["label"]]
    if "item" not in roles or not label_columns:
        role = "label" if "item" in roles else "item"
        raise InputError(
            f"{path} has no column called {role}; pass --{role} with one of "
            f"{', '.join(columns[:40])}, or name the raters' columns with --raters."
        )
    used = {*label_columns, *roles.values(), *_TEXT_COLUMNS, *map(key, layout.where)}
    unused = [name for name in columns if name not in used]
    if unused:
        notes.append(
            "These columns were not read, and --where can choose rows by them: "
            f"{', '.join(unused[:20])}."
        )
    for row in rows:
        item = _require_cell(row, roles["item"])
        rater = _require_cell(row, roles["rater"])
        for column in dict.fromkeys(label_columns):
            question = column if len(label_columns) > 1 else ""
            yield _WrittenRating(row, item, question, rater, row.cells.get(column, ""))


def _read_wide(
    path: Path,
    rows: list[Row],
    columns: list[str],
    roles: Mapping[str, str],
    layout: RatingsLayout,
    notes: list[str],
) -> Iterator[_WrittenRating]:
    """Read a row for each item and a column for each rater, or the reverse with --transpose."""
    if layout.labels:
        raise InputError(
            f"--label is for a file with a row per rating, and {path} has no rater column; "
            "pass --rater."
        )
    name_column = roles.get("rater" if layout.transpose else "item")
    if not name_column and _first_column_names_rows(rows, columns):
        name_column = columns[0]
    ignored = {name_column, roles.get("time"), roles.get("seconds")}
    ignored.update(_TEXT_COLUMNS, map(key, layout.where))
    label_columns = [column for column in columns if column not in ignored]

    if not layout.raters or layout.transpose:
        kind = "items" if layout.transpose else "raters"
        listed = ", ".join(label_columns[:12])
        if len(label_columns) > 12:
            listed += " and more"
        naming = f"{name_column} names the rows" if name_column else "the rows have no names"
        notes.append(f"The {kind} are the columns {listed}, and {naming}.")
    for number, row in enumerate(rows, 1):
        name = _require_cell(row, name_column) if name_column else f"row {number}"
        for column in label_columns:
            item, rater = (column, name) if layout.transpose else (name, column)
            yield _WrittenRating(row, item, "", rater, row.cells.get(column, ""))


def _first_column_names_rows(rows: list[Row], columns: list[str]) -> bool:
    """Whether the first column looks like ids: all different, and mostly in no other column."""

    def values_in(column: str) -> set[str]:
        return {normalise_label(row.cells[column]) for row in rows if column in row.cells}

    first = values_in(columns[0])
    others = {value for column in columns[1:] for value in values_in(column)}
    only_in_first = first - others
    looks_like_ids = len(first) == len(rows) > 2 and len(only_in_first) > len(rows) / 2
    # Measurements with decimals are all different too.
    looks_measured = len(others) > len(rows) and all("." in value for value in only_in_first)
    return looks_like_ids and not looks_measured


def _require_cell(row: Row, column: str) -> str:
    if column not in row.cells:
        raise row.error(f"it has no {column}; fill that in, or remove the row")
    return row.cells[column]


def _merge_rater_spellings(ratings: list[_WrittenRating]) -> list[_WrittenRating]:
    """Give names that differ only in case the one spelling that sorts first."""
    spellings: dict[str, str] = {}
    for name in sorted({rating.rater for rating in ratings}):
        spellings.setdefault(name.casefold(), name)
    return [
        dataclasses.replace(rating, rater=spellings[rating.rater.casefold()]) for rating in ratings
    ]


def _drop_missing(ratings: list[_WrittenRating], notes: list[str]) -> list[_WrittenRating]:
    """Drop empty cells, and labels such as NA that stand for a missing rating."""
    counts = Counter(rating.label for rating in ratings if rating.label)
    missing = {label for label in counts if is_blank(label)}
    is_numeric = all(as_number(label) is not None for label in counts.keys() - missing)
    if not is_numeric:
        missing -= set(BLANK_MARKS)
    if missing:
        listed = ", ".join(f"“{label}” ({counts[label]:,})" for label in sorted(missing))
        notes.append(f"Read as missing: {listed}.")
    return [rating for rating in ratings if rating.label and rating.label not in missing]


def _select_raters(
    path: Path, ratings: list[_WrittenRating], names: Sequence[str]
) -> list[_WrittenRating]:
    """Keep the ratings by the named raters, or by everyone. Two raters or more must remain."""
    if names:
        wanted = {key(name) for name in names}
        absent = wanted - {key(rating.rater) for rating in ratings}
        if absent:
            raise InputError(f"{path} has no rating by {min(absent)!r}; check --raters.")
        ratings = [rating for rating in ratings if key(rating.rater) in wanted]
    raters = {rating.rater for rating in ratings}
    if len(raters) < 2:
        raise InputError(
            f"{path} has ratings by {'only one rater' if raters else 'nobody'}; give the columns "
            "item, rater and label, or one column per rater, for two raters or more."
        )
    return ratings


def _resolve_repeats(table: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Deal with units that a rater rated more than once.

    If all of a unit's raters rated it equally often, it was asked again, and each occasion becomes
    a question of its own. Otherwise the repeats are corrections, and each rater's last one is kept.
    """
    unit = ["item", "question"]
    unit_and_rater = [*unit, "rater"]
    table = table.sort("turn", maintain_order=True).with_columns(
        occasion=pl.int_range(1, pl.len() + 1).over(unit_and_rater),
        occasions=pl.len().over(unit_and_rater),
    )
    equally_often = pl.col("occasions").n_unique().over(unit) == 1
    is_last = pl.col("occasion") == pl.col("occasions")
    table = table.with_columns(asked_again=equally_often & (pl.col("occasion") > 1))
    table = table.with_columns(keep=pl.col("asked_again").any().over(unit) | is_last)

    asked_again = table.filter("asked_again")["item"].n_unique()
    if asked_again:
        notes.append(
            f"All the raters rated {asked_again:,} of the items more than once, "
            "and each time counts."
        )
    replaced = (~table["keep"]).sum()
    if replaced:
        notes.append(
            "A later rating of the same item by the same rater replaces "
            f"{replaced:,} of the ratings."
        )
    numbered = pl.format("{} (time {})", "question", "occasion").str.strip_chars()
    return table.filter("keep").with_columns(
        question=pl.when("asked_again").then(numbered).otherwise("question")
    )


def _find_categories(
    ratings: Sequence[_WrittenRating], order: Sequence[str], level: Level | None
) -> tuple[dict[str, str], list[str], list[float] | None]:
    """Each written label's category, the categories in order, and their values if they have any."""
    first_row = {rating.label: rating.row for rating in reversed(ratings)}
    _refuse_spreadsheet_damage(ratings, first_row)
    category_of = {label: normalise_label(label) for label in first_row}
    if order:
        categories = list(dict.fromkeys(map(normalise_label, order)))
        for label, category in category_of.items():
            if category not in categories:
                raise first_row[label].error(
                    f"its label {label[:40]!r} is not in --order; add it there, or correct it"
                )
    else:
        categories = sorted(
            set(category_of.values()), key=lambda category: (as_number(category) or 0, category)
        )

    numbers = [number for number in map(as_number, categories) if number is not None]
    if len(numbers) == len(categories) and numbers == sorted(numbers):
        values = numbers
    elif order:
        values = [float(rank) for rank in range(1, len(categories) + 1)]
    elif level in (None, "nominal"):
        return category_of, categories, None
    else:
        label = next(label for label, name in category_of.items() if as_number(name) is None)
        raise first_row[label].error(
            f"--level {level} needs an order, and {label[:40]!r} is no number; pass --order"
        )
    if level == "ratio" and values[0] < 0:
        raise InputError(
            f"A ratio scale starts at 0, and one label is {values[0]:g}; pass --level interval."
        )
    return category_of, categories, values


def _refuse_spreadsheet_damage(
    ratings: Sequence[_WrittenRating], first_row: Mapping[str, Row]
) -> None:
    """Refuse a label that is a formula's error, or that may have a thousands separator."""
    for error in _SPREADSHEET_ERRORS:
        if error in first_row:
            raise first_row[error].error(
                f"its label {error!r} is a spreadsheet's error; correct it, or leave it blank"
            )
    separators = [",", " "]
    has_decimal_commas = any("," in label and as_number(label) is not None for label in first_row)
    if has_decimal_commas:
        separators.append(".")
    for separator in separators:
        refuse_thousands(((rating.row, rating.label) for rating in ratings), separator)


def _order_of_work(
    ratings: Sequence[_WrittenRating], time_column: str | None, notes: list[str]
) -> list[float]:
    """A number that puts each rating in order: its time if all have one, or else its row."""
    if time_column:
        try:
            return [_parse_time(rating.row.cells[time_column]) for rating in ratings]
        except (KeyError, ValueError, OverflowError):
            notes.append(
                f"Not every {time_column} is a number or an ISO time, "
                "so the rows are taken to be in order of work."
            )
    # The ratings in one row share a position.
    positions: dict[int, float] = {}
    for position, rating in enumerate(ratings):
        positions.setdefault(id(rating.row), float(position))
    return [positions[id(rating.row)] for rating in ratings]


def _parse_time(cell: str) -> float:
    number = as_number(cell)
    return dt.datetime.fromisoformat(cell.upper()).timestamp() if number is None else number
