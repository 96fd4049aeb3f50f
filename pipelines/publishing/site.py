"""Writing the site. `site` is a link to a finished folder, so a reader finds the old site or the new, never a mix."""

import datetime as dt
import shutil
import uuid
from pathlib import Path

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.publishing import pages
from pipelines.publishing.report import History, Report, build_report
from pipelines.scoring.archive import current_run_ids, load_run, newest_shortage
from pipelines.scoring.run import Run
from pipelines.store.files import digest, write_atomically
from pipelines.store.store import Store

_EDITIONS = ".sites"


def publish(home: Home, settings: Settings, now: dt.datetime) -> Report:
    store = Store(home.store)
    with store.lock("publish"):
        edition = f"{_contents(store)}-{uuid.uuid4().hex[:8]}"
        shelves = [store.shelf(audience) for audience in store.audiences()]
        histories = [
            History(
                shelf.audience,
                [load_run(shelf, run) for run in current_run_ids(shelf).values()],
                newest_shortage(shelf),
            )
            for shelf in shelves
        ]
        report = build_report(histories, settings.report, now, simulated=store.manifest.simulated)
        files = {
            "report.json": report.model_dump_json(indent=2),
            "index.html": pages.front_page(report),
            "methodology/index.html": pages.methodology_page(settings, simulated=report.simulated),
        }
        for entry, history in zip(report.audiences, histories, strict=True):
            if history.runs:
                files[f"audiences/{entry.audience}/index.html"] = pages.audience_page(entry, history.runs)
        _swap_in(home, edition, files)
    return report


def is_current(home: Home) -> bool:
    """Whether the site was drawn from what the store holds now."""
    return home.site.is_symlink() and home.site.resolve().name.startswith(_contents(Store(home.store)))


def write_experiment_page(home: Home, run: Run) -> Path:
    """Outside `site`, since an experiment is private."""
    path = home.experiments / f"{run.audience}-{run.as_of}-{run.run_id}.html"
    write_atomically(path, pages.experiment_page(run).encode())
    return path


def _contents(store: Store) -> str:
    shelves = map(store.shelf, store.audiences())
    return digest(*(f"{shelf.audience} {current_run_ids(shelf)} {newest_shortage(shelf)}" for shelf in shelves))


def _swap_in(home: Home, edition: str, files: dict[str, str]) -> None:
    editions = home.root / _EDITIONS
    for name, content in files.items():
        write_atomically(editions / edition / "accuracy" / name, content.encode())
    if home.site.is_dir() and not home.site.is_symlink():
        _clear_copy(home.site, editions)
    previous = home.site.resolve().name
    link = editions / f"{edition}.link"
    link.symlink_to(Path(_EDITIONS, edition), target_is_directory=True)
    link.replace(home.site)
    for old in editions.iterdir():
        if old.name not in (edition, previous):  # Someone may still be reading the previous one.
            old.unlink() if old.is_symlink() else shutil.rmtree(old, ignore_errors=True)


def _clear_copy(site: Path, editions: Path) -> None:
    """Copying a home can turn the link into a folder. Anything else there is somebody's own, and stays."""
    if {path.name for path in site.iterdir()} - {"accuracy"} or (
        any(site.iterdir()) and not (site / "accuracy/report.json").exists()
    ):
        raise InputError(f"{site} holds files that Hindcast did not write; move them, or choose another --home.")
    site.replace(editions / uuid.uuid4().hex)
