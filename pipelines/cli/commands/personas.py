"""`hindcast personas`: read a run's personas and their typical reviews.

The workflows and displays are slow to import, so the command imports them when it runs.
"""

import datetime as dt
from pathlib import Path

import click

from pipelines.cli import options


@click.command(short_help="Read a run's personas and their typical reviews.")
@click.option("--audience", metavar="NAME", help="Whose personas.  [default: the only audience]")
@click.option("--as-of", type=options.Day(), help="The run's date.  [default: the newest scored]")
@options.home
@options.config
@options.as_json
def personas(
    audience: str | None,
    as_of: dt.date | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Show a stored run's personas with their typical reviews, whose text the public site leaves
    out.
    """
    from pipelines.cli.display.personas import show_personas
    from pipelines.cli.workspace import open_workspace
    from pipelines.workflows.personas import read_personas

    show_personas(read_personas(open_workspace(home, config), audience, as_of), as_json=as_json)
