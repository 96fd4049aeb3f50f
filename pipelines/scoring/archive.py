"""Stored runs, and which of them is current for each as-of date."""

import datetime as dt
from pathlib import Path

from pipelines.errors import InputError
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.run import Run
from pipelines.store.files import Document, read_document, write_document
from pipelines.store.store import Shelf


class CurrentRun(Document):
    run_id: str


def keep(shelf: Shelf, outcome: Run | Insufficient, *, experiment: bool) -> Run | Insufficient:
    """Store an outcome and return it as stored, since a run that is already there stays as it was.

    Neither an experiment nor a shortage of reviews displaces a scored run.
    """
    if isinstance(outcome, Insufficient):
        if not experiment:
            write_document(shelf.insufficient / f"{outcome.as_of}.json", outcome)
        return outcome
    path = shelf.runs / f"{outcome.run_id}.json"
    if not path.exists():
        write_document(path, outcome)
    stored = load_run(shelf, outcome.run_id)
    if not experiment:
        write_document(shelf.scored / f"{outcome.as_of}.json", CurrentRun(run_id=outcome.run_id))
        (shelf.insufficient / f"{outcome.as_of}.json").unlink(missing_ok=True)
    return stored


def current_run_ids(shelf: Shelf) -> dict[dt.date, str]:
    """By as-of date, oldest first."""
    return {day: read_document(shelf.scored / f"{day}.json", CurrentRun).run_id for day in dates_in(shelf.scored)}


def dates_in(folder: Path) -> list[dt.date]:
    """Oldest first."""
    days = []
    for path in sorted(folder.glob("[!.]*.json")):
        try:
            days.append(dt.date.fromisoformat(path.stem))
        except ValueError:
            raise InputError(f"{path} was not written by Hindcast; move it out of the store.") from None
    return days


def load_run(shelf: Shelf, run_id: str) -> Run:
    path = shelf.runs / f"{run_id}.json"
    try:
        run = read_document(path, Run)
    except InputError:
        run = None
    if run is None or run.run_id != run_id:
        raise InputError(
            f"The stored file {path} is missing or damaged; restore it from a backup, or delete it and "
            "score its date again."
        )
    return run


def newest_shortage(shelf: Shelf) -> Insufficient | None:
    days = dates_in(shelf.insufficient)
    return read_document(shelf.insufficient / f"{days[-1]}.json", Insufficient) if days else None
