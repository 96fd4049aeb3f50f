"""`hindcast publish`"""

import json
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, note, say, warn, working
from pipelines.config.home import Home


@click.command(short_help="Draw the site from the stored runs.")
@click.option(
    "--afresh", is_flag=True, help="Read every run and draw every file again, changed or not."
)
@options.home
@options.config
@options.as_json
@options.verbose
def publish(
    afresh: bool, home: Path | None, config: Path | None, as_json: bool, verbose: bool
) -> None:
    """Draw the public site without scoring anything, as after a change to [report] or to what is private."""
    with working("Starting"):
        from pipelines.cli.workspace import terminal_workspace
        from pipelines.publishing.privacy import unknown_experiments
        from pipelines.publishing.site import settings_to_publish_by, taking_down
        from pipelines.reviews.audiences import unmatched
        from pipelines.store.store import Store
        from pipelines.workflows.launcher import Launcher

        folder = Home.find(home)
        store, settings = Store(folder.store), settings_to_publish_by(folder, config)
    with taking_down(folder, settings):
        Launcher(terminal_workspace(folder, settings, config, verbose=verbose)).publish(
            afresh=afresh
        )
    warn([*unmatched(store, settings), *unknown_experiments(store, settings)])
    if as_json:
        emit_json(json.dumps(json.loads(folder.report.read_bytes()), ensure_ascii=False))
        note(f"Report: {folder.front_page}")
    else:
        say(f"Report: {folder.front_page}", wrap=False)
