"""Giving every run its files in a build of the site, on every core if many must be drawn."""

import contextlib
import dataclasses
import datetime as dt
import gzip
import json
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pipelines.processes import map_on_every_core
from pipelines.progress import tracked
from pipelines.publishing.builds import SiteDraft
from pipelines.publishing.documents import Documents, run_documents
from pipelines.publishing.history import MANY_RUNS, RunHistory
from pipelines.publishing.run_paths import COMPRESSED, run_paths
from pipelines.publishing.view import View
from pipelines.scoring.archive import load_run
from pipelines.scoring.point import Point
from pipelines.store.store import AudienceStore

_BATCH_RUNS = 50


class RunFiles(NamedTuple):
    """Where one run is stored, and the form in which the site holds it."""

    audience_store: AudienceStore
    run_id: str
    earlier: bool
    """Whether its audience has a later date. Such runs are most of a site, so take less space."""

    def documents(self, view: View) -> Documents:
        run = load_run(self.audience_store, self.run_id)
        return run_documents(run, view, earlier=self.earlier)


def run_files_of(history: RunHistory) -> list[RunFiles]:
    newest_date = history.newest.as_of if history.newest else None
    return [
        RunFiles(history.audience_store, point.run_id, _is_earlier(point, newest_date))
        for point in history.all_points
    ]


class _Batch(NamedTuple):
    """Some runs of one audience, and where to draw them."""

    draft: SiteDraft
    view: View
    runs: Sequence[RunFiles]

    def draw(self) -> int:
        """Write the runs' files, and return the number of runs."""
        for files in self.runs:
            for path, render in files.documents(self.view).items():
                content = render()
                if path.endswith(COMPRESSED):
                    content = gzip.compress(content, mtime=0)
                self.draft.write(path, content)
        return len(self.runs)


def write_runs(draft: SiteDraft, view: View, *, may_reuse: bool) -> None:
    """Link each run's files from the previous build if they can be reused, and draw the rest."""
    previous_dates = _newest_dates(draft.previous_content("report.json")) if may_reuse else {}
    batches = []
    for history in view.histories:
        to_draw = _link_unchanged(draft, view, history, previous_dates.get(history.audience))
        for start in range(0, len(to_draw), _BATCH_RUNS):
            runs = to_draw[start : start + _BATCH_RUNS]
            batches.append(_Batch(draft, _view_of_one_audience(view, history), runs))

    total = sum(len(batch.runs) for batch in batches)
    counts = _draw_on_every_core(batches) if total > MANY_RUNS else map(_Batch.draw, batches)
    for _ in tracked(counts, total, "runs drawn", size=lambda count: count):
        pass


def _draw_on_every_core(batches: Sequence[_Batch]) -> Iterator[int]:
    """Yield each batch's number of runs. The disk is waited for once, and not for each file."""
    unsynced = [
        batch._replace(draft=dataclasses.replace(batch.draft, wait_for_disk=False))
        for batch in batches
    ]
    yield from map_on_every_core(_Batch.draw, unsynced)
    # A worker that was killed may have left a file half written.
    for unfinished in batches[0].draft.folder.glob("runs/.*.draft"):
        unfinished.unlink()
    os.sync()


def _link_unchanged(
    draft: SiteDraft, view: View, history: RunHistory, previous_date: dt.date | None
) -> list[RunFiles]:
    """Reuse what can be from a build whose newest date was `previous_date`. Returns the rest."""
    reusable = _reusable_runs(history, previous_date)
    to_draw = []
    for files in run_files_of(history):
        compressed = files.earlier and view.settings.report.compress_runs
        paths = run_paths(files.run_id, compressed=compressed).values()
        if not (files.run_id in reusable and all(map(draft.reuse, paths))):
            to_draw.append(files)
    return to_draw


def _is_earlier(point: Point, newest_date: dt.date | None) -> bool:
    return not point.experiment and newest_date is not None and point.as_of < newest_date


def _reusable_runs(history: RunHistory, previous_date: dt.date | None) -> set[str]:
    """The runs that are unchanged, and take the same form as when `previous_date` was newest."""
    if previous_date is None or history.newest is None:
        return set()
    return {
        point.run_id
        for point in history.all_points
        if _is_earlier(point, previous_date) == _is_earlier(point, history.newest.as_of)
    } - history.changed


def _newest_dates(report: bytes) -> dict[str, dt.date]:
    """Each audience's newest date in a `report.json`. Empty if that is missing or damaged."""
    with contextlib.suppress(ValueError, LookupError, TypeError):
        runs = [entry["run"] for entry in json.loads(report)["audiences"] if entry["run"]]
        return {run["audience"]: dt.date.fromisoformat(run["as_of"]) for run in runs}
    return {}


def _view_of_one_audience(view: View, history: RunHistory) -> View:
    """A view that is quick to pickle. A run's files show nothing of any other run."""
    histories = [history.without_points()]
    return View(view.store, view.settings, view.now, histories, set(), signed_in=False)
