"""Which column holds each field: as the user says, else as the layout does, else by its name and its values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from pipelines.config.input import Field
from pipelines.errors import InputError
from pipelines.reviews.readers import column_choice, column_values, missing_fields
from pipelines.reviews.readers.column_names import FIELDS, REQUIRED, Match, key, meaning, speaks_of
from pipelines.reviews.readers.column_values import FEWEST_TO_JUDGE, Column, Columns, mostly
from pipelines.reviews.readers.layouts.layout import Layout
from pipelines.reviews.readers.layouts.registry import UNKNOWN, recognise
from pipelines.reviews.readers.missing_fields import flag
from pipelines.reviews.readers.table import Likeness, Table
from pipelines.reviews.readers.times import look_like_times

_IDENTIFIER = re.compile(r"[A-Za-z_.]+")
_CLOCK = r"\d\d?(:\d\d|[時时시])"


def header_likeness(told: Mapping[Field, str]) -> Likeness:
    named = {key(column): field for field, column in told.items() if column}

    def field_of(name: str) -> str | None:
        field, match = meaning(
            name
        )  # A cell that says "bad update" is partly known too, and is no heading.
        return named.get(key(name)) or (
            field if match < Match.PARTLY_KNOWN or _IDENTIFIER.fullmatch(name) else None
        )

    def likeness(names: Sequence[str]) -> tuple[bool, int]:
        fields = set(map(field_of, names)) - {None}
        fields |= {"created_at"} if "edited_at" in fields else set()
        known = recognise(names) is not UNKNOWN
        return known or fields >= set(REQUIRED), len(fields)

    return likeness


def has_words(header: Sequence[str], told: Mapping[Field, str]) -> bool:
    chosen = {key(told.get(field) or "") for field in ("title", "text")}
    return any(
        meaning(name).field in ("title", "text", "text_part") or key(name) in chosen
        for name in header
    )


@dataclass(frozen=True)
class Mapped:
    """No other column of the table goes further."""

    fields: dict[str, pl.Series]
    """Also the layout's extras, and `clock` where the time of day has a column of its own."""
    more_text: list[pl.Series]
    """Pros, cons and the like."""
    people: list[pl.Series]
    notes: list[str]


def map_columns(table: Table, layout: Layout, told: Mapping[Field, str]) -> Mapped:
    columns = Columns(table.source, [Column(values) for values in table.columns])
    chosen = _as_told_or_known(columns, layout, told)
    declined: set[str] = {field for field, name in told.items() if not name}
    if told.get("created_at") and "created_at" in chosen:  # The user has said which time counts.
        chosen.pop("edited_at", None)
        declined.add("edited_at")

    def free(*fields: str | None) -> list[Column]:
        return [
            it
            for it in columns.all
            if it not in chosen.values() and (not fields or it.field in fields)
        ]

    def lacking(fields: Sequence[str]) -> list[str]:
        return [field for field in fields if field not in chosen and field not in declined]

    for field in lacking(FIELDS):
        named = free(field)
        # A blank `review_text` says that there is no text, so that no other column is taken for it.
        blank = (
            it
            for it in named
            if not len(it.sample) and it.match <= Match.SPECIFIC and field not in REQUIRED
        )
        if column := column_choice.by_name(field, named, columns) or next(blank, None):
            chosen[field] = column
    if (
        lacking(["created_at"])
        and "edited_at" in chosen
        and not column_choice.is_load_time(chosen["edited_at"], columns)
    ):
        chosen["created_at"] = chosen.pop("edited_at")
    parts = (
        []
        if "text" in told
        else [it for it in free("text_part") if column_values.are_phrases(it.sample)]
    )
    if parts:  # Then a verdict under any name is one more part.
        parts += column_choice.by_values("text", free(), columns)
        parts.sort(
            key=lambda part: key(part.name), reverse=True
        )  # Pros before cons, whatever the file's order.

    missing = lacking(REQUIRED if parts else (*REQUIRED, "text"))
    likely = {field: column_choice.by_values(field, free(), columns) for field in missing}
    has_header = not any(map(missing_fields.is_a_value, table.header))
    if table.places.height >= FEWEST_TO_JUDGE and has_header and all(likely.values()):
        chosen |= {
            field: it
            for field in likely
            if (it := column_choice.certain(field, likely[field], columns))
        }
    for field in lacking(
        REQUIRED
    ):  # An unusable column keeps its field, so that the error speaks of its values.
        named = [it for it in free(field) if it.match < Match.PARTLY_KNOWN]
        _refuse_load_time_or_average(field, named, columns)
        if named:
            chosen[field] = min(named, key=lambda column: (not column.filled, column.match))
    unfound = lacking(missing) + sorted(declined & set(REQUIRED))
    missing_fields.insist_on_fields(table, {field: likely.get(field, []) for field in unfound})

    if clock := _clock_beside(chosen["created_at"], free()):
        chosen["clock"] = clock
    if "review_id" in chosen and "review_id" not in told and not layout.platform:
        _refuse_shared_ids(chosen, table.source)
    notes = [
        f"{table.source}: {it.name} names people or places, so it was left out; {flag('title', it.name)} loads it."
        for it in free("title")
        if lacking(["title"]) and len(it.sample)
    ]
    return Mapped(
        {field: column.values for field, column in chosen.items()},
        [part.values for part in parts],
        [person.values for person in columns.people],
        notes,
    )


def _as_told_or_known(
    columns: Columns, layout: Layout, told: Mapping[Field, str]
) -> dict[str, Column]:
    chosen: dict[str, Column] = {}
    wanted = [
        *((field, [name]) for field, name in told.items()),
        *layout.columns.items(),
        *layout.extras.items(),
    ]
    declined = {field for field, name in told.items() if not name}
    for part, names in wanted:
        for name in names:
            free = [column for column in columns.all if column not in chosen.values()]
            found = [it for it in free if it.name == name] or [
                it for it in free if key(it.name) == key(name)
            ]
            if found and part not in {*chosen, *declined}:
                chosen[part] = column_choice.only(found, columns)
    return chosen


def _refuse_load_time_or_average(field: str, named: Sequence[Column], columns: Columns) -> None:
    """Such a column has values that would load, and give wrong results."""
    for column in named:
        if field == "created_at" and look_like_times(column.sample):
            cause = "hardly varies, so it is the time of loading; export the reviews' own dates, exact and not relative"
        elif field == "rating" and (place := columns.place_that_decides(column)):
            cause = f"is the same for every review of one {place.name}, so it is an average; export their own ratings"
        else:
            continue
        raise InputError(
            f"{columns.source}: {column.name} {cause}, or pass {flag(field, column.name)} to use it."
        )


def _clock_beside(days: Column, columns: Sequence[Column]) -> Column | None:
    """The time of day, where it has a column of its own."""
    if days.sample.str.contains(_CLOCK).any():
        return None
    named = (
        column
        for column in columns
        if column.field == "created_at" or speaks_of(column.name, "clock")
    )
    return next(
        (column for column in named if mostly(column.sample.str.contains(rf"^\D{{0,5}}{_CLOCK}"))),
        None,
    )


def _refuse_shared_ids(chosen: Mapping[str, Column], source: str) -> None:
    """An `id` that different rows share is an edited review's, or else a reviewer's or a place on a page."""
    ids = chosen["review_id"]
    restarts = (
        column_values.are_row_numbers(ids.values)
        and 2 * ids.values.n_unique() <= len(ids.values) >= FEWEST_TO_JUDGE
    )
    doubtful = ids.match >= Match.COMMON or restarts
    if not doubtful or not ids.values.is_duplicated().any():
        return
    rows = pl.DataFrame(
        {part: chosen[part].values for part in ("review_id", *REQUIRED, "text") if part in chosen}
    )
    rows = rows.filter(pl.col("review_id") != "")
    if extra := rows.n_unique() - rows["review_id"].n_unique():
        raise InputError(
            f"{source}: {extra:,} rows share their {ids.name} with a different row; pass {flag('review_id', ids.name)} "
            "if they are edits of one review, or --map review_id= if they are other reviews."
        )
