"""Reading trajectories, or a flat log with a row for each event. Nothing is ever fetched."""

import contextlib
import datetime as dt
import hmac
import json
import re
import secrets
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pipelines.audits.cells import as_number, filled_columns, is_blank, require_column
from pipelines.audits.simulators.trajectory import Event, UserTrajectory
from pipelines.config.mistakes import cause
from pipelines.errors import InputError
from pipelines.method.text.escaping import without_controls
from pipelines.reviews.readers.sheets import Row, key, read_rows, refuse_thousands
from pipelines.store.files import write_atomically
from pipelines.store.store import Store

_COLUMNS = {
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
    **{
        name: (name,)
        for name in ("continued", "scroll", "reread", "fast_swipe", "rating", "continuation")
    },
    **{name: (name,) for name in ("consent", "simulated")},
}
_TRUTHS = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n"), False),
}
_REFUSALS = {
    "consent": "it does not have the user's consent; remove it, or record their consent as true",
    "licence": "its content is not marked public-domain or licensed; remove it, or mark it",
}


@dataclass(frozen=True)
class LogOptions:
    """For a flat log."""

    map: Mapping[str, str] = field(default_factory=dict)
    consent: bool = False
    licence: str | None = None
    fast_swipe: float = 3
    continued_within: float = 30


@dataclass(frozen=True)
class Log:
    users: list[UserTrajectory]
    notes: list[str]
    proxy: dt.timedelta | None = None
    """Where `continued` stands for another event within so long."""


def pseudonyms(store: Store) -> Callable[[str], str]:
    """By a keyed hash, since a plain one of a short id can be looked up. The key never leaves the home."""
    with store.lock("pseudonyms"):
        if not (path := store.simulators / "pseudonyms.key").exists():
            write_atomically(path, secrets.token_bytes(32))
    secret = path.read_bytes()

    def pseudonym(name: str) -> str:
        """Of the name as a template of predictions writes it, which is without control characters."""
        written = without_controls(name).encode(errors="replace")
        return f"u-{hmac.new(secret, written, 'sha256').hexdigest()[:16]}"

    return pseudonym


def read_log(path: Path, options: LogOptions, pseudonym: Callable[[str], str]) -> Log:
    """One record without consent or a licence refuses the whole file."""
    wanted = {
        "events",
        *(name for names in _COLUMNS.values() for name in names),
        *map(key, options.map.values()),
    }
    rows = read_rows(path, lambda header: (False, len(wanted.intersection(map(key, header)))))
    if not rows:
        raise InputError(f"{path} has no events; give trajectories, or a row for each event.")
    if any("events" in row.cells for row in rows):
        if options.map or options.consent or options.licence:
            raise InputError(
                "--map, --consent and --licence are for a flat log; each trajectory must state its own."
            )
        log = Log([_trajectory(row) for row in rows], [])
    else:
        log = _flat(path, rows, options)
    if len({user.user_id for user in log.users}) < len(log.users):
        raise InputError(f"{path} has two trajectories of one user; put each user's events in one.")
    users = [
        made_safe(user, pseudonym)
        for user in sorted(log.users, key=lambda user: user.user_id)
        if user.events
    ]
    return Log(users, log.notes, log.proxy)


def made_safe(user: UserTrajectory, pseudonym: Callable[[str], str]) -> UserTrajectory:
    """Under a pseudonym, with no comment's text, and with an id for each event."""
    events = tuple(
        event.model_copy(
            update={
                "id": event.id or str(position),
                "comment": None if event.comment is None else bool(event.comment),
            }
        )
        for position, event in enumerate(user.events)
    )
    return user.model_copy(update={"user_id": pseudonym(user.user_id), "events": events})


def moment(row: Row, column: str) -> dt.datetime:
    """An ISO time, in UTC if it names no zone; or seconds or milliseconds since 1970."""
    with contextlib.suppress(ValueError, OverflowError, OSError):
        if (
            number := as_number(written := row.cells.get(column, ""))
        ) is not None and not re.fullmatch(r"\d{8}", written):
            return dt.datetime.fromtimestamp(
                number / (1000 if column.endswith("_ms") or number > 1e11 else 1), dt.UTC
            )
        time = dt.datetime.fromisoformat(written.upper())
        return time.astimezone(dt.UTC) if time.tzinfo else time.replace(tzinfo=dt.UTC)
    raise row.error(
        f"its {column} is not a time; write it as 2025-05-26T08:30:00Z, or as seconds since 1970"
    )


def explained(row: Row, error: ValidationError) -> InputError:
    problem = min(error.errors(), key=lambda each: not _REFUSALS.keys() & set(each["loc"]))
    if refusal := next(
        (words for name, words in _REFUSALS.items() if name in problem["loc"]), None
    ):
        return row.error(refusal)
    place = ".".join(str(part)[:40] for part in problem["loc"])
    return row.error(f"{f'its {place} is wrong: ' * bool(place)}{cause(problem)}; correct it")


def _trajectory(row: Row) -> UserTrajectory:
    record: dict[str, Any] = dict(row.cells)
    for name in record.keys() & {"schema_version", "consent", "simulated", "events"}:
        with contextlib.suppress(ValueError, RecursionError):
            record[name] = json.loads(record[name])
    try:
        return UserTrajectory.model_validate(record)
    except ValidationError as error:
        raise explained(row, error) from None


def _flat(path: Path, rows: Sequence[Row], options: LogOptions) -> Log:
    columns = filled_columns(rows)
    found = {
        name: column
        for name, names in _COLUMNS.items()
        for column in reversed(names)
        if column in columns
    }
    for name, column in options.map.items():
        if name not in _COLUMNS:
            raise InputError(
                f"--map has {name!r}, which is no field; choose among {', '.join(_COLUMNS)}."
            )
        found[name] = require_column(path, column, columns)
    if lacking := next((name for name in ("user", "item", "time") if name not in found), None):
        raise InputError(
            f"{path} has no {lacking}; pass --map {lacking}=COLUMN with one of {', '.join(columns[:40])}."
        )
    if not ("consent" in found or options.consent):
        raise InputError(
            f"{path} does not record its users' consent; if they all gave it, pass --consent."
        )
    if not ("licence" in found or options.licence):
        raise InputError(
            f"{path} does not mark its content; pass --licence public-domain or licensed, if it all is."
        )
    for column in (found[name] for name in ("dwell", "length") if name in found):
        for mark in ",." if column.endswith("_ms") else ",":  # Seconds often have three decimals.
            refuse_thousands(((row, row.cells.get(column)) for row in rows), mark)

    distinct = {tuple(sorted(row.cells.items())): row for row in rows}
    by_user = defaultdict(list)
    comments = (row.cells.get(found.get("comment", "")) for row in rows)
    worded = any(cell and not is_blank(cell) and cell.lower() not in _TRUTHS for cell in comments)
    for _, row in sorted(distinct.items()):
        if found["user"] not in row.cells:
            raise row.error("it has no user; fill that in, or remove the row")
        if "consent" in found and not _TRUTHS.get(row.cells.get(found["consent"], "").lower()):
            raise row.error(_REFUSALS["consent"])
        by_user[row.cells[found["user"]]].append(_event(row, found, options, worded=worded))
    ordered = {
        user: sorted(events, key=lambda event: (event.time, event.item))
        for user, events in by_user.items()
    }
    if all(
        35_000 < event.time.timestamp() < 60_000 for events in ordered.values() for event in events
    ):
        raise InputError(
            f"{path} seems to have a spreadsheet's day numbers for times; write them as 2025-05-26T08:30:00Z."
        )
    notes = [f"The columns are {', '.join(f'{name}={column}' for name, column in found.items())}."]
    if repeats := len(rows) - len(distinct):
        notes.append(f"Rows that repeat another exactly count once: {repeats:,}.")
    if "dwell" in found and "fast_swipe" not in found:
        notes.append(f"A fast swipe is taken to be a dwell under {options.fast_swipe:g} seconds.")
    proxy = None if "continued" in found else dt.timedelta(minutes=options.continued_within)
    if proxy:
        notes.append(
            f"Continued is a proxy: a later event within {options.continued_within:g} minutes."
        )
        end = max(events[-1].time for events in ordered.values())
        ordered = {user: _with_proxy(events, proxy, end) for user, events in ordered.items()}
    simulated = any(
        _TRUTHS.get(row.cells.get(found.get("simulated", ""), "").lower()) for row in rows
    )
    users = [
        UserTrajectory(user_id=user, consent=True, simulated=simulated, events=tuple(events))
        for user, events in ordered.items()
    ]
    return Log(users, notes, proxy)


def _event(row: Row, found: Mapping[str, str], options: LogOptions, *, worded: bool) -> Event:
    """Where comments are `worded`, an empty cell is none. Among ones and zeros it was not measured."""
    cells = {
        name: cell
        for name, column in found.items()
        if not is_blank(cell := row.cells.get(column)) and cell
    }

    def seconds(name: str) -> float | None:
        amount = row.number(found[name]) if name in cells else None
        return amount and amount / (1000 if found[name].endswith("_ms") else 1)

    def truth(name: str) -> bool | None:
        if name in cells and cells[name].lower() not in _TRUTHS:
            raise row.error(f"its {found[name]} is {cells[name][:40]!r}; give 1 or 0")
        return _TRUTHS.get(cells.get(name, "").lower())

    dwell, mood = seconds("dwell"), bool(truth("like")) - bool(truth("dislike"))
    swiped = (
        truth("fast_swipe")
        if "fast_swipe" in found or dwell is None
        else dwell < options.fast_swipe
    )
    facts: dict[str, object] = {
        **{name: cells.get(name) for name in ("item", "context", "continuation")},
        **{name: row.number(found[name]) for name in ("scroll", "rating") if name in cells},
        **{name: truth(name) for name in ("continued", "reread")},
        "time": moment(row, found["time"]),
        "licence": key(cells.get("licence", "")).replace("_", "-")
        if "licence" in found
        else options.licence,
        "tags": tuple(filter(None, re.split(r"\s*[,;|]\s*", cells.get("tags", "")))),
        "length": seconds("length") or None,
        "dwell": dwell,
        "fast_swipe": swiped,
        "comment": _TRUTHS.get(cells.get("comment", "no").lower(), True)
        if worded
        else truth("comment"),
        "feedback": {"value": mood} if mood else None,
    }
    try:
        return Event.model_validate(facts)
    except ValidationError as error:
        raise explained(row, error) from None


def _with_proxy(events: Sequence[Event], within: dt.timedelta, end: dt.datetime) -> list[Event]:
    """Events at one instant were logged together, so none follows another. Near the log's end it is unknown."""
    times = sorted({event.time for event in events})
    following = dict(zip(times, [*times[1:], None], strict=True))
    return [
        event.model_copy(
            update={
                "continued": None
                if end - event.time < within
                else bool(later and later - event.time <= within)
            }
        )
        for event in events
        for later in [following[event.time]]
    ]
