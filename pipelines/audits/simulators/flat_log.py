"""Turning a flat log, which has a row for each event, into trajectories."""

import datetime as dt
import itertools
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from pipelines.audits.cells import filled_columns, is_blank, require_column
from pipelines.audits.simulators.row_parsing import REFUSALS, as_input_error, parse_time
from pipelines.audits.simulators.trajectory import Event, Log, UserTrajectory
from pipelines.errors import InputError
from pipelines.reviews.readers.sheets import Row, key, refuse_thousands

COLUMN_NAMES = {
    "user": ("user", "user_id", "reader_id"),
    "item": ("item", "item_id", "video_id", "chapter_id"),
    "time": ("time", "time_ms", "timestamp"),
    "dwell": ("dwell", "dwell_ms", "play_time", "play_time_ms"),
    "length": ("length", "duration", "duration_ms"),
    "tags": ("tags", "tag"),
    "context": ("context", "tab"),
    "comment": ("comment", "is_comment"),
    "like": ("like", "is_like"),
    "dislike": ("dislike", "is_hate"),
    "licence": ("licence", "license"),
    "continued": ("continued",),
    "scroll": ("scroll",),
    "reread": ("reread",),
    "fast_swipe": ("fast_swipe",),
    "rating": ("rating",),
    "continuation": ("continuation",),
    "consent": ("consent",),
    "simulated": ("simulated",),
}
"""The column names that are recognised for each field, in order of preference."""
_BOOLEANS = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n"), False),
}


@dataclass(frozen=True)
class LogOptions:
    """The flags that say how to read a flat log."""

    map: Mapping[str, str] = field(default_factory=dict)
    consent: bool = False
    licence: str | None = None
    fast_swipe: float = 3
    """In seconds."""
    continued_within: float = 30
    """In minutes."""


def read_flat_log(path: Path, rows: Sequence[Row], options: LogOptions) -> Log:
    """Group the rows into trajectories, with notes for the user on how they were read."""
    columns = _find_columns(path, rows, options)
    for name in ("dwell", "length"):
        if name in columns:
            _refuse_thousands_separators(rows, columns[name])
    # Rows are taken in order of their contents, so that the file's own order does not matter.
    by_contents = {tuple(sorted(row.cells.items())): row for row in rows}
    distinct = [by_contents[contents] for contents in sorted(by_contents)]
    events_by_user = _group_events(distinct, columns, options)

    times = [event.time for events in events_by_user.values() for event in events]
    if all(35_000 < time.timestamp() < 60_000 for time in times):
        raise InputError(
            f"{path} seems to have a spreadsheet's day numbers for times; "
            "write them as 2025-05-26T08:30:00Z."
        )

    mapping = ", ".join(f"{name}={column}" for name, column in columns.items())
    notes = [f"The columns are {mapping}."]
    repeats = len(rows) - len(distinct)
    if repeats:
        notes.append(f"Rows that repeat another exactly count once: {repeats:,}.")
    if "dwell" in columns and "fast_swipe" not in columns:
        notes.append(f"A fast swipe is taken to be a dwell under {options.fast_swipe:g} seconds.")
    proxy = None if "continued" in columns else dt.timedelta(minutes=options.continued_within)
    if proxy:
        notes.append(
            f"Continued is a proxy: a later event within {options.continued_within:g} minutes."
        )
        end = max(times)
        events_by_user = {
            user: _infer_continued(events, proxy, end) for user, events in events_by_user.items()
        }

    simulated = "simulated" in columns and any(_is_true(row, columns["simulated"]) for row in rows)
    users = [
        UserTrajectory(user_id=user, consent=True, simulated=simulated, events=tuple(events))
        for user, events in events_by_user.items()
    ]
    return Log(users, notes, proxy)


def _find_columns(path: Path, rows: Sequence[Row], options: LogOptions) -> dict[str, str]:
    """The column for each field that the log has. The required fields must be among them."""
    available = filled_columns(rows)
    columns = {}
    for name, spellings in COLUMN_NAMES.items():
        present = [column for column in spellings if column in available]
        if present:
            columns[name] = present[0]
    for name, column in options.map.items():
        if name not in COLUMN_NAMES:
            raise InputError(
                f"--map has {name!r}, which is no field; choose among {', '.join(COLUMN_NAMES)}."
            )
        columns[name] = require_column(path, column, available)

    for name in ("user", "item", "time"):
        if name not in columns:
            raise InputError(
                f"{path} has no {name}; "
                f"pass --map {name}=COLUMN with one of {', '.join(available[:40])}."
            )
    if not ("consent" in columns or options.consent):
        raise InputError(
            f"{path} does not record its users' consent; if they all gave it, pass --consent."
        )
    if not ("licence" in columns or options.licence):
        raise InputError(
            f"{path} does not mark its content; "
            "pass --licence public-domain or licensed, if it all is."
        )
    return columns


def _refuse_thousands_separators(rows: Sequence[Row], column: str) -> None:
    # Seconds often have three decimals, so a point is suspect only in milliseconds.
    separators = (",", ".") if column.endswith("_ms") else (",",)
    for separator in separators:
        refuse_thousands(((row, row.cells.get(column)) for row in rows), separator)


def _group_events(
    rows: Sequence[Row], columns: Mapping[str, str], options: LogOptions
) -> dict[str, list[Event]]:
    """Each user's events, in order of time."""
    comments = (row.cells.get(columns.get("comment", "")) for row in rows)
    comments_are_text = any(
        cell and not is_blank(cell) and cell.lower() not in _BOOLEANS for cell in comments
    )
    events_by_user = defaultdict(list)
    for row in rows:
        if columns["user"] not in row.cells:
            raise row.error("it has no user; fill that in, or remove the row")
        if "consent" in columns and not _is_true(row, columns["consent"]):
            raise row.error(REFUSALS["consent"])
        event = _read_event(row, columns, options, comments_are_text=comments_are_text)
        events_by_user[row.cells[columns["user"]]].append(event)
    for events in events_by_user.values():
        events.sort(key=lambda event: (event.time, event.item))
    return events_by_user


def _is_true(row: Row, column: str) -> bool:
    return _BOOLEANS.get(row.cells.get(column, "").lower(), False)


def _read_event(
    row: Row, columns: Mapping[str, str], options: LogOptions, *, comments_are_text: bool
) -> Event:
    cells = {
        name: row.cells[column]
        for name, column in columns.items()
        if not is_blank(row.cells.get(column))
    }

    def number(name: str) -> float | None:
        return row.number(columns[name]) if name in cells else None

    def seconds(name: str) -> float | None:
        amount = number(name)
        if amount is not None and columns[name].endswith("_ms"):
            return amount / 1000
        return amount

    def boolean(name: str) -> bool | None:
        if name not in cells:
            return None
        if cells[name].lower() not in _BOOLEANS:
            raise row.error(f"its {columns[name]} is {cells[name][:40]!r}; give 1 or 0")
        return _BOOLEANS[cells[name].lower()]

    dwell = seconds("dwell")
    liked, disliked = bool(boolean("like")), bool(boolean("dislike"))
    feedback = None
    if liked != disliked:
        feedback = {"value": 1 if liked else -1}
    if "fast_swipe" in columns or dwell is None:
        fast_swipe = boolean("fast_swipe")
    else:
        fast_swipe = dwell < options.fast_swipe
    licence = options.licence
    if "licence" in columns:
        licence = key(cells.get("licence", "")).replace("_", "-")
    # Among texts, an empty cell means no comment. Among ones and zeros, it was not measured.
    has_text_comment = _BOOLEANS.get(cells.get("comment", "no").lower(), True)

    record = {
        "item": cells.get("item"),
        "context": cells.get("context"),
        "continuation": cells.get("continuation"),
        "scroll": number("scroll"),
        "rating": number("rating"),
        "continued": boolean("continued"),
        "reread": boolean("reread"),
        "time": parse_time(row, columns["time"]),
        "licence": licence,
        "tags": tuple(tag for tag in re.split(r"\s*[,;|]\s*", cells.get("tags", "")) if tag),
        "length": seconds("length") or None,
        "dwell": dwell,
        "fast_swipe": fast_swipe,
        "comment": has_text_comment if comments_are_text else boolean("comment"),
        "feedback": feedback,
    }
    try:
        return Event.model_validate(record)
    except ValidationError as error:
        raise as_input_error(row, error) from None


def _infer_continued(
    events: Sequence[Event], within: dt.timedelta, log_end: dt.datetime
) -> list[Event]:
    """Set `continued` to whether the user has a later event within this time.

    Events at one instant were logged together, so none of them follows another. Near the end of the
    log, the answer is unknown.
    """
    next_time = dict(itertools.pairwise(sorted({event.time for event in events})))
    inferred = []
    for event in events:
        continued = None
        if log_end - event.time >= within:
            continued = event.time in next_time and next_time[event.time] - event.time <= within
        inferred.append(event.model_copy(update={"continued": continued}))
    return inferred
