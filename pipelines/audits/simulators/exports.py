"""Reading trajectories as readers export them, and keeping each reader's last export."""

import contextlib
import itertools
import json
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from pipelines.audits.simulators.row_parsing import as_input_error
from pipelines.audits.simulators.trajectory import Log, UserTrajectory
from pipelines.errors import InputError
from pipelines.reviews.readers.sheets import Row


def newest_exports(rows: Iterable[Row]) -> Log:
    """Each user's trajectory with the latest `exported_at`. An exact copy counts once."""
    newest: dict[str, tuple[UserTrajectory, str]] = {}
    # Two exports of one time matter only if no later one replaces both.
    ties: dict[str, Row] = {}
    read = 0
    for row in rows:
        read += 1
        export = _read_trajectory(row)
        user = export.user_id
        if user not in newest:
            newest[user] = export, row.place
            continue
        kept, place = newest[user]
        if export == kept:
            continue
        if not (export.exported_at and kept.exported_at):
            raise _unordered(row, place)
        if export.exported_at == kept.exported_at:
            ties[user] = row
        elif export.exported_at > kept.exported_at:
            newest[user] = export, row.place
            ties.pop(user, None)
    for user, row in ties.items():
        raise _unordered(row, newest[user][1])
    _refuse_two_studies(newest.values())
    notes = []
    if read > len(newest):
        notes.append(
            f"Of {read:,} exports, {read - len(newest):,} were left out as copies, "
            "or since the same reader has a later one."
        )
    return Log([export for export, _ in newest.values()], notes)


def _refuse_two_studies(exports: Iterable[tuple[UserTrajectory, str]]) -> None:
    """A trial run of the extension must not be pooled with the volunteers' logs."""
    places = {(each.study, each.simulated): place for each, place in exports if each.study}
    if len(places) < 2:
        return
    described = [
        f"{place} is from {'a simulated reader in ' if simulated else ''}the study {study!r}"
        for (study, simulated), place in itertools.islice(places.items(), 2)
    ]
    raise InputError(f"{', and '.join(described)}; keep each kind in a folder of its own.")


def _unordered(row: Row, other_place: str) -> InputError:
    return row.error(
        f"its user has another trajectory in {other_place}, and no exported_at shows which is "
        "later; keep one of the two"
    )


def _read_trajectory(row: Row) -> UserTrajectory:
    record: dict[str, Any] = dict(row.cells)
    # A row holds only text, so the fields of other types are parsed back from JSON.
    for name in record.keys() & {"schema_version", "consent", "simulated", "events"}:
        with contextlib.suppress(ValueError, RecursionError):
            record[name] = json.loads(record[name])
    try:
        return UserTrajectory.model_validate(record)
    except ValidationError as error:
        raise as_input_error(row, error) from None
