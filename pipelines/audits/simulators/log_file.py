"""Reading a log of users' events, and replacing the users' ids by pseudonyms."""

import hmac
import secrets
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from pipelines.audits.simulators.exports import newest_exports
from pipelines.audits.simulators.flat_log import COLUMN_NAMES, LogOptions, read_flat_log
from pipelines.audits.simulators.trajectory import Log, UserTrajectory
from pipelines.errors import InputError
from pipelines.method.text.escaping import without_controls
from pipelines.reviews.readers.find_files import find_files
from pipelines.reviews.readers.sheets import Row, key, read_rows, read_text
from pipelines.store.files import write_atomically
from pipelines.store.store import Store

_NAMES_SHOWN = 5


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
    """Read every file of trajectories at any depth. Only notes and the like are passed over."""
    _refuse_flat_options(options)
    found = find_files([folder])
    passed_over = list(found.ignored)

    def records() -> Iterator[Row]:
        for file in found.files:
            if file in found.optional and not _starts_as_json(file):
                passed_over.append(file)
                continue
            rows = _read_rows(file, options)
            if not _are_trajectories(rows):
                raise InputError(
                    f"{file} is not a reader's export; move it out of the folder or, if it is a "
                    "flat log, give it by itself."
                )
            yield from rows

    log = newest_exports(records())
    if not log.users:
        raise InputError(f"{folder} holds no reader's export; put their JSON files in it.")
    if passed_over:
        names = ", ".join(file.name for file in passed_over[:_NAMES_SHOWN])
        others = len(passed_over) - _NAMES_SHOWN
        listed = f"{names} and {others:,} more" if others > 0 else names
        log.notes.append(
            f"Not read: {listed}. If that includes an export, save it as a .json file."
        )
    return log


def _read_rows(path: Path, options: LogOptions) -> list[Row]:
    expected = {name for names in COLUMN_NAMES.values() for name in names}
    expected.update(["events"], map(key, options.map.values()))
    return read_rows(path, lambda header: (False, len(expected.intersection(map(key, header)))))


def _are_trajectories(rows: Sequence[Row]) -> bool:
    return any("events" in row.cells for row in rows)


def _starts_as_json(file: Path) -> bool:
    """Mail programs rename attachments, so a text file may be an export after all."""
    try:
        return read_text(file).lstrip().startswith("{")
    except InputError:
        return False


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
