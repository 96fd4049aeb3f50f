"""One audience's stored runs, each summarised as a `Point`.

The points are cached, so a run is read in full only when it is new or its file has changed.
"""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.errors import InputError
from pipelines.processes import map_on_every_core
from pipelines.publishing.code_version import code_version
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.archive import (
    current_run_ids,
    load_run,
    newest_shortage,
    standing_run_ids,
    stored_run_ids,
)
from pipelines.scoring.point import Point
from pipelines.scoring.run import Run
from pipelines.scoring.unseen.archive import stored_unseen
from pipelines.scoring.unseen.scores import UnseenScores
from pipelines.store.files import Document, digest, write_atomically
from pipelines.store.store import AudienceStore

MANY_RUNS = 500
"""Over this many runs are worth the time that it takes to start processes for them."""

FileStamp = tuple[int, int]
"""A file's size and its ctime, which unlike its modification time cannot be set back."""


class PointCache(Document):
    by_run: dict[str, tuple[FileStamp, Point]]


@dataclass(frozen=True)
class RunHistory:
    audience_store: AudienceStore
    points: list[Point]
    """The current run of each date, oldest first."""
    superseded: list[Point]
    """Runs that a later run of the same date has replaced."""
    experiments: list[Point]
    """The runs of trials are not among these, since only a trial's own page shows them."""
    newest: Run | None
    shortage: Insufficient | None
    """The newest date that had too few reviews."""
    unseen: list[UnseenScores]
    """The scores on new questions that go with `points`, under the newest run's method."""
    cache: PointCache
    changed: set[str]
    """The runs that are new, or whose files have changed, since `save_cache`."""
    unreadable: bool = False
    """Whether the audience's runs are left out, because one of them is damaged."""

    @property
    def audience(self) -> str:
        return self.audience_store.audience

    @property
    def all_points(self) -> list[Point]:
        return [*self.points, *self.superseded, *self.experiments]

    @property
    def run_ids(self) -> list[str]:
        return [point.run_id for point in self.all_points]

    def without_points(self) -> "RunHistory":
        empty = PointCache(by_run={})
        return dataclasses.replace(self, points=[], superseded=[], cache=empty, changed=set())

    def save_cache(self) -> None:
        if self.changed:
            content = self.cache.model_dump_json().encode()
            write_atomically(self.audience_store.points, _checksum(content) + b"\n" + content)


def history_of(audience_store: AudienceStore, *, afresh: bool = False) -> RunHistory:
    """Read an audience's history. With `afresh`, every run is read and the cache is ignored."""
    current = current_run_ids(audience_store)
    cached = {} if afresh else _read_cache(audience_store)
    by_run = {}
    changed = set()
    for run_id in sorted({*current.values(), *standing_run_ids(audience_store)}):
        stamp = _file_stamp(audience_store.run_file(run_id))
        if run_id in cached and cached[run_id][0] == stamp:
            by_run[run_id] = cached[run_id]
        else:
            by_run[run_id] = (stamp, Point.of(load_run(audience_store, run_id)))
            changed.add(run_id)
    points = [by_run[run_id][1] for run_id in current.values()]
    others = [point for _, point in by_run.values() if current.get(point.as_of) != point.run_id]
    others.sort(key=lambda point: (point.as_of, point.measured_at))
    return RunHistory(
        audience_store,
        points,
        superseded=[point for point in others if not point.experiment and point.as_of in current],
        experiments=[point for point in others if point.experiment and not point.trial],
        newest=load_run(audience_store, points[-1].run_id) if points else None,
        shortage=newest_shortage(audience_store),
        unseen=stored_unseen(
            audience_store,
            [point.run_id for point in points if point.method_id == points[-1].method_id],
        ),
        cache=PointCache(by_run=by_run),
        changed=changed,
    )


def histories_of(
    audience_stores: Sequence[AudienceStore], *, afresh: bool = False
) -> Iterator[RunHistory]:
    """Read each audience's history, on every core if many runs must be read in full."""
    read = functools.partial(history_of, afresh=afresh)
    uncached = [each for each in audience_stores if afresh or _cache_content(each) is None]
    if sum(len(stored_run_ids(each)) for each in uncached) > MANY_RUNS:
        return map_on_every_core(read, audience_stores)
    return map(read, audience_stores)


def readable_history_of(audience_store: AudienceStore) -> RunHistory:
    """An audience's history or, if any of it is damaged, an empty one marked `unreadable`."""
    try:
        return history_of(audience_store)
    except (InputError, OSError):
        return RunHistory(
            audience_store,
            points=[],
            superseded=[],
            experiments=[],
            newest=None,
            shortage=None,
            unseen=[],
            cache=PointCache(by_run={}),
            changed=set(),
            unreadable=True,
        )


def scored_dates(histories: Sequence[RunHistory]) -> dict[str, list[Point]]:
    """The current runs of each audience that has any."""
    return {history.audience: history.points for history in histories if history.points}


def points_of(audience_store: AudienceStore, run_ids: Sequence[str]) -> list[Point]:
    """The points of just these runs, without looking at any other run's file."""
    cached = _read_cache(audience_store)
    return [
        cached[run_id][1] if run_id in cached else _unpublished_point(audience_store, run_id)
        for run_id in run_ids
    ]


# Only publishing saves the cache, and a long backtest asks for the same runs again and again.
@functools.lru_cache(maxsize=1024)
def _unpublished_point(audience_store: AudienceStore, run_id: str) -> Point:
    return Point.of(load_run(audience_store, run_id))


def _file_stamp(path: Path) -> FileStamp:
    try:
        status = path.stat()
    except FileNotFoundError:
        return 0, 0  # Loading the run then reports that it is missing.
    return status.st_size, status.st_ctime_ns


def _read_cache(audience_store: AudienceStore) -> dict[str, tuple[FileStamp, Point]]:
    content = _cache_content(audience_store)
    return PointCache.model_validate_json(content).by_run if content else {}


def _cache_content(audience_store: AudienceStore) -> bytes | None:
    """The cached points as JSON. None if the cache is missing, damaged or from another release."""
    with contextlib.suppress(OSError):
        checksum, _, content = audience_store.points.read_bytes().partition(b"\n")
        if checksum == _checksum(content):
            return content
    return None


def _checksum(content: bytes) -> bytes:
    return digest(code_version(), content).encode()
