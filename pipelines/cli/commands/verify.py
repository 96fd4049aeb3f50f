"""`hindcast verify`"""

from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, say, working
from pipelines.config.home import Home
from pipelines.errors import RefusalError

_MOST_SHOWN = 10


@click.command(short_help="Work out every published figure again.")
@options.home
@options.config
@options.as_json
def verify(home: Path | None, config: Path | None, as_json: bool) -> None:
    """Score each stored run again from its counts and answers, redraw the site in memory, and compare both.

    Any difference makes the exit status 1. Nothing is changed.
    """
    with working("Verifying") as progress:
        from pipelines.config.loading import load_settings
        from pipelines.publishing import verifying
        from pipelines.publishing.wording import counted

        folder = Home.find(home)
        result = verifying.verify(folder, load_settings(folder, config), progress)
    if as_json:
        emit_json(result.model_dump_json())
    elif not result.differences:
        say(
            f"Every figure holds, in {counted(result.runs, 'stored run')} and {result.files:,} published files."
        )
    else:
        for each in result.differences[:_MOST_SHOWN]:
            say(", ".join(filter(None, (each.file, each.where))), "bold", wrap=False)
            say(f"  found     {each.found}", wrap=False)
            say(f"  expected  {each.expected}", wrap=False)
    if not result.differences:
        return
    if result.files is None:
        wrong = counted(len(result.differences), "stored run")
        raise RefusalError(
            f"{wrong} did not hold; restore each from a backup, or delete it and run `hindcast refresh`."
        )
    wrong = counted(len(result.differences), "published file")
    if result.site_is_behind:
        raise RefusalError(
            f"{wrong} did not hold, and the runs, the settings or Hindcast have changed since the site was drawn; "
            "run `hindcast publish` and verify again."
        )
    raise RefusalError(
        f"{wrong} did not hold; find what changed the site, and run `hindcast publish --afresh`."
    )
