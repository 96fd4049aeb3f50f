"""`hindcast verify`: work out every published figure again.

The verifier is slow to import, so it is imported only when the command runs.
"""

from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import working
from pipelines.config.home import Home
from pipelines.errors import RefusalError


@click.command(short_help="Work out every published figure again.")
@options.home
@options.config
@options.as_json
def verify(home: Path | None, config: Path | None, as_json: bool) -> None:
    """Check each trial's seals, score each stored run again from its counts and answers, and redraw
    the site in memory to compare it.

    Any difference makes the exit status 1. Nothing is changed.
    """
    with working("Verifying") as progress:
        from pipelines.cli.display.verification import failure_message, show_verification
        from pipelines.config.loading import load_settings
        from pipelines.publishing import verifying

        folder = Home.find(home)
        result = verifying.verify(folder, load_settings(folder, config), progress)
    show_verification(result, as_json=as_json)
    if result.differences:
        raise RefusalError(failure_message(result))
