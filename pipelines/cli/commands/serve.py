"""`hindcast serve`: serve the public report and the private app.

The web server is slow to import, so it is imported only when the command runs.
"""

import os
from pathlib import Path

import click

from pipelines.cli import options, ports
from pipelines.cli.display.terminal import note
from pipelines.errors import InputError


@click.command(short_help="Serve the report.")
@click.option("--port", type=ports.PORT, default=8000, metavar="N", help="[default: 8000]")
@click.option(
    "--host",
    default=ports.HOST,
    metavar="ADDRESS",
    help=f"Where to listen.  [default: {ports.HOST}]",
)
@options.home
@options.config
def serve(port: int, host: str, home: Path | None, config: Path | None) -> None:
    """Serve the public report at /accuracy, until Ctrl-C.

    /app/accuracy adds the private audiences, experiments, usage, quoted reviews and a box for
    questions. It needs the token in HINDCAST_APP_TOKEN, which must be 16 random characters or more,
    and is closed without one.
    """
    import uvicorn

    from pipelines.cli.workspace import open_workspace
    from pipelines.config.loading import load_settings
    from pipelines.publishing.server import build_app
    from pipelines.workflows.site import prepare_to_serve
    from pipelines.workflows.workspace import Reporter, Workspace

    token = _app_token()
    workspace = open_workspace(home, config)
    ports.require_free(port, host)
    prepare_to_serve(workspace)

    address = ports.url(port, host)
    if token:
        note(f"The app is at {address}/app/accuracy.")
    else:
        note("The app is closed, as HINDCAST_APP_TOKEN is not set.")
    note(f"The report is at {address}/accuracy; Ctrl-C stops it.", "")

    def ask(audience: str, question: str, options: str) -> bytes:
        from pipelines.workflows.ask import ask_in_app

        silent = Workspace.open(workspace.home.root, config, Reporter())
        return ask_in_app(silent, audience, question, options)

    app = build_app(workspace.home, lambda: load_settings(workspace.home, config), token, ask)
    uvicorn.run(app, host=host, port=port, log_level="warning")


def _app_token() -> str:
    """The token that opens the private app, or "" if none is set. A weak token is refused."""
    from pipelines.publishing.rate_limit import weakness

    token = os.environ.get("HINDCAST_APP_TOKEN", "").strip()
    fault = weakness(token) if token else None
    if fault:
        raise InputError(
            f"HINDCAST_APP_TOKEN {fault}, so it could be guessed; make one with "
            "`export HINDCAST_APP_TOKEN=$(openssl rand -hex 24)`, or unset it to keep the app "
            "closed."
        )
    return token
