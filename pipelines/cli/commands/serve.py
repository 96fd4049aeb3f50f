"""`hindcast serve`"""

import datetime as dt
import os
from pathlib import Path

import click

from pipelines.cli import options, ports
from pipelines.cli.display.terminal import note, warn
from pipelines.config.home import Home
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

    /app/accuracy adds the private audiences, experiments, usage and quoted reviews. It needs the token in
    HINDCAST_APP_TOKEN, which must be 16 random characters or more, and is closed without one.
    """
    import uvicorn

    from pipelines.config.loading import load_settings
    from pipelines.publishing.rate_limit import weakness
    from pipelines.publishing.server import build_app
    from pipelines.publishing.site import is_current, take_down

    folder, token = Home.find(home), os.environ.get("HINDCAST_APP_TOKEN", "").strip()
    if token and (fault := weakness(token)):
        raise InputError(
            f"HINDCAST_APP_TOKEN {fault}, so it could be guessed; make one with "
            "`export HINDCAST_APP_TOKEN=$(openssl rand -hex 24)`, or unset it to keep the app closed."
        )
    settings = load_settings(folder, config)
    ports.require_free(port, host)
    if taken_down := take_down(folder, settings):
        warn([taken_down])
    elif not folder.front_page.exists():
        from pipelines.cli.workspace import terminal_workspace
        from pipelines.workflows.launcher import Launcher

        Launcher(terminal_workspace(folder, settings, config, verbose=False)).publish()
    try:
        if not is_current(folder, settings, dt.datetime.now(dt.UTC)):
            warn(
                [
                    "The site is not up to date with the runs, the settings or the day; `hindcast publish` draws it."
                ]
            )
    except InputError as error:  # The site that stands is still worth serving.
        warn([str(error)])
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    note(
        f"The app is at {address}/app/accuracy."
        if token
        else "The app is closed, as HINDCAST_APP_TOKEN is not set."
    )
    note(f"The report is at {address}/accuracy; Ctrl-C stops it.", "")
    app = build_app(folder, lambda: load_settings(folder, config), token)
    uvicorn.run(app, host=host, port=port, log_level="warning")
