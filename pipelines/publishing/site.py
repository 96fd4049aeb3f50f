"""Writing the site. `site` is a link to a finished folder, so a reader finds the old site or the new, never a mix."""

import contextlib
import datetime as dt
import os
import shutil
import uuid
from pathlib import Path

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.publishing import pages
from pipelines.publishing.report import History, Report, build_report
from pipelines.reviews.audiences import all_audiences
from pipelines.scoring.archive import current_run_ids, load_run, newest_shortage
from pipelines.scoring.run import Run
from pipelines.store.files import digest, read_document, write_atomically
from pipelines.store.store import Shelf, Store

_EDITIONS = ".sites"
_LINGER = dt.timedelta(minutes=1)


def publish(home: Home, settings: Settings, now: dt.datetime) -> Report:
    store = Store(home.store)
    with store.lock("publish"):
        edition = f"{contents(store, settings, now)}-{uuid.uuid4().hex[:8]}"
        histories = [history_of(store.shelf(audience)) for audience in all_audiences(store, settings)]
        report = build_report(histories, settings.report, now, simulated=store.manifest.simulated)
        files = {
            "report.json": report.model_dump_json(indent=2),
            "index.html": pages.front_page(report, [history.runs[-1] for history in histories if history.runs]),
            "methodology/index.html": pages.methodology_page(settings, simulated=report.simulated),
        }
        for entry, history in zip(report.audiences, histories, strict=True):
            if history.runs:
                files[f"audiences/{entry.audience}/index.html"] = pages.audience_page(entry, history.runs)
        _swap_in(home, edition, files)
    return report


def history_of(shelf: Shelf) -> History:
    runs = [load_run(shelf, run) for run in current_run_ids(shelf).values()]
    return History(shelf.audience, runs, newest_shortage(shelf))


def is_current(home: Home, settings: Settings, now: dt.datetime) -> bool:
    """Whether the site was drawn today, from what the store holds now."""
    return home.front_page.exists() and home.site.resolve().name.startswith(contents(Store(home.store), settings, now))


def published_report(home: Home) -> Report | None:
    path = home.site / "accuracy/report.json"
    return read_document(path, Report) if path.exists() else None


def experiment_page(home: Home, run: Run) -> Path:
    """Outside `site`, since an experiment is private."""
    return home.experiments / f"{run.audience}-{run.as_of}-{run.run_id}.html"


def write_experiment_page(home: Home, run: Run) -> Path:
    path = experiment_page(home, run)
    write_atomically(path, pages.experiment_page(run).encode())
    return path


def contents(store: Store, settings: Settings, now: dt.datetime) -> str:
    """Identifies all that a site is drawn from. The day is part of it, since a run goes stale by waiting."""
    shelves = map(store.shelf, all_audiences(store, settings))
    runs = (f"{shelf.audience} {current_run_ids(shelf)} {newest_shortage(shelf)}" for shelf in shelves)
    return digest(*runs, settings.method().digest, settings.report.model_dump_json(), str(now.date()))


def old_editions(home: Home, now: dt.datetime) -> list[Path]:
    """Those that no reader can still be in: neither current, nor replaced within the last minute."""
    others = (path for path in (home.root / _EDITIONS).glob("*") if path.name != home.site.resolve().name)
    return [path for path in others if path.lstat().st_mtime < (now - _LINGER).timestamp()]


def _swap_in(home: Home, edition: str, files: dict[str, str]) -> None:
    editions = home.root / _EDITIONS
    for name, content in files.items():
        write_atomically(editions / edition / "accuracy" / name, content.encode())
    if home.site.is_dir() and not home.site.is_symlink():
        _clear_copy(home.site, editions)
    with contextlib.suppress(FileNotFoundError):
        os.utime(home.site)  # From now on, its time says when it was replaced.
    link = editions / f"{edition}.link"
    link.symlink_to(Path(_EDITIONS, edition), target_is_directory=True)
    link.replace(home.site)
    for old in old_editions(home, dt.datetime.now(dt.UTC)):
        old.unlink() if old.is_symlink() else shutil.rmtree(old, ignore_errors=True)


def _clear_copy(site: Path, editions: Path) -> None:
    """Copying a home can turn the link into a folder. Anything else there is somebody's own, and stays."""
    if {path.name for path in site.iterdir()} - {"accuracy"} or (
        any(site.iterdir()) and not (site / "accuracy/report.json").exists()
    ):
        raise InputError(f"{site} holds files that Hindcast did not write; move them, or choose another --home.")
    site.replace(editions / uuid.uuid4().hex)
