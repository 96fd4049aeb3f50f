"""`hindcast ingest`"""

from pathlib import Path
from typing import Any

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, say, warn, working
from pipelines.config.home import Home


@click.command(short_help="Load reviews without scoring them.")
@click.argument("files", nargs=-1, required=True, type=options.PATH, metavar="FILE_OR_DIR...")
@options.audience
@options.per_file
@click.option(
    "--dry-run", is_flag=True, help="Show how each file would be read, and store nothing."
)
@options.reading
@options.home
@options.config
@options.as_json
@options.verbose
def ingest(
    files: tuple[Path, ...],
    audience: str | None,
    per_file: bool,
    dry_run: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
    **reading: Any,
) -> None:
    """Merge review exports into an audience: all of them, or none. Loading a file twice changes nothing.

    It reads CSV, TSV, XLSX, JSON, JSON Lines and Parquet, gzipped or not. Exports of the stores and of the usual
    scrapers are recognised, and other files by their columns' names. Only a date and a rating are required.
    """
    with working("Starting"):
        from pipelines.cli.display import receipts
        from pipelines.config.loading import load_settings, read_options
        from pipelines.store.store import Store
        from pipelines.workflows.ingest import store_all, take_in

        folder = Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
    loads = take_in(files, audience, read_options(reading), settings, store, per_file=per_file)
    if dry_run:
        done = [load.merge_into(store, dry_run=True) for load in loads]
    else:
        with working("Preparing"):
            from pipelines.cli.workspace import terminal_workspace
            from pipelines.workflows.launcher import Launcher

            launcher = Launcher(terminal_workspace(folder, settings, config, verbose=verbose))
        done = store_all(launcher, loads)
        launcher.publish_first_site()
    for receipt in done:
        for file in receipt.files if dry_run and not as_json else []:
            receipts.show_file(file)
        receipts.show_notes(receipt)
        warn(receipt.warnings)
        if as_json:
            emit_json(receipt.model_dump_json())
        else:
            say(receipts.sentence(receipt))
