"""`hindcast undo`"""

import json
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.terminal import emit_json, note, say, show_rows, working
from pipelines.config.home import Home
from pipelines.errors import InputError


@click.command(short_help="Take back an ingest.")
@click.argument("ingest_id", required=False, type=click.IntRange(1), metavar="[ID]")
@click.option("--audience", metavar="NAME", help="Whose ingest.  [default: the only audience]")
@click.option("--list", "listing", is_flag=True, help="Show the ingests that can be undone, and change nothing.")
@options.home
@options.config
@options.as_json
@options.verbose
def undo(
    ingest_id: int | None,
    audience: str | None,
    listing: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
) -> None:
    """Remove the reviews that an ingest or a pull brought: by default, the newest one that changed anything.

    Reviews that a later one on the list brought again stay. Runs that used the removed reviews leave the report.
    """
    if listing and ingest_id:
        raise InputError("--list changes nothing; leave out either it or the ID.")
    with working("Starting"):
        from pipelines.cli.choices import stored_audience
        from pipelines.config.loading import load_settings
        from pipelines.reviews.register import read_register
        from pipelines.scoring.retraction import undo_ingest
        from pipelines.store.store import Store

        folder = Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        shelf = store.shelf(stored_audience(audience, store))

    if listing:
        ingests = read_register(shelf).ingests
        if as_json:
            for each in ingests:
                shown = each.model_dump(mode="json", include={"at", "added", "updated", "sources"})
                emit_json(json.dumps({"audience": shelf.audience, "ingest_id": each.id, **shown}))
        else:
            rows = [
                (each.id, each.at and f"{each.at:%Y-%m-%d %H:%M}", each.added, each.updated, _listed(each.sources))
                for each in ingests
            ]
            show_rows(("ID", "When (UTC)", "Added", "Updated", "From"), rows)
        return

    with working("Undoing"):
        from pipelines.cli.launcher import Launcher
        from pipelines.publishing.site import forget_earlier_sites

        launcher = Launcher(folder, settings, config, verbose=verbose)
        undone = undo_ingest(shelf, ingest_id)
    launcher.recount(shelf.audience)
    launcher.publish()
    forget_earlier_sites(folder)
    if undone.withdrawn:
        dates = _listed([str(day) for day in undone.withdrawn])
        note(f"Runs that used those reviews have left the report, until they are run again: {dates}.", "yellow")
    if as_json:
        emit_json(undone.model_dump_json())
    else:
        say(
            f"{shelf.audience}: undid ingest {undone.ingest_id} ({_listed(undone.sources) or 'files unknown'}), "
            f"removing {undone.removed:,} reviews and edits; it now has {undone.total:,} reviews."
        )


def _listed(names: tuple[str, ...] | list[str]) -> str:
    return ", ".join(names[:3]) + f" and {len(names) - 3:,} more" * (len(names) > 3)
