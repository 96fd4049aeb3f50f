"""`hindcast ingest`: load reviews without scoring them.

The workflows and displays are slow to import, so the command imports them when it runs.
"""

from pathlib import Path
from typing import Any

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import working
from pipelines.cli.preload import load_ahead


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
    """Merge review exports into an audience: all of them, or none. Loading a file twice changes
    nothing.

    It reads CSV, TSV, XLSX, JSON, JSON Lines and Parquet, gzipped or not. Exports of the stores and
    of the usual scrapers are recognised, and other files by their columns' names. Only a date and a
    rating are required.
    """
    if not dry_run:
        load_ahead()
    with working("Starting"):
        from pipelines.cli.display.receipts import show_receipt
        from pipelines.cli.workspace import open_workspace
        from pipelines.config.loading import read_options
        from pipelines.workflows.ingest import ingest_reviews

    workspace = open_workspace(home, config, verbose=verbose)
    receipts = ingest_reviews(
        workspace, files, audience, read_options(reading), per_file=per_file, dry_run=dry_run
    )
    for receipt in receipts:
        show_receipt(receipt, as_json=as_json)
