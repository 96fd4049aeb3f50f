"""Writing and reading a file of predictions, for a simulator that runs elsewhere."""

import csv
import datetime as dt
import io
import json
from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError

from pipelines.audits.cells import is_blank
from pipelines.audits.simulators.protocol import Prediction
from pipelines.audits.simulators.replay import (
    OUTCOMES,
    EventKey,
    SimulatorOutput,
    Study,
    finite_numbers,
)
from pipelines.audits.simulators.row_parsing import as_input_error, parse_time
from pipelines.errors import InputError
from pipelines.method.text.escaping import csv_cell
from pipelines.reviews.readers.sheets import Row, key, read_rows

_ID_COLUMNS = ("user", "item", "time")

_RowId = tuple[str, str, int]
"""A row's user, item and time in milliseconds."""


def template(study: Study) -> bytes:
    """A CSV file with a row for each test event, and the outcomes left blank."""
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow([*_ID_COLUMNS, *OUTCOMES])
    blanks = [""] * len(OUTCOMES)
    for user, item, time in study.events.filter("test").select(_ID_COLUMNS).iter_rows():
        user_id = study.log.users[user].user_id
        writer.writerow([csv_cell(user_id), csv_cell(item), time.isoformat(), *blanks])
    return sheet.getvalue().encode("utf-8-sig")


def read_predictions(
    path: Path, study: Study, pseudonym: Callable[[str], str]
) -> tuple[SimulatorOutput, list[str]]:
    """Read a filled template, in which users have their real ids. Also returns notes for the user.

    Events that have the same user, item and time are matched to their rows in order.
    """
    unmatched: dict[_RowId, list[EventKey]] = {}
    events = study.events.select("user", "position", "item", "time")
    for user, position, item, time in events.iter_rows():
        row_id = _row_id(study.log.users[user].user_id, item, time)
        unmatched.setdefault(row_id, []).append((user, position))
    known_users = {user.user_id for user in study.log.users}
    expected = {*_ID_COLUMNS, *OUTCOMES}
    rows = read_rows(path, lambda header: (False, len(expected.intersection(map(key, header)))))

    output = SimulatorOutput()
    training_rows = 0
    for row in rows:
        row_id = _identify_row(row, known_users, pseudonym)
        if not unmatched.get(row_id):
            is_repeat = row_id in unmatched
            fault = (
                "its event already has a prediction" if is_repeat else "the log has no such event"
            )
            raise row.error(f"{fault}; check its user, item and time against --template")
        event_key = unmatched[row_id].pop(0)
        if "state" in row.cells:
            output.states[event_key] = _read_numbers(row, "state")
        if "credit" in row.cells:
            output.credits[event_key] = _read_numbers(row, "credit")
        if study.event(event_key).time < study.cut:
            training_rows += 1
        else:
            output.predictions[event_key] = _read_prediction(row)
    if not output.predictions:
        raise InputError(
            f"{path} has no row for an event from {study.cut:%F %T} on; "
            "fill in the file from --template."
        )

    notes = []
    if training_rows:
        notes.append(
            f"{training_rows:,} predictions are for training's events, and are not scored."
        )
    notes.append(
        "Whether a file's predictions were made without seeing the outcomes cannot be checked."
    )
    return output, notes


def _row_id(user: str, item: str, time: dt.datetime) -> _RowId:
    return user, csv_cell(item), round(time.timestamp() * 1000)


def _identify_row(row: Row, known_users: set[str], pseudonym: Callable[[str], str]) -> _RowId:
    for column in _ID_COLUMNS:
        if column not in row.cells:
            raise row.error(
                f"it has no {column}; "
                f"give the columns {', '.join(_ID_COLUMNS)}, as --template writes them"
            )
    user = pseudonym(row.cells["user"])
    if user not in known_users:
        # The template puts an apostrophe before an id that a spreadsheet would take for a formula.
        user = pseudonym(row.cells["user"].removeprefix("'"))
    return _row_id(user, row.cells["item"], parse_time(row, "time"))


def _read_prediction(row: Row) -> Prediction:
    values = {name: row.number(name) for name in OUTCOMES if not is_blank(row.cells.get(name))}
    try:
        return Prediction(**values)
    except ValidationError as error:
        raise as_input_error(row, error) from None


def _read_numbers(row: Row, column: str) -> dict[str, float]:
    try:
        return finite_numbers(json.loads(row.cells[column]))
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise row.error(
            f'its {column} is not a JSON object of numbers; write it as {{"name": 0.5}}'
        ) from None
