"""A file of predictions, from a simulator that runs elsewhere."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError

from pipelines.audits.cells import is_blank
from pipelines.audits.simulators.log_file import explained, moment
from pipelines.audits.simulators.protocol import Prediction
from pipelines.audits.simulators.replay import OUTCOMES, Place, Said, Study, numbers
from pipelines.errors import InputError
from pipelines.method.text.escaping import csv_cell
from pipelines.reviews.readers.sheets import Row, key, read_rows

_KEYS = ("user", "item", "time")


def template(study: Study) -> bytes:
    """A row for each test event, with the outcomes left blank."""
    sheet, places = (
        io.StringIO(),
        study.events.filter("test").select("user", "item", "time").iter_rows(),
    )
    rows = (
        (csv_cell(study.log.users[user].user_id), csv_cell(item), time.isoformat())
        for user, item, time in places
    )
    csv.writer(sheet).writerows(
        [(*_KEYS, *OUTCOMES), *((*row, *[""] * len(OUTCOMES)) for row in rows)]
    )
    return sheet.getvalue().encode("utf-8-sig")


def read_predictions(
    path: Path, study: Study, pseudonym: Callable[[str], str]
) -> tuple[Said, list[str]]:
    """Users go by their own ids. Events that are alike in all three keys are taken in turn."""
    places: dict[tuple[str, str, int], list[Place]] = defaultdict(list)
    for user, at, item, time in study.events.select("user", "place", "item", "time").iter_rows():
        places[
            study.log.users[user].user_id, csv_cell(item), round(time.timestamp() * 1000)
        ].append((user, at))
    rows = read_rows(
        path, lambda header: (False, len({*_KEYS, *OUTCOMES}.intersection(map(key, header))))
    )
    said, known, taken, early = (
        Said(),
        {user.user_id for user in study.log.users},
        defaultdict[object, int](int),
        0,
    )
    for row in rows:
        if lacking := next((name for name in _KEYS if name not in row.cells), None):
            raise row.error(
                f"it has no {lacking}; give the columns {', '.join(_KEYS)}, as --template writes them"
            )
        user = pseudonym(row.cells["user"])
        user = user if user in known else pseudonym(row.cells["user"].removeprefix("'"))
        name = user, csv_cell(row.cells["item"]), round(moment(row, "time").timestamp() * 1000)
        if taken[name] >= len(places[name]):
            fault = (
                "its event already has a prediction"
                if places[name]
                else "the log has no such event"
            )
            raise row.error(f"{fault}; check its user, item and time against --template")
        place = places[name][taken[name]]
        taken[name] += 1
        for column, given in (("state", said.states), ("credit", said.credits)):
            if column in row.cells:
                given[place] = _numbers(row, column)
        if study.event(place).time < study.cut:
            early += 1
        else:
            said.predictions[place] = _prediction(row)
    if not said.predictions:
        raise InputError(
            f"{path} has no row for an event from {study.cut:%F %T} on; fill in the file from --template."
        )
    notes = [f"{early:,} predictions are for training's events, and are not scored."] * bool(early)
    return said, [
        *notes,
        "Whether a file's predictions were made without seeing the outcomes cannot be checked.",
    ]


def _prediction(row: Row) -> Prediction:
    try:
        return Prediction(
            **{name: row.number(name) for name in OUTCOMES if not is_blank(row.cells.get(name))}
        )
    except ValidationError as error:
        raise explained(row, error) from None


def _numbers(row: Row, column: str) -> dict[str, float]:
    try:
        return numbers(json.loads(row.cells[column]))
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise row.error(
            f'its {column} is not a JSON object of numbers; write it as {{"name": 0.5}}'
        ) from None
