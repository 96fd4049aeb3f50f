"""`hindcast gc`"""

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
    """Delete unused working files, and ingests undone over 30 days ago. It waits for runs at work, and deletes none."""
    with working("Freeing files"):
        from pipelines.operations.cleanup import collect_garbage

        freed = collect_garbage(Home.find(home), dt.datetime.now(dt.UTC))
    if as_json:
        emit_json(freed.model_dump_json())
    else:
        say(
            f"Freed {freed.bytes / 2**20:,.1f} MiB in {freed.files:,} files. Every run and loaded review is kept."
        )
