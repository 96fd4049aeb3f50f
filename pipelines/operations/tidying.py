"""The tidying that every publication does. It deletes no review and no run."""

import contextlib
import datetime as dt
from collections.abc import Iterator
from pathlib import Path

from pipelines.errors import DamageError
from pipelines.evaluation.step_records import read_step_record
from pipelines.evaluation.steps import scores
from pipelines.operations.cleanup import delete, unused_caches, unused_working_files
from pipelines.progress import tracked
from pipelines.scoring.archive import compress_run, dates_in, uncompressed_run_ids
from pipelines.store.store import AudienceStore, Store

OTHER_DATES_KEPT = 2
"""Working files are kept for an audience's newest date, and for the others that were run last."""

_SETTLED_AFTER = dt.timedelta(days=1)
"""Until then, a command may still come back for an experiment's or a shortage's files."""


def tidy_store(store: Store, now: dt.datetime) -> None:
    """Drop old working files and caches, and compress runs. A busy audience waits for next time."""
    _ = store.manifest  # Refuses a newer format, which may need files that this one does not.
    for audience_store in store.audience_stores():
        # A damaged file is reported by whatever needs it, and stays as it is.
        with contextlib.suppress(BlockingIOError, DamageError), _unless_busy(audience_store):
            old_runs = uncompressed_run_ids(audience_store)
            for run_id in tracked(old_runs, len(old_runs), "runs compressed"):
                with contextlib.suppress(DamageError):
                    compress_run(audience_store, run_id)
            for folder in _finished_records(audience_store, now):
                delete(audience_store.validations / folder.name)
                delete(folder)
            for path in _spare_records_of_shortages(audience_store, now):
                delete(path)
            for path in unused_working_files(audience_store):
                delete(path)
            for path in unused_caches(audience_store, now):
                delete(path)


@contextlib.contextmanager
def _unless_busy(audience_store: AudienceStore) -> Iterator[None]:
    """Hold off this audience's runs and ingests. Raises `BlockingIOError` if one is under way."""
    sources = [path.name for path in audience_store.root.glob("borrows/*")]
    with contextlib.ExitStack() as locks:
        for activity in ("evaluate", "reviews"):
            for audience in sorted({audience_store.audience, *sources}):
                locks.enter_context(audience_store.store.lock(f"{activity}-{audience}", wait=False))
        yield


def _finished_records(audience_store: AudienceStore, now: dt.datetime) -> Iterator[Path]:
    """The folders of step records that nothing needs. A date's results can be made again."""
    last_run_first = sorted(
        audience_store.steps.glob("*/"), key=lambda path: path.stat().st_mtime_ns, reverse=True
    )
    published = {str(day) for day in dates_in(audience_store.scored)[-1:]}
    other_dates = 0
    for folder in last_run_first:
        is_experiment = folder.name.count("-") > 2
        if is_experiment:
            if _is_settled(folder, now):
                yield folder
        elif folder.name not in published and not _was_turned_down(folder):
            other_dates += 1
            if other_dates > OTHER_DATES_KEPT:
                yield folder


def _spare_records_of_shortages(audience_store: AudienceStore, now: dt.datetime) -> Iterator[Path]:
    """A date that had too few reviews needs only the record of `scores`, which says so."""
    for day in dates_in(audience_store.insufficient):
        folder = audience_store.steps / str(day)
        spare = [path for path in folder.glob("*.json") if path.stem != scores.name]
        if spare and _is_settled(folder, now) and "refused" not in _statuses(folder):
            yield audience_store.validations / folder.name
            yield from spare


def _is_settled(folder: Path, now: dt.datetime) -> bool:
    return folder.stat().st_mtime < (now - _SETTLED_AFTER).timestamp()


def _was_turned_down(folder: Path) -> bool:
    """Whether a date was refused or short of reviews. Its records keep it from being retried."""
    return bool(_statuses(folder) & {"refused", "insufficient"})


def _statuses(folder: Path) -> set[str]:
    return {read_step_record(path).status for path in folder.glob("*.json")}
