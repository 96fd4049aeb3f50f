"""`hindcast serve`"""

from pathlib import Path

import click

from pipelines.cli import options, ports
from pipelines.cli.terminal import note
from pipelines.config.home import Home


@click.command(short_help="Serve the report.")
@click.option("--port", type=ports.PORT, default=8000, metavar="N", help="[default: 8000]")
@options.home
@options.config
def serve(port: int, home: Path | None, config: Path | None) -> None:
    """Serve the public report on this machine, until Ctrl-C."""
    import uvicorn

    from pipelines.config.loading import load_settings
    from pipelines.publishing.server import build_app

    folder = Home.find(home)
    settings = load_settings(folder, config)
    ports.require_free(port)
    if not folder.front_page.exists():
        from pipelines.cli.launcher import Launcher

        Launcher(folder, settings, config, verbose=False).publish()
    note(f"The report is at http://{ports.HOST}:{port}/accuracy; Ctrl-C stops it.", "")
    uvicorn.run(build_app(folder), host=ports.HOST, port=port, log_level="warning")
