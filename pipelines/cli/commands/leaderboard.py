"""`hindcast leaderboard` and `hindcast compare`: rank stored runs, and compare two.

The workflow is slow to import, so it is imported only when the command runs.
"""

import datetime as dt
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import working
from pipelines.config.home import Home
from pipelines.errors import InputError


@click.command(short_help="Rank the methods on one frame.")
@click.argument("runs", nargs=-1, metavar="[RUN]...")
@options.frame
@click.option("--audience", metavar="NAME", help="Only this audience.  [default: every audience]")
@click.option(
    "--as-of", type=options.Day(), help="For live runs.  [default: the newest scored date]"
)
@options.home
@options.config
@options.as_json
def leaderboard(
    runs: tuple[str, ...],
    frame: str | None,
    audience: str | None,
    as_of: dt.date | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Rank engines, models, retrievers and outside audiences that were measured on the same reviews
    and questions.

    Each RUN is an id or a file from --json. Runs on different frames are refused.
    """
    if runs and (frame or audience or as_of):
        raise InputError(
            "The runs say which frame, audience and date; leave out either them or those flags."
        )
    with working("Ranking"):
        from pipelines.cli.display.leaderboards import show_leaderboard
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows.leaderboards import rank_audiences, rank_runs

        workspace = open_workspace(home, config)
        if runs:
            boards = [rank_runs(workspace, runs)]
        else:
            boards = rank_audiences(workspace, frame, audience, as_of)
    for board in boards:
        show_leaderboard(board, as_json=as_json)


@click.command(short_help="Tell whether the method or the data moved.")
@click.argument("before")
@click.argument("after")
@options.home
@options.config
@options.as_json
def compare(before: str, after: str, home: Path | None, config: Path | None, as_json: bool) -> None:
    """Compare two runs, each an id or a file from --json.

    On the same reviews and questions, it gives their paired difference. For two live runs of one
    audience on different ones, it shows how the corpus drifted, and ranks neither. Anything else is
    refused.
    """
    with working("Comparing"):
        from pipelines.cli.display.leaderboards import show_comparison
        from pipelines.workflows.leaderboards import compare_runs

        comparison = compare_runs(Home.find(home), before, after)
    show_comparison(comparison, as_json=as_json)
