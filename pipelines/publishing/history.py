"""One audience's stored runs. A run is read whole once, and after that only if its file has changed."""

import contextlib
from dataclasses import dataclass

from pipelines.errors import InputError
from pipelines.publishing.design import design
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.archive import current_run_ids, load_run, newest_shortage, standing_run_ids
from pipelines.scoring.point import Point
from pipelines.scoring.run import Run
from pipelines.store.files import Document, digest, write_atomically
from pipelines.store.store import AudienceStore

Stamp = tuple[int, int]
"""A file's size and the time of its last change, which unlike its modification time cannot be set back."""


class Points(Document):
    by_run: dict[str, tuple[Stamp, Point]]


@dataclass(frozen=True)
class RunHistory:
    audience_store: AudienceStore
    points: list[Point]
    """The current run of each date, oldest first."""
    superseded: list[Point]
    experiments: list[Point]
    newest: Run | None
    shortage: Insufficient | None
    """The newest date that had too few reviews."""
    known: Points
    changed: set[str]
    """The runs that are new, or whose files have changed, since `remember`."""
    unreadable: bool = False
    """Its runs are left out, because one of them is damaged."""

    @property
    def audience(self) -> str:
        return self.audience_store.audience

    @property
    def run_ids(self) -> list[str]:
        return [point.run_id for point in (*self.points, *self.superseded, *self.experiments)]

    def remember(self) -> None:
        if self.changed:
            content = self.known.model_dump_json().encode()
            write_atomically(
                self.audience_store.points, digest(design(), content).encode() + b"\n" + content
            )


def history_of(audience_store: AudienceStore, *, afresh: bool = False) -> RunHistory:
    current, remembered = (
        current_run_ids(audience_store),
        {} if afresh else _remembered(audience_store),
    )
    folder, known, changed = audience_store.runs, {}, set()
    for run_id in sorted({*current.values(), *standing_run_ids(audience_store)}):
        stamp = (0, 0)
        with contextlib.suppress(FileNotFoundError):  # Loading it says so.
            status = (folder / f"{run_id}.json").stat()
            stamp = (status.st_size, status.st_ctime_ns)
        if run_id in remembered and remembered[run_id][0] == stamp:
            known[run_id] = remembered[run_id]
        else:
            known[run_id] = (stamp, Point.of(load_run(audience_store, run_id)))
            changed.add(run_id)
    points = [known[run_id][1] for run_id in current.values()]
    others = [point for _, point in known.values() if current.get(point.as_of) != point.run_id]
    others.sort(key=lambda point: (point.as_of, point.measured_at))
    return RunHistory(
        audience_store,
        points,
        superseded=[point for point in others if not point.experiment and point.as_of in current],
        experiments=[point for point in others if point.experiment],
        newest=load_run(audience_store, points[-1].run_id) if points else None,
        shortage=newest_shortage(audience_store),
        known=Points(by_run=known),
        changed=changed,
    )


def readable_history_of(audience_store: AudienceStore) -> RunHistory:
    """Its history or, where any of that is damaged, an empty one that says so."""
    try:
        return history_of(audience_store)
    except (InputError, OSError):
        return RunHistory(
            audience_store, [], [], [], None, None, Points(by_run={}), set(), unreadable=True
        )


def _remembered(audience_store: AudienceStore) -> dict[str, tuple[Stamp, Point]]:
    """Only a cache: what is missing, damaged or from another release is made again."""
    with contextlib.suppress(OSError):
        checksum, _, content = audience_store.points.read_bytes().partition(b"\n")
        if checksum == digest(design(), content).encode():
            return Points.model_validate_json(content).by_run
    return {}
