"""Giving every run its files in a build of the site, on every core if many must be drawn."""

import contextlib
import datetime as dt
import functools
import gzip
import json
from collections.abc import Iterator
from typing import NamedTuple

from pipelines.progress import tracked
from pipelines.publishing.builds import SiteDraft
from pipelines.publishing.documents import Documents, run_documents
from pipelines.publishing.history import MANY_RUNS, RunHistory
from pipelines.publishing.run_paths import COMPRESSED, run_paths
from pipelines.publishing.view import View
from pipelines.scoring.archive import load_run
from pipelines.scoring.point import Point
from pipelines.store.store import AudienceStore
from pipelines.subprocesses import map_in_subprocesses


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


def write_runs(draft: SiteDraft, view: View, *, may_reuse: bool) -> None:
    """Link each run's files from the previous build if they can be reused, and draw the rest."""
    previous_dates = _newest_dates(draft.previous_content("report.json")) if may_reuse else {}
    to_draw = []
    for history in view.histories:
        reusable = _reusable_runs(history, previous_dates.get(history.audience))
        for files in run_files_of(history):
            compressed = files.earlier and view.settings.report.compress_runs
            paths = run_paths(files.run_id, compressed=compressed).values()
            if not (files.run_id in reusable and all(map(draft.reuse, paths))):
                to_draw.append(files)

    with contextlib.ExitStack() as stack:
        drawn: Iterator[None]
        if len(to_draw) > MANY_RUNS:
            bulk_draft = stack.enter_context(draft.in_bulk())
            draw = functools.partial(_draw, bulk_draft, _without_track_records(view))
            drawn = stack.enter_context(contextlib.closing(map_in_subprocesses(draw, to_draw)))
        else:
            drawn = map(functools.partial(_draw, draft, view), to_draw)
        for _ in tracked(drawn, len(to_draw), "runs drawn"):
            pass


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


def _without_track_records(view: View) -> View:
    """A view that is quick to pickle. A run's files show nothing of its audience's other runs."""
    histories = [history.without_points() for history in view.histories]
    return View(view.store, view.settings, view.now, histories, set(), signed_in=False)


def _draw(draft: SiteDraft, view: View, files: RunFiles) -> None:
    for path, render in files.documents(view).items():
        content = render()
        if path.endswith(COMPRESSED):
            content = gzip.compress(content, mtime=0)
        draft.write(path, content)
