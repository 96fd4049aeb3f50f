"""`hindcast nightly`: one night's work, without Dagster's daemon.

The workflow is slow to import, so it is imported only when the command runs.
"""

import datetime as dt
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import note, working
from pipelines.cli.preload import load_ahead
from pipelines.config.home import Home


@click.command(short_help="Do one night's work now, as cron would.")
@options.home
@options.config
@options.as_json
@options.verbose
def nightly(home: Path | None, config: Path | None, as_json: bool, verbose: bool) -> None:
    """Pull, ingest the inbox, audit new ratings, score each audience as of the last settled day,
    and publish.

    It also makes up the nights that were missed in the last nightly.catch_up_days, newest first and
    within the one budget. `hindcast ui` does this on a schedule. An audience that fails stops no
    other, and calls the webhook.
    """
    load_ahead()
    with working("Starting"):
        from pipelines.cli.display.batches import ScoredDatePrinter
        from pipelines.cli.workspace import TerminalReporter, open_workspace
        from pipelines.workflows.night import alert_on_error, run_night

    with alert_on_error(Home.find(home), config, TerminalReporter()):
        workspace = open_workspace(home, config, verbose=verbose)
    printer = ScoredDatePrinter(as_json=as_json)
    run_night(workspace, dt.datetime.now(dt.UTC), on_scored=printer.show)
    printer.show_track_records(workspace.store)
    note(f"Report: {workspace.home.front_page}")
