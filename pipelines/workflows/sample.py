"""The sample: two invented apps, kept in a home of their own."""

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
from pipelines.workflows.loads import Load, plan_loads
from pipelines.workflows.workspace import Workspace


def sample_home(given: Path | None) -> Home:
    """The home for the sample, whose simulated reviews must not mix with real ones.

    That is `sample/` inside the user's home, unless that home already holds the sample, or was
    named by the user and has no reviews.
    """
    home = Home.find(given)
    store = Store(home.store)
    if store.manifest.simulated or (given and not store.audiences()):
        return home
    return home.sample


def sample_loads(workspace: Workspace, audience: str | None, *, dry_run: bool) -> list[Load]:
    """Write and read the file of each sample app, or of the named one.

    Except in a dry run, the files stay in the home as examples of the input.
    """
    apps = [app for app in APPS if audience in (None, app.name)]
    if not apps:
        names = " or ".join(app.name for app in APPS)
        raise InputError(
            f"The sample has no audience {audience!r}; pass {names}, or leave out --audience."
        )
    # The user's [input] settings describe the user's files, and not these.
    with_defaults = dataclasses.replace(workspace, settings=Settings())
    loads = []
    with tempfile.TemporaryDirectory(prefix="hindcast-") as throwaway:
        folder = Path(throwaway) if dry_run else workspace.home.root / "simulated-reviews"
        for app in apps:
            path = folder / f"{app.name}.csv"
            write_atomically(path, sample_reviews(app).write_csv().encode())
            loads += plan_loads(with_defaults, [path], app.name, ReadOptions())
    return [dataclasses.replace(load, simulated=True) for load in loads]
