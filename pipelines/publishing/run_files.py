"""Giving every run its files in a build of the site, on several cores if many must be drawn.

Run as a module, it draws the batch that is pickled on its standard input.
"""

import gzip
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

from pipelines.processes import spare_cores
from pipelines.progress import tracked
from pipelines.publishing.builds import SiteDraft
from pipelines.publishing.documents import run_documents, run_paths
from pipelines.publishing.history import RunHistory
from pipelines.publishing.view import View
from pipelines.scoring.archive import load_run
from pipelines.store.store import AudienceStore

COMPRESSED = ".gz"
_BATCH_RUNS = 500
"""Drawing this many runs takes about ten times as long as starting a process for them."""


class RunFiles(NamedTuple):
    """Where one run is stored, and how the site holds its files."""

    audience_store: AudienceStore
    run_id: str
    suffix: str
    """What follows each address in its file's name: `COMPRESSED`, or nothing."""


def run_files_of(history: RunHistory, view: View) -> list[RunFiles]:
    """With `report.compress_runs`, only the newest run and the experiments stay plain."""
    plain = {point.run_id for point in (*history.points[-1:], *history.experiments)}
    older_suffix = COMPRESSED if view.settings.report.compress_runs else ""
    return [
        RunFiles(history.audience_store, run_id, "" if run_id in plain else older_suffix)
        for run_id in history.run_ids
    ]


def write_runs(draft: SiteDraft, view: View, *, may_reuse: bool) -> None:
    """Link each run's files from the previous build if they can be reused, and draw the rest."""
    to_draw = []
    for history in view.histories:
        for files in run_files_of(history, view):
            paths = (path + files.suffix for path in run_paths(files.run_id))
            is_unchanged = may_reuse and files.run_id not in history.changed
            if not (is_unchanged and all(map(draft.reuse, paths))):
                to_draw.append(files)
    if len(to_draw) > _BATCH_RUNS and spare_cores():
        batches = _drawn_in_processes(draft, view, to_draw)
    else:
        batches = (_Batch(draft, view, [files]).draw() for files in to_draw)
    for _ in tracked(batches, len(to_draw), "runs drawn", size=lambda count: count):
        pass


@dataclass(frozen=True)
class _Batch:
    draft: SiteDraft
    view: View
    runs: Sequence[RunFiles]

    def draw(self) -> int:
        """Write the runs' files, and return the number of runs."""
        for audience_store, run_id, suffix in self.runs:
            documents = run_documents(load_run(audience_store, run_id), self.view)
            for path, render in documents.items():
                content = gzip.compress(render(), mtime=0) if suffix else render()
                self.draft.write(path + suffix, content)
        return len(self.runs)

    def draw_in_a_process(self) -> int:
        """If the process fails, the batch is drawn here, which raises the error that it met."""
        # Unlike `multiprocessing`, this does not import the calling program a second time.
        command = [sys.executable, "-P", "-m", __name__]
        finished = subprocess.run(command, input=pickle.dumps(self), capture_output=True)
        return self.draw() if finished.returncode else len(self.runs)


def _drawn_in_processes(draft: SiteDraft, view: View, runs: Sequence[RunFiles]) -> Iterator[int]:
    """Yield each batch's number of runs once it is drawn."""
    # A run's files show nothing of a track record, which would be most of each pickle.
    histories = [history.without_points() for history in view.histories]
    small_view = View(view.store, view.settings, view.now, histories, set(), signed_in=False)
    starts = range(0, len(runs), _BATCH_RUNS)
    batches = [_Batch(draft, small_view, runs[start : start + _BATCH_RUNS]) for start in starts]
    pool = ThreadPoolExecutor(1 + spare_cores())
    try:
        yield from pool.map(_Batch.draw_in_a_process, batches)
    finally:
        pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    pickle.load(sys.stdin.buffer).draw()
