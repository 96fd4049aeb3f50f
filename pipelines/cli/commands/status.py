"""`hindcast status`: what the home holds, and what needs attention.

The code that reads a home is slow to import, so it is imported only when the command runs.
"""

import datetime as dt
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, working
from pipelines.errors import InputError


@click.command(short_help="Show each audience's data, newest run, and stale or missed dates.")
@click.option("--audience", metavar="NAME", help="Only this audience.")
@options.home
@options.config
@options.as_json
def status(audience: str | None, home: Path | None, config: Path | None, as_json: bool) -> None:
    """Show what the home holds and what needs attention. It changes nothing, and names any damaged
    file.
    """
    with working("Reading the home"):
        from pipelines.cli.display.status import show_status
        from pipelines.cli.workspace import open_workspace
        from pipelines.operations.status import read_status
        from pipelines.workflows.choices import stored_audience

        workspace = open_workspace(home, config)
        settings = workspace.settings
        if audience:
            audience = stored_audience(audience, workspace.store, settings)
        home_status = read_status(workspace.home, settings, audience, dt.datetime.now(dt.UTC))
    if as_json:
        emit_json(home_status.model_dump_json())
    else:
        model = settings.llm.model if settings.personas.engine == "llm" else None
        show_status(home_status, model)
    for audience_status in home_status.audiences:
        if audience_status.error:
            raise InputError(audience_status.error)
