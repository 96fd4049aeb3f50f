"""`hindcast pull`: fetch new reviews from the app stores.

The workflow is slow to import, so it is imported only when the command runs.
"""

import functools
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import working
from pipelines.cli.preload import load_ahead


@click.command(short_help="Fetch new reviews from the stores.")
@click.option(
    "--audience", metavar="NAME", help="Pull only this audience.  [default: every audience]"
)
@click.option(
    "--full", is_flag=True, help="Ask for all that each store has, and not only what is new."
)
@options.home
@options.config
@options.as_json
@options.verbose
def pull(
    audience: str | None,
    full: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
) -> None:
    """Fetch new reviews from each source in hindcast.toml. A source that fails does not stop the
    others.

    \b
    [[sources]]
    audience = "my-app"
    store = "apple-feed"    # or app-store-connect, or google-play
    app = "123456789"       # Apple's number, or Google's package name
    country = "us"          # for the feed alone
    """
    load_ahead()
    with working("Starting"):
        from pipelines.cli.display.pulls import show_pull
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows.pull import pull_sources

        workspace = open_workspace(home, config, verbose=verbose)
    show = functools.partial(show_pull, as_json=as_json)
    pull_sources(workspace, audience, full=full, on_pulled=show)
