"""Reading a log of users' events, and replacing the users' ids by pseudonyms."""

import hmac
import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from pipelines.audits.simulators.exports import newest_exports
from pipelines.audits.simulators.flat_log import COLUMN_NAMES, LogOptions, read_flat_log
from pipelines.audits.simulators.trajectory import Log, UserTrajectory
from pipelines.errors import InputError
from pipelines.method.text.escaping import without_controls
from pipelines.reviews.readers.find_files import files_below, kind_of
from pipelines.reviews.readers.sheets import Row, key, read_rows
from pipelines.store.files import write_atomically
from pipelines.store.store import Store

_OPENS_AN_OBJECT = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"')
_OPENING_BYTES = 64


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
    """Read a flat log, or a file or folder of trajectories.

    One record without consent or a licence refuses them all.
    """
    log = _read_folder(path, options) if path.is_dir() else _read_file(path, options)
    in_order = sorted(log.users, key=lambda user: user.user_id)
    users = [pseudonymise(user, pseudonym) for user in in_order if user.events]
    return Log(users, log.notes, log.proxy)


def _read_file(path: Path, options: LogOptions) -> Log:
    rows = _read_rows(path, options)
    if not rows:
        raise InputError(f"{path} has no events; give trajectories, or a row for each event.")
    if not _are_trajectories(rows):
        return read_flat_log(path, rows, options)
    _refuse_flat_options(options)
    return newest_exports(rows)


def _read_folder(folder: Path, options: LogOptions) -> Log:
    """Read every JSON file at any depth. A file's name may be a person's, so no note has one."""
    _refuse_flat_options(options)
    files = files_below(folder)
    exports = [file for file in files if _is_json(file)]

    def records() -> Iterator[Row]:
        for file in exports:
            rows = _read_rows(file, options)
            if not _are_trajectories(rows):
                raise InputError(f"{file} is not a reader's export; move it out of the folder.")
            yield from rows

    if not exports:
        raise InputError(
            f"{folder} holds no reader's export; put their JSON files in it, or name a flat log's "
            "own file."
        )
    log = newest_exports(records())
    if len(files) > len(exports):
        log.notes.append(
            f"Files that are not JSON were passed over: {len(files) - len(exports):,}."
        )
    return log


def _is_json(file: Path) -> bool:
    """Mail programs rename attachments, so a file of any name may be an export."""
    if kind_of(file) == ".zip":
        raise InputError(f"{file} may hold an export; unpack it, and move it out of the folder.")
    if kind_of(file) in (".json", ".jsonl", ".ndjson"):
        return True
    with file.open("rb") as content:
        return _OPENS_AN_OBJECT.match(content.read(_OPENING_BYTES)) is not None


def _read_rows(path: Path, options: LogOptions) -> list[Row]:
    expected = {name for names in COLUMN_NAMES.values() for name in names}
    expected.update(["events"], map(key, options.map.values()))
    return read_rows(path, lambda header: (False, len(expected.intersection(map(key, header)))))


def _are_trajectories(rows: Sequence[Row]) -> bool:
    return any("events" in row.cells for row in rows)


def _refuse_flat_options(options: LogOptions) -> None:
    if options.map or options.consent or options.licence:
        raise InputError(
            "--map, --consent and --licence are for a flat log; each trajectory must state its own."
        )


def pseudonymise(user: UserTrajectory, pseudonym: Callable[[str], str]) -> UserTrajectory:
    """Replace the user's id, drop the text of their comments, and give each event an id."""
    events = []
    for position, event in enumerate(user.events):
        commented = None if event.comment is None else bool(event.comment)
        event_id = event.id or str(position)
        events.append(event.model_copy(update={"id": event_id, "comment": commented}))
    return user.model_copy(update={"user_id": pseudonym(user.user_id), "events": tuple(events)})
