"""`hindcast themes` and `hindcast export`: read and correct the labels, and take them as a table.

The workflows and displays are slow to import, so each command imports them when it runs.
"""

import datetime as dt
import json
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, say, working

_audience = click.option(
    "--audience", metavar="NAME", help="Whose reviews.  [default: the only audience]"
)


def _named_lists(
    _context: click.Context, parameter: click.Parameter, given: tuple[str, ...]
) -> dict[str, list[str]]:
    """Parse the values of a repeated NAME=A,B option."""
    parsed = {}
    for value in given:
        name, _, listed = value.partition("=")
        items = [item.strip() for item in listed.split(",") if item.strip()]
        if not (name.strip() and items):
            raise click.BadParameter(f"{value!r} is not {parameter.metavar}")
        parsed[name.strip()] = items
    return parsed


@click.command(short_help="Read the themes, and preview a correction.")
@_audience
@options.as_of
@click.option(
    "--rename", multiple=True, callback=_named_lists, metavar="OLD=NEW", help="Preview a new name."
)
@click.option(
    "--merge",
    multiple=True,
    callback=_named_lists,
    metavar="NEW=A,B",
    help="Preview several themes as one.",
)
@click.option("--drop", multiple=True, metavar="NAME", help="Preview leaving a theme out.")
@click.option(
    "--add",
    multiple=True,
    callback=_named_lists,
    metavar="NAME=WORD,WORD",
    help="Preview a theme of these words or phrases.",
)
@options.home
@options.config
@options.as_json
def themes(
    audience: str | None,
    as_of: dt.date | None,
    rename: dict[str, list[str]],
    merge: dict[str, list[str]],
    drop: tuple[str, ...],
    add: dict[str, list[str]],
    home: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Show each theme with its count, mean rating, trend, matched words and a few quotes.

    With an edit, show what it would change and the lines for hindcast.toml. Nothing is saved.
    """
    with working("Reading the themes"):
        from pipelines.cli.display.themes import show_themes
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows.labelling import Labelling
        from pipelines.workflows.themes import ThemeEdit, list_themes, preview_edit

        new_names = {old: ",".join(new) for old, new in rename.items()}
        new_names |= {old: new for new, parts in merge.items() for old in parts}
        labelling = Labelling.of(open_workspace(home, config), audience, as_of)
        if new_names or drop or add:
            listing = preview_edit(labelling, ThemeEdit(new_names, drop, add))
        else:
            listing = list_themes(labelling)
    show_themes(listing, as_json=as_json)


@click.command(short_help="Write the labelled reviews as a table.")
@click.argument("file", type=options.PATH)
@_audience
@options.as_of
@options.home
@options.config
@options.as_json
def export(
    file: Path,
    audience: str | None,
    as_of: dt.date | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Write a row for each review, with its persona, themes and tones, to a .parquet or .csv FILE.

    The file holds the reviews' text, and is never part of the site.
    """
    with working("Starting"):
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows.labelling import Labelling, export_table

    workspace = open_workspace(home, config)
    rows = export_table(workspace, Labelling.of(workspace, audience, as_of), file)
    if as_json:
        emit_json(json.dumps({"file": str(file.absolute()), "reviews": rows}))
    else:
        say(f"{file} has {rows:,} reviews. Their labels are model-labelled.", wrap=False)
