"""Stored runs, and which of them is current for each as-of date."""

import contextlib
import datetime as dt
import os
from pathlib import Path

from pipelines.errors import DamageError, InputError
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.run import Run
from pipelines.store.files import Document, digest, read_document, write_atomically, write_document
from pipelines.store.store import AudienceStore

_SEAL = b'{"checksum":"'


class CurrentRun(Document):
    run_id: str


def store_outcome(
    audience_store: AudienceStore, outcome: Run | Insufficient, *, experiment: bool
) -> Run | Insufficient:
    """Store an outcome and return it as stored, since a run that is already there stays as it was.

    Neither an experiment nor a shortage of reviews displaces a scored run.
    """
    if isinstance(outcome, Insufficient):
        if not experiment:
            write_document(audience_store.insufficient / f"{outcome.as_of}.json", outcome)
            pointer = audience_store.scored / f"{outcome.as_of}.json"
            if (
                pointer.exists()
                and not (
                    audience_store.runs / f"{read_document(pointer, CurrentRun).run_id}.json"
                ).exists()
            ):
                pointer.unlink()  # Its run was deleted, and cannot be made again.
        return outcome
    path = audience_store.runs / f"{outcome.run_id}.json"
    if not path.exists():
        write_run(audience_store, outcome)
    stored = load_run(audience_store, outcome.run_id)
    if not experiment:
        write_document(
            audience_store.scored / f"{outcome.as_of}.json", CurrentRun(run_id=outcome.run_id)
        )
        (audience_store.insufficient / f"{outcome.as_of}.json").unlink(missing_ok=True)
    (audience_store.withdrawn / outcome.run_id).unlink(missing_ok=True)
    return stored


def withdraw(audience_store: AudienceStore, run_id: str) -> None:
    """Keep a run off every page until it is scored again."""
    write_atomically(audience_store.withdrawn / run_id, b"")


def standing_run_ids(audience_store: AudienceStore) -> set[str]:
    """Every stored run that has not been withdrawn: current, superseded or an experiment."""
    return set(_stems(audience_store.runs)) - {
        path.name for path in audience_store.withdrawn.glob("*")
    }


def current_run_ids(audience_store: AudienceStore) -> dict[dt.date, str]:
    """By as-of date, oldest first."""
    folder = audience_store.scored
    return {
        day: read_document(folder / f"{day}.json", CurrentRun).run_id for day in dates_in(folder)
    }


def dates_in(folder: Path) -> list[dt.date]:
    """Oldest first."""
    days = []
    for stem in sorted(_stems(folder)):
        try:
            days.append(dt.date.fromisoformat(stem))
        except ValueError:
            raise InputError(
                f"{folder}/{stem}.json was not written by Hindcast; move it out of the store."
            ) from None
    return days


def _stems(folder: Path) -> list[str]:
    """By name alone, since making a path of each is most of the time that years of runs take to list."""
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
    return [
        name.removesuffix(".json")
        for name in names
        if name.endswith(".json") and not name.startswith(".")
    ]


def write_run(audience_store: AudienceStore, run: Run) -> None:
    """Its first field is a hash of the rest, since a changed digit would still parse."""
    rest = run.model_dump_json().encode().removeprefix(b"{")
    write_atomically(
        audience_store.runs / f"{run.run_id}.json", _SEAL + digest(rest).encode() + b'",' + rest
    )


def load_run(audience_store: AudienceStore, run_id: str) -> Run:
    path = audience_store.runs / f"{run_id}.json"
    with contextlib.suppress(FileNotFoundError, ValueError):
        content = path.read_bytes()
        checksum, _, rest = content.removeprefix(_SEAL).partition(b'",')
        run = Run.model_validate_json(content)
        if run.run_id == run_id and (
            not content.startswith(_SEAL) or checksum == digest(rest).encode()
        ):
            return run
    raise DamageError(
        f"The stored file {path} is missing or damaged; restore it from a backup, or delete it and run "
        "`hindcast refresh`."
    )


def newest_shortage(audience_store: AudienceStore) -> Insufficient | None:
    days = dates_in(audience_store.insufficient)
    return (
        read_document(audience_store.insufficient / f"{days[-1]}.json", Insufficient)
        if days
        else None
    )
