"""`hindcast init`: make a home with a commented settings file."""

import json
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, say
from pipelines.config.home import Home
from pipelines.config.template import TEMPLATE
from pipelines.errors import InputError


@click.command(short_help="Write a commented hindcast.toml.")
@options.home
@options.config
@options.as_json
def init(home: Path | None, config: Path | None, as_json: bool) -> None:
    """Make the home, with its settings file and an inbox. Settings that are already there are never
    replaced.
    """
    folder = Home.find(home)
    path = config or folder.settings
    if path.exists():
        raise InputError(f"{path} is already there; edit it, or move it away to start again.")
    folder.inbox.mkdir(parents=True, exist_ok=True)
    path.write_text(TEMPLATE, encoding="utf-8")
    if as_json:
        emit_json(json.dumps({"settings": str(path), "inbox": str(folder.inbox)}))
    else:
        say(f"Wrote {path}", wrap=False)
        say(
            f"Set a source there, or drop exports in {folder.inbox / 'my-app'}/, "
            "then start `hindcast ui`.",
            wrap=False,
        )
