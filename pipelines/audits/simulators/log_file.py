"""Reading a log of users' events, and replacing the users' ids by pseudonyms."""

import contextlib
import hmac
import json
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pipelines.audits.simulators.flat_log import COLUMN_NAMES, LogOptions, read_flat_log
from pipelines.audits.simulators.row_parsing import as_input_error
from pipelines.audits.simulators.trajectory import Log, UserTrajectory
from pipelines.errors import InputError
from pipelines.method.text.escaping import without_controls
from pipelines.reviews.readers.sheets import Row, key, read_rows
from pipelines.store.files import write_atomically
from pipelines.store.store import Store


def pseudonyms(store: Store) -> Callable[[str], str]:
    """A function that turns a user's id into a pseudonym.

    It is a keyed hash, since a plain hash of a short id can be looked up. The key never leaves the
    home.
    """
    path = store.simulators / "pseudonyms.key"
    with store.lock("pseudonyms"):
        if not path.exists():
            write_atomically(path, secrets.token_bytes(32))
    secret = path.read_bytes()

    def pseudonym(user_id: str) -> str:
        # A template of predictions writes ids without control characters, and they must match.
        written = without_controls(user_id).encode(errors="replace")
        return f"u-{hmac.new(secret, written, 'sha256').hexdigest()[:16]}"

    return pseudonym


def read_log(path: Path, options: LogOptions, pseudonym: Callable[[str], str]) -> Log:
    """Read trajectories or a flat log. One record without consent or a licence refuses the file."""
    expected = {name for names in COLUMN_NAMES.values() for name in names}
    expected.update(["events"], map(key, options.map.values()))
    rows = read_rows(path, lambda header: (False, len(expected.intersection(map(key, header)))))
    if not rows:
        raise InputError(f"{path} has no events; give trajectories, or a row for each event.")
    if any("events" in row.cells for row in rows):
        if options.map or options.consent or options.licence:
            raise InputError(
                "--map, --consent and --licence are for a flat log; "
                "each trajectory must state its own."
            )
        log = Log([_read_trajectory(row) for row in rows], [])
    else:
        log = read_flat_log(path, rows, options)
    if len({user.user_id for user in log.users}) < len(log.users):
        raise InputError(f"{path} has two trajectories of one user; put each user's events in one.")
    in_order = sorted(log.users, key=lambda user: user.user_id)
    users = [pseudonymise(user, pseudonym) for user in in_order if user.events]
    return Log(users, log.notes, log.proxy)


def pseudonymise(user: UserTrajectory, pseudonym: Callable[[str], str]) -> UserTrajectory:
    """Replace the user's id, drop the text of their comments, and give each event an id."""
    events = []
    for position, event in enumerate(user.events):
        commented = None if event.comment is None else bool(event.comment)
        event_id = event.id or str(position)
        events.append(event.model_copy(update={"id": event_id, "comment": commented}))
    return user.model_copy(update={"user_id": pseudonym(user.user_id), "events": tuple(events)})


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
