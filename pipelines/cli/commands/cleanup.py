"""`hindcast gc`: delete the files that nothing current refers to."""

import datetime as dt
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, say, working
from pipelines.config.home import Home


@click.command(short_help="Free superseded working files.")
@options.home
@options.config
@options.as_json
def gc(home: Path | None, config: Path | None, as_json: bool) -> None:
    """Delete unused working files, and ingests undone over 30 days ago. It waits for any run that
    is at work, and never deletes a run.
    """
    with working("Freeing files"):
        from pipelines.operations.cleanup import collect_garbage  # It is slow to import.

        freed = collect_garbage(Home.find(home), dt.datetime.now(dt.UTC))
    if as_json:
        emit_json(freed.model_dump_json())
    else:
        mebibytes = freed.bytes / 2**20
        say(
            f"Freed {mebibytes:,.1f} MiB in {freed.files:,} files. "
            "Every run and loaded review is kept."
        )
