"""`hindcast refresh`"""

import datetime as dt
import functools
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.terminal import note, working
from pipelines.config.home import Home


@click.command(short_help="Redo the stale dates, and publish.")
@click.option("--audience", metavar="NAME", help="Only this one's.")
@options.home
@options.config
@options.as_json
@options.verbose
def refresh(audience: str | None, home: Path | None, config: Path | None, as_json: bool, verbose: bool) -> None:
    """Score again just the dates that `hindcast status` shows as stale. Their earlier runs are kept."""
    with working("Starting"):
        from pipelines.cli.batch import Batch
        from pipelines.cli.choices import stored_audience
        from pipelines.cli.launcher import Launcher
        from pipelines.config.loading import load_settings
        from pipelines.operations.staleness import stale_partitions
        from pipelines.reviews.audiences import all_audiences
        from pipelines.store.store import Store

        folder = Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        known = [] if audience else all_audiences(store, settings)
        names = known or [stored_audience(audience, store, settings)]
        batch = Batch(Launcher(folder, settings, config, verbose=verbose), as_json)
        stale: list[tuple[str, dt.date]] = []

        def look_at(name: str) -> None:
            stale.extend((name, each.as_of) for each in stale_partitions(store, name, settings))

        for name in names:
            batch.attempt("evaluate", name, None, functools.partial(look_at, name))
    if not stale and not batch.setbacks:
        note("Nothing is stale.")
    batch.score(stale)
    batch.finish()
    note(f"Report: {folder.front_page}")
