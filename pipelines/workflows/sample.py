"""The sample's own home."""

import dataclasses
import tempfile
from pathlib import Path

from pipelines.config.home import Home
from pipelines.config.input import ReadOptions
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.reviews.sample import APPS, sample_reviews
from pipelines.store.files import write_atomically
from pipelines.store.store import Store
from pipelines.workflows.ingest import Load, take_in


def choose(given: Path | None) -> Home:
    """The folder given to --home, unless it has real reviews; otherwise `sample/` inside the home."""
    home = Home.find(given)
    store = Store(home.store)
    return home if store.manifest.simulated or (given and not store.audiences()) else home.sample


def write_reviews(home: Home, audience: str | None, *, dry_run: bool) -> list[Load]:
    """The files of each sample app, or of the one that is named. They double as examples of the input."""
    apps = [app for app in APPS if audience in (None, app.name)]
    if not apps:
        names = " or ".join(app.name for app in APPS)
        raise InputError(
            f"The sample has no audience {audience!r}; pass {names}, or leave out --audience."
        )
    loads = []
    for app in apps:
        with tempfile.TemporaryDirectory(prefix="hindcast-") as throwaway:
            path = (
                Path(throwaway) if dry_run else home.root / "simulated-reviews"
            ) / f"{app.name}.csv"
            write_atomically(path, sample_reviews(app).write_csv().encode())
            loads += take_in([path], app.name, ReadOptions(), Settings(), Store(home.store))
    return [dataclasses.replace(load, simulated=True) for load in loads]
