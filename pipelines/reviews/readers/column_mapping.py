"""Deciding which column holds each field.

The user's `--map` comes first, then the layout, then the columns' names, and last their values.
In `user_map`, an empty column name says that the file does not have that field.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from pipelines.config.input import Field
from pipelines.errors import InputError
from pipelines.reviews.readers import column_choice, column_values
from pipelines.reviews.readers.column_names import (
    FIELDS,
    REQUIRED,
    Match,
    has_word,
    name_key,
    name_meaning,
)
from pipelines.reviews.readers.column_values import (
    MIN_ROWS_TO_JUDGE,
    ColumnProfile,
    TableProfile,
    mostly,
)
from pipelines.reviews.readers.layouts.layout import Layout
from pipelines.reviews.readers.layouts.registry import UNKNOWN, recognise
from pipelines.reviews.readers.missing_fields import (
    looks_like_a_value,
    map_flag,
    refuse_missing_fields,
)
from pipelines.reviews.readers.table import Likeness, Table
from pipelines.reviews.readers.times import look_like_times

_IDENTIFIER = re.compile(r"[A-Za-z_.]+")
_TIME_OF_DAY = r"\d\d?(:\d\d|[時时시])"


@dataclass(frozen=True)
class MappedColumns:
    """The columns of a table that are used. All others are dropped."""

    fields: dict[str, pl.Series]
    """The column of each field and layout extra, and `clock` for a separate time of day."""
    text_parts: list[pl.Series]
    """Columns such as pros and cons, which are appended to the text."""
    authors: list[pl.Series]
    """Columns that identify the reviewer. They help to find repeated rows, and are not stored."""
    notes: list[str]


def header_likeness(user_map: Mapping[Field, str]) -> Likeness:
    """A function that scores how much a row of names looks like the header of a review export."""
    mapped_fields = {name_key(column): field for field, column in user_map.items() if column}

    def field_of(name: str) -> str | None:
        if name_key(name) in mapped_fields:
            return mapped_fields[name_key(name)]
        field, match = name_meaning(name)
        # A review that says "bad update" is partly known too, so a weak match needs a name's form.
        return field if match < Match.PARTLY_KNOWN or _IDENTIFIER.fullmatch(name) else None

    def likeness(names: Sequence[str]) -> tuple[bool, int]:
        fields = set(map(field_of, names)) - {None}
        if "edited_at" in fields:
            fields.add("created_at")
        is_usable = recognise(names) is not UNKNOWN or fields >= set(REQUIRED)
        return is_usable, len(fields)

    return likeness


def has_text_column(header: Sequence[str], user_map: Mapping[Field, str]) -> bool:
    mapped = {name_key(user_map.get(field) or "") for field in ("title", "text")}
    return any(
        name_meaning(name).field in ("title", "text", "text_part") or name_key(name) in mapped
        for name in header
    )


def map_columns(table: Table, layout: Layout, user_map: Mapping[Field, str]) -> MappedColumns:
    """Assign a table's columns to fields. Raises if a needed field is missing or ambiguous."""
    mapper = _ColumnMapper(table, user_map)
    mapper.assign_from_user_and_layout(layout)
    mapper.assign_by_name()
    text_parts = [] if "text" in user_map else mapper.find_text_parts()
    mapper.assign_remaining_or_refuse(REQUIRED if text_parts else (*REQUIRED, "text"))
    mapper.assign_time_of_day()
    chosen = mapper.chosen
    if "review_id" in chosen and "review_id" not in user_map and not layout.platform:
        _refuse_shared_ids(chosen, table.source)
    return MappedColumns(
        fields={field: column.values for field, column in chosen.items()},
        text_parts=[column.values for column in text_parts],
        authors=[column.values for column in mapper.profile.author_columns],
        notes=mapper.notes_on_dropped_titles(),
    )


class _ColumnMapper:
    """The steps of `map_columns`, which each add to `chosen`."""

    def __init__(self, table: Table, user_map: Mapping[Field, str]) -> None:
        self._table = table
        self._user_map = user_map
        self._declined: set[str] = {field for field, name in user_map.items() if not name}
        self.profile = TableProfile(table.source, list(map(ColumnProfile, table.columns)))
        self.chosen: dict[str, ColumnProfile] = {}

    def assign_from_user_and_layout(self, layout: Layout) -> None:
        for user_field, name in self._user_map.items():
            self._assign_named(user_field, name)
        for field, names in (*layout.columns.items(), *layout.extras.items()):
            for name in names:
                self._assign_named(field, name)
        if self._user_map.get("created_at") and "created_at" in self.chosen:
            # The user has said which time counts, so no edit time may override it.
            self.chosen.pop("edited_at", None)
            self._declined.add("edited_at")

    def assign_by_name(self) -> None:
        for field in filter(self._lacks, FIELDS):
            named = self._unused_named(field)
            column = column_choice.choose_by_name(field, named, self.profile)
            if column is None and field not in REQUIRED:
                # A blank `review_text` means that there is no text. Assigning it keeps another
                # column from being taken for the text.
                column = next(filter(_is_blank_and_well_named, named), None)
            if column:
                self.chosen[field] = column
        has_only_edit_time = self._lacks("created_at") and "edited_at" in self.chosen
        if has_only_edit_time and not column_choice.is_load_time(
            self.chosen["edited_at"], self.profile
        ):
            self.chosen["created_at"] = self.chosen.pop("edited_at")

    def find_text_parts(self) -> list[ColumnProfile]:
        """Columns of pros and cons and, if there are any, every other unused column of prose."""
        named = self._unused_named("text_part")
        parts = [column for column in named if column_values.are_phrases(column.sample)]
        if parts:
            parts += column_choice.candidates_by_values("text", self._unused(), self.profile)
        # Reverse order of name puts pros before cons, whatever the file's order.
        return sorted(parts, key=lambda part: name_key(part.name), reverse=True)

    def assign_remaining_or_refuse(self, needed: Sequence[str]) -> None:
        """Find needed fields by their values alone, and refuse the table if that fails."""
        candidates = {
            field: column_choice.candidates_by_values(field, self._unused(), self.profile)
            for field in filter(self._lacks, needed)
        }
        has_header = not any(map(looks_like_a_value, self._table.header))
        has_enough_rows = self._table.places.height >= MIN_ROWS_TO_JUDGE
        if has_header and has_enough_rows and all(candidates.values()):
            for field, columns in candidates.items():
                column = column_choice.unambiguous(field, columns, self.profile)
                if column:
                    self.chosen[field] = column
        for field in filter(self._lacks, REQUIRED):
            self._assign_despite_values(field)
        missing = [*filter(self._lacks, needed), *sorted(self._declined & set(REQUIRED))]
        refuse_missing_fields(self._table, {field: candidates.get(field, []) for field in missing})

    def assign_time_of_day(self) -> None:
        """Assign `clock` if the dates have no time of day and another column does."""
        if self.chosen["created_at"].sample.str.contains(_TIME_OF_DAY).any():
            return
        for column in self._unused():
            is_named = column.field == "created_at" or has_word(column.name, "clock")
            if is_named and mostly(column.sample.str.contains(rf"^\D{{0,5}}{_TIME_OF_DAY}")):
                self.chosen["clock"] = column
                return

    def notes_on_dropped_titles(self) -> list[str]:
        if not self._lacks("title"):
            return []
        return [
            f"{self._table.source}: {column.name} names people or places, so it was left out; "
            f"{map_flag('title', column.name)} loads it."
            for column in self._unused_named("title")
            if len(column.sample)
        ]

    def _assign_named(self, field: str, name: str) -> None:
        """Give a field that lacks one the column with this name, preferring the exact spelling."""
        unused = self._unused()
        found = [column for column in unused if column.name == name]
        if not found:
            found = [column for column in unused if name_key(column.name) == name_key(name)]
        if found and self._lacks(field):
            self.chosen[field] = column_choice.one_of_same_name(found, self.profile)

    def _assign_despite_values(self, field: str) -> None:
        """Assign a well-named column whose values are unusable, so that the error is about them."""
        named = [each for each in self._unused_named(field) if each.match < Match.PARTLY_KNOWN]
        _refuse_load_time_or_average(field, named, self.profile)
        if named:
            self.chosen[field] = min(named, key=lambda column: (not column.filled, column.match))

    def _lacks(self, field: str) -> bool:
        return field not in self.chosen and field not in self._declined

    def _unused(self) -> list[ColumnProfile]:
        return [column for column in self.profile.columns if column not in self.chosen.values()]

    def _unused_named(self, field: str) -> list[ColumnProfile]:
        return [column for column in self._unused() if column.field == field]


def _is_blank_and_well_named(column: ColumnProfile) -> bool:
    return not len(column.sample) and column.match <= Match.SPECIFIC


def _refuse_load_time_or_average(
    field: str, named: Sequence[ColumnProfile], table: TableProfile
) -> None:
    """Raise for a column whose values would load without error, yet give wrong results."""
    for column in named:
        place = table.place_that_determines(column) if field == "rating" else None
        if place:
            cause = (
                f"is the same for every review of one {place.name}, so it is an average; "
                "export their own ratings"
            )
        elif field == "created_at" and look_like_times(column.sample):
            cause = (
                "hardly varies, so it is the time of loading; "
                "export the reviews' own dates, exact and not relative"
            )
        else:
            continue
        raise InputError(
            f"{table.source}: {column.name} {cause}, "
            f"or pass {map_flag(field, column.name)} to use it."
        )


def _refuse_shared_ids(chosen: Mapping[str, ColumnProfile], source: str) -> None:
    """Raise if different rows share a doubtful id.

    They may be edits of one review, or the id may be a reviewer's or a position on a page.
    """
    ids = chosen["review_id"]
    numbering_restarts = (
        len(ids.values) >= MIN_ROWS_TO_JUDGE
        and ids.values.n_unique() <= len(ids.values) / 2
        and column_values.are_row_numbers(ids.values)
    )
    is_doubtful = ids.match >= Match.COMMON or numbering_restarts
    if not is_doubtful or not ids.values.is_duplicated().any():
        return
    compared = [field for field in ("review_id", *REQUIRED, "text") if field in chosen]
    rows = pl.DataFrame({field: chosen[field].values for field in compared})
    rows = rows.filter(pl.col("review_id") != "")
    sharing = rows.n_unique() - rows["review_id"].n_unique()
    if sharing:
        raise InputError(
            f"{source}: {sharing:,} rows share their {ids.name} with a different row; pass "
            f"{map_flag('review_id', ids.name)} if they are edits of one review, "
            "or --map review_id= if they are other reviews."
        )
