"""Which column holds each field: as the user says, else as the layout does, else by its name and its values."""

from collections.abc import Callable, Mapping, Sequence

import polars as pl

from pipelines.config.reading import Field
from pipelines.errors import InputError
from pipelines.exports import suggestions
from pipelines.exports.cells import tidy
from pipelines.exports.facets import known_platform
from pipelines.exports.layouts.layout import Layout
from pipelines.exports.layouts.registry import UNKNOWN, recognise
from pipelines.exports.ratings import look_like_ratings
from pipelines.exports.synonyms import FIELDS, REQUIRED, key, meaning
from pipelines.exports.table import Likeness, Table
from pipelines.exports.times import look_like_times, parse_times

_COMMON_WORD = 2
_MUST_BE_CERTAIN = ("review_id", "created_at", "rating", "title", "text")
_SAMPLE = 2_000


def header_likeness(told: Mapping[Field, str]) -> Likeness:
    named = {key(column): field for field, column in told.items() if column}

    def likeness(names: Sequence[str]) -> tuple[bool, int]:
        fields = {named.get(key(name)) or meaning(name)[0] for name in names} - {None}
        fields |= {"created_at"} if "edited_at" in fields else set()
        known = recognise(names) is not UNKNOWN
        return known or fields >= set(REQUIRED), len(fields)

    return likeness


def has_words(header: Sequence[str], told: Mapping[Field, str]) -> bool:
    chosen = {key(told.get(field) or "") for field in ("title", "text")}
    return any(meaning(name)[0] in ("title", "text") or key(name) in chosen for name in header)


def map_columns(table: Table, layout: Layout, told: Mapping[Field, str]) -> dict[str, pl.Series]:
    """The column of each field that the table has, and of the layout's extras. No other column goes further."""
    chosen: dict[str, pl.Series] = {}

    def unused() -> list[pl.Series]:
        return [column for column in table.columns if not any(column is taken for taken in chosen.values())]

    for field, name in told.items():
        if name and (found := _first_named([name], table.columns, table.source)) is not None:
            chosen[field] = found
    declined: set[str] = {field for field, name in told.items() if not name}
    declined |= {"edited_at"} if "created_at" in chosen else set()  # The user has said which time counts.
    for part, names in {**layout.columns, **layout.extras}.items():
        if part not in {*chosen, *declined} and (found := _first_named(names, unused(), table.source)) is not None:
            chosen[part] = found
    for part in FIELDS:
        if part not in {*chosen, *declined} and (found := _by_synonym(part, unused(), table.source)) is not None:
            chosen[part] = found
    if "created_at" not in chosen and "edited_at" in chosen:
        chosen["created_at"] = chosen.pop("edited_at")
    if (clock := _clock_beside(chosen.get("created_at"), unused())) is not None:
        chosen["clock"] = clock
    suggestions.insist_on_fields(table, set(chosen) | declined - set(REQUIRED), unused())
    return chosen


def _first_named(names: Sequence[str], columns: Sequence[pl.Series], source: str) -> pl.Series | None:
    for name in names:
        found = [column for column in columns if column.name == name]
        found = found or [column for column in columns if key(column.name) == key(name)]
        if found:
            return _only(found, name, source)
    return None


def _only(namesakes: Sequence[pl.Series], name: str, source: str) -> pl.Series:
    """Of columns with one name, the one that has values. Records in JSON may spell the name differently."""
    filled = [column for column in namesakes if len(_sample(column))] or namesakes
    if any(not column.equals(filled[0]) for column in filled[1:]):
        raise InputError(f"{source} has more than one {name} column; remove or rename all but one.")
    return filled[0]


def _by_synonym(field: str, columns: Sequence[pl.Series], source: str) -> pl.Series | None:
    ranked = [(meaning(column.name)[1], column) for column in columns if meaning(column.name)[0] == field]
    if own := [column for rank, column in ranked if rank == 0]:
        found = _only(own, field, source)
        if len(ranked) == len(own) or _sample(found).count():
            return found
    plausible = _PLAUSIBLE.get(field, lambda _: True)
    filled = [(rank, column) for rank, column in ranked if _sample(column).count()]
    sound = [(rank, column) for rank, column in filled if plausible(_sample(column))]
    if not sound:  # A required field keeps its column, so that the error is about its values.
        return next((column for rank, column in filled + ranked if field in REQUIRED or rank < _COMMON_WORD), None)
    best = [column for rank, column in sound if rank == min(rank for rank, _ in sound)]
    if field == "created_at" and len(best) > 1 and _same_days(best):
        return max(best, key=lambda column: _sample(column).n_unique())
    rivals = [column for column in best if not column.equals(best[0])]
    if rivals and field in _MUST_BE_CERTAIN:
        flags = " or ".join(suggestions.flag(field, column.name) for column in (best[0], *rivals))
        raise InputError(f"{source} has more than one column that could be {field}; pass {flags}.")
    return best[0]


def _sample(column: pl.Series) -> pl.Series:
    return tidy(column.filter(column != "").head(_SAMPLE)).drop_nulls()


def _same_days(columns: Sequence[pl.Series]) -> bool:
    """Whether the columns are one time in several spellings, such as a date and its epoch."""
    for order in ("dmy", "mdy"):
        try:
            times = [parse_times(tidy(column.head(_SAMPLE)), "UTC", order, "").frame["time"] for column in columns]
        except InputError:
            continue
        if all((time - times[0]).dt.total_hours().abs().lt(38).all() for time in times[1:]):
            return True
    return False


def _clock_beside(days: pl.Series | None, columns: Sequence[pl.Series]) -> pl.Series | None:
    """The time of day, where it has a column of its own."""
    if days is None or _sample(days).str.contains(":").any():
        return None
    named = (column for column in columns if meaning(column.name)[0] == "created_at" or key(column.name) in _CLOCKS)
    return next((column for column in named if _mostly(_sample(column).str.contains(r"^\d\d?:\d\d"))), None)


def _are_ids(values: pl.Series) -> bool:
    """Not the app's own id, which would make every review an edit of one."""
    return 2 * values.n_unique() >= len(values)


def _mostly(truths: pl.Series) -> bool:
    return 2 * truths.sum() > truths.count()


_CLOCKS = {key(name) for name in ("uhrzeit", "zeit", "heure", "hora", "ora", "hour", "jam", "saat", "time_of_day")}
_PLAUSIBLE: dict[str, Callable[[pl.Series], bool]] = {
    "review_id": _are_ids,
    "created_at": look_like_times,
    "edited_at": look_like_times,
    "rating": look_like_ratings,
    "text": lambda values: _mostly(values.str.contains(r"[^\d.,]")) and not look_like_ratings(values),
    "platform": lambda values: _mostly(values.is_in([name for name in values.unique() if known_platform(name)])),
}
