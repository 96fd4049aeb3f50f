"""`hindcast undo` and `hindcast redo`: take back an ingest, and bring it back.

The workflow is slow to import, so it is imported only when the command runs.
"""

import functools
import shlex
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import working
from pipelines.errors import InputError

_audience = click.option(
    "--audience", metavar="NAME", help="The audience of the ingest.  [default: the only audience]"
)


@click.command(short_help="Take back an ingest.")
@click.argument("ingest_id", required=False, type=click.IntRange(1), metavar="[ID]")
@_audience
@click.option(
    "--list", "listing", is_flag=True, help="Show the ingests with their ids, and change nothing."
)
@options.home
@options.config
@options.as_json
@options.verbose
def undo(
    ingest_id: int | None,
    audience: str | None,
    listing: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
) -> None:
    """Remove the reviews that your last ingest or pull brought, or those of the one with this ID.

    Repeating it takes nothing more. Reviews that a later ingest brought again stay, and runs that
    used the removed reviews leave the report. `hindcast redo` brings it all back, for 30 days at
    least.
    """
    if listing and ingest_id:
        raise InputError("--list changes nothing; leave out either it or the ID.")
    with working("Starting"):
        from pipelines.cli.display.undo import show_ingests, show_next_steps, show_undone
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows.undo import list_ingests, undo_ingest

        workspace = open_workspace(home, config, verbose=verbose)
    if listing:
        name, register = list_ingests(workspace, audience)
        show_ingests(name, register, as_json=as_json)
        return
    show = functools.partial(show_undone, as_json=as_json)
    undone = undo_ingest(workspace, ingest_id, audience=audience, on_undone=show)
    flags = ["--audience", undone.audience]
    if home:
        flags += ["--home", str(home)]
    show_next_steps(undone, shlex.join(flags))


@click.command(short_help="Bring back an undone ingest.")
@click.argument("ingest_id", type=click.IntRange(1), metavar="ID")
@_audience
@options.home
@options.config
@options.as_json
@options.verbose
def redo(
    ingest_id: int,
    audience: str | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
) -> None:
    """Bring back the reviews and runs that `hindcast undo` removed. `hindcast undo --list` shows
    the ids.
    """
    with working("Starting"):
        from pipelines.cli.display.undo import show_redone
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows.undo import redo_ingest

        workspace = open_workspace(home, config, verbose=verbose)
    show = functools.partial(show_redone, as_json=as_json)
    redo_ingest(workspace, ingest_id, audience=audience, on_redone=show)
