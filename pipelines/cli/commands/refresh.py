"""`hindcast refresh`"""

import datetime as dt
import functools
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import note, working
from pipelines.config.home import Home


@click.command(short_help="Score the stale and missed dates, and publish.")
@click.option("--audience", metavar="NAME", help="Only this one's.")
@options.budget
@options.dry_run
@options.home
@options.config
@options.as_json
@options.verbose
def refresh(
    audience: str | None,
    budget: float | None,
    dry_run: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
) -> None:
    """Score just the dates that `hindcast status` shows as stale or missed, newest first. Earlier runs are kept."""
    with working("Starting"):
        from pipelines.cli.display.costs import show_cost
        from pipelines.cli.workspace import terminal_workspace
        from pipelines.config.loading import load_settings
        from pipelines.config.settings import Overrides
        from pipelines.operations.missed import missed_dates
        from pipelines.operations.staleness import stale_partitions
        from pipelines.reviews.audiences import all_audiences
        from pipelines.store.store import Store
        from pipelines.workflows.batch import Batch
        from pipelines.workflows.choices import language_model, stored_audience
        from pipelines.workflows.costs import estimate_cost
        from pipelines.workflows.launcher import Launcher

        folder = Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        known = [] if audience else all_audiences(store, settings)
        names = known or [stored_audience(audience, store, settings)]
        model = language_model(settings, Overrides(), budget, offline=dry_run)
        batch = Batch(
            Launcher(terminal_workspace(folder, settings, config, verbose=verbose), model=model),
            as_json,
        )
        due: list[tuple[str, dt.date]] = []

        def look_at(name: str) -> None:
            due.extend((name, each.as_of) for each in stale_partitions(store, name, settings))
            missed = missed_dates(
                store.for_audience(name), settings.nightly, dt.datetime.now(dt.UTC)
            )
            due.extend((name, each.as_of) for each in missed)

        for name in names:
            batch.attempt("evaluate", name, None, functools.partial(look_at, name))
    due.sort(key=lambda partition: partition[1], reverse=True)
    if not due and not batch.failures:
        note("Nothing is stale.")
    if dry_run:
        for name in dict.fromkeys(name for name, _ in due):
            days = [day for its, day in due if its == name]
            cost = estimate_cost(batch.launcher.workspace, name, days, Overrides())
            show_cost(cost, as_json=as_json)
        batch.finish()
        return
    batch.score(due)
    batch.finish()
    note(f"Report: {folder.front_page}")
