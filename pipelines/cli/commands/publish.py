"""`hindcast publish`: draw the site from the stored runs.

The workflow is slow to import, so it is imported only when the command runs.
"""

import json
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, note, say, working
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
    """Draw the public site without scoring anything, as after a change to [report] or to what is
    private.
    """
    with working("Starting"):
        from pipelines.cli.workspace import terminal_workspace
        from pipelines.publishing.site import settings_to_publish_by
        from pipelines.workflows.site import publish_site

        folder = Home.find(home)
        settings = settings_to_publish_by(folder, config)
    publish_site(terminal_workspace(folder, settings, config, verbose=verbose), afresh=afresh)
    if as_json:
        report = json.loads(folder.report.read_bytes())
        emit_json(json.dumps(report, ensure_ascii=False))
        note(f"Report: {folder.front_page}")
    else:
        say(f"Report: {folder.front_page}", wrap=False)
