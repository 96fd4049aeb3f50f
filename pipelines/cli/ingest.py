"""`hindcast ingest`"""

from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.terminal import emit_json, say, working
from pipelines.config.home import Home


@click.command(short_help="Load reviews without scoring them.")
@click.argument("files", nargs=-1, required=True, type=options.PATH, metavar="FILE_OR_DIR...")
@options.audience
@options.timezone
@options.home
@options.config
@options.as_json
@options.verbose
def ingest(
    files: tuple[Path, ...],
    audience: str | None,
    timezone: str | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
) -> None:
    """Merge CSV or Parquet files into one audience. Loading a file twice changes nothing.

    The columns are review_id, created_at, rating, title, text, platform, app_version, country and language.
    Only created_at and rating are required.
    """
    with working("Starting"):
        from pipelines.cli import choices, display
        from pipelines.config.loading import load_settings

        folder = Home.find(home)
        settings, name = load_settings(folder, config), choices.audience_of_files(audience, files)

        from pipelines.cli.launcher import Launcher

        launcher = Launcher(folder, settings, config, verbose=verbose)
    receipt = launcher.ingest(name, files, named=bool(audience), timezone=timezone)
    if not folder.front_page.exists():
        launcher.publish()
    display.warn(receipt.notes)
    if as_json:
        emit_json(receipt.model_dump_json())
    else:
        say(display.receipt_sentence(receipt))
