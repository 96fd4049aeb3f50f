"""Stored runs, and which of them is current for each as-of date."""

import datetime as dt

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
    stored = read_document(path, Run)
    if not experiment:
        write_document(shelf.scored / f"{outcome.as_of}.json", CurrentRun(run_id=outcome.run_id))
        (shelf.insufficient / f"{outcome.as_of}.json").unlink(missing_ok=True)
    return stored


def current_run_ids(shelf: Shelf) -> dict[dt.date, str]:
    """By as-of date, oldest first."""
    pointers = sorted(shelf.scored.glob("*.json"))
    return {dt.date.fromisoformat(path.stem): read_document(path, CurrentRun).run_id for path in pointers}


def load_run(shelf: Shelf, run_id: str) -> Run:
    return read_document(shelf.runs / f"{run_id}.json", Run)


def newest_shortage(shelf: Shelf) -> Insufficient | None:
    paths = sorted(shelf.insufficient.glob("*.json"))
    return read_document(paths[-1], Insufficient) if paths else None
