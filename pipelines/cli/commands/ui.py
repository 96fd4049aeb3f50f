"""`hindcast ui`: start Dagster's web server and daemon on the home."""

import os
import sys
from pathlib import Path

import click

from pipelines.cli import options, ports
from pipelines.cli.display.terminal import note
from pipelines.config.home import Home

_DEFINITIONS = "pipelines.definitions"


@click.command(short_help="Start Dagster, with the nightly run and the inbox.")
@click.option("--port", type=ports.PORT, default=3000, metavar="N", help="[default: 3000]")
@options.home
@options.config
@options.verbose
def ui(port: int, home: Path | None, config: Path | None, verbose: bool) -> None:
    """Start Dagster's web UI and daemon on this machine, until Ctrl-C, with the nightly run and the
    inbox on.
    """
    # These are slow to import, and other commands do not need them.
    from pipelines.config.loading import load_settings
    from pipelines.resources.instance import open_instance

    folder = Home.find(home)
    load_settings(folder, config)  # A mistake shows here, and not only in Dagster's log.
    ports.require_free(port)
    open_instance(folder).dispose()  # This creates dagster.yaml and the databases.
    folder.inbox.mkdir(exist_ok=True)

    address = ports.url(port)
    note(f"Dagster is starting at {address}; Ctrl-C stops it.", "")
    note(f"To backfill, choose Materialize all at {address}/locations/{_DEFINITIONS}/jobs/evaluate")
    if not verbose:
        log = folder.dagster / "ui.log"
        note(f"Its log is {log}")
        _redirect_output(log)
    _exec_dagster(folder, config, port)


def _redirect_output(log: Path) -> None:
    with log.open("w") as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
        os.dup2(file.fileno(), sys.stderr.fileno())


def _exec_dagster(home: Home, config: Path | None, port: int) -> None:
    """Replace this process with `dagster dev`."""
    environment = os.environ | {
        "DAGSTER_HOME": str(home.dagster),
        "HINDCAST_HOME": str(home.root),
        "HINDCAST_CONFIG": str(config.absolute()) if config else "",
    }
    command = [sys.executable, "-m", "dagster", "dev", "--module-name", _DEFINITIONS]
    command += ["--host", ports.HOST, "--port", str(port)]
    # Dagster imports from its working folder, and the user's may have its own `pipelines` package.
    os.chdir(home.dagster)
    os.execve(sys.executable, command, environment)
