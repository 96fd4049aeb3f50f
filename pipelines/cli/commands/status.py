"""`hindcast status`"""

import datetime as dt
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, working
from pipelines.config.home import Home
from pipelines.errors import InputError


@click.command(short_help="Show each audience's data, newest run, and stale or missed dates.")
@click.option("--audience", metavar="NAME", help="Only this one.")
@options.home
@options.config
@options.as_json
def status(audience: str | None, home: Path | None, config: Path | None, as_json: bool) -> None:
    """Show what the home holds and what needs attention. It changes nothing, and names any damaged file."""
    with working("Reading the home"):
        from pipelines.cli.display.status import show_status
        from pipelines.config.loading import load_settings
        from pipelines.operations.status import status_of
        from pipelines.store.store import Store
        from pipelines.workflows.choices import stored_audience

        folder = Home.find(home)
        settings = load_settings(folder, config)
        only = audience and stored_audience(audience, Store(folder.store), settings)
        found = status_of(folder, settings, only, dt.datetime.now(dt.UTC))
    if as_json:
        emit_json(found.model_dump_json())
    else:
        show_status(found, settings.llm.model if settings.personas.engine == "llm" else None)
    if damage := next((each.error for each in found.audiences if each.error), None):
        raise InputError(damage)
