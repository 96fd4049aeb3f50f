"""`hindcast ui`"""

import os
import sys
from pathlib import Path

import click

from pipelines.cli import options, ports
from pipelines.cli.display.terminal import note
from pipelines.config.home import Home

_MODULE = "pipelines.definitions"


@click.command(short_help="Start Dagster, with the nightly run and the inbox.")
@click.option("--port", type=ports.PORT, default=3000, metavar="N", help="[default: 3000]")
@options.home
@options.config
@options.verbose
def ui(port: int, home: Path | None, config: Path | None, verbose: bool) -> None:
    """Start Dagster's web UI and daemon on this machine, until Ctrl-C, with the nightly run and the inbox on."""
    from pipelines.config.loading import load_settings
    from pipelines.resources.instance import open_instance

    folder = Home.find(home)
    load_settings(folder, config)
    ports.require_free(port)
    open_instance(folder).dispose()
    folder.inbox.mkdir(exist_ok=True)
    environment = os.environ | {
        "DAGSTER_HOME": str(folder.dagster),
        "HINDCAST_HOME": str(folder.root),
        "HINDCAST_CONFIG": str(config.absolute()) if config else "",
        "HINDCAST_UI_URL": f"http://{ports.HOST}:{port}",
    }
    note(f"Dagster is starting at http://{ports.HOST}:{port}; Ctrl-C stops it.", "")
    note(
        f"To backfill, choose Materialize all at http://{ports.HOST}:{port}/locations/{_MODULE}/jobs/evaluate"
    )
    if not verbose:
        note(f"Its log is {folder.dagster / 'ui.log'}")
        with (folder.dagster / "ui.log").open("w") as log:
            os.dup2(log.fileno(), sys.stdout.fileno())
            os.dup2(log.fileno(), sys.stderr.fileno())
    command = [sys.executable, "-m", "dagster", "dev", "--module-name", _MODULE]
    command += ["--host", ports.HOST, "--port", str(port)]
    os.chdir(
        folder.dagster
    )  # Dagster imports from its working folder, which may have a `pipelines` of its own.
    os.execve(sys.executable, command, environment)
