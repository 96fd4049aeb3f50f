"""`hindcast undo` and `hindcast redo`"""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, note, say, show_rows, working
from pipelines.config.home import Home
from pipelines.errors import InputError

if TYPE_CHECKING:
    from pipelines.store.store import AudienceStore

_audience = click.option(
    "--audience", metavar="NAME", help="Whose ingest.  [default: the only audience]"
)


@click.command(short_help="Take back an ingest.")
@click.argument("ingest_id", required=False, type=click.IntRange(1), metavar="[ID]")
@_audience
@click.option(
    "--list", "listing", is_flag=True, help="Show the ingests with their ids, and change nothing."
)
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
    """Remove the reviews that your last ingest or pull brought, or those of the one with this ID.

    Repeating it takes nothing more. Reviews that a later ingest brought again stay, and runs that used the removed
    reviews leave the report. `hindcast redo` brings it all back, for 30 days at least.
    """
    if listing and ingest_id:
        raise InputError("--list changes nothing; leave out either it or the ID.")
    with working("Starting"):
        from pipelines.config.loading import load_settings
        from pipelines.publishing.site import taking_down
        from pipelines.scoring.retraction import undo_ingest
        from pipelines.store.store import Store
        from pipelines.workflows.choices import audience_with_any_reviews

        folder = Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        audience_store = store.for_audience(audience_with_any_reviews(audience, store))
    if listing:
        _show_ingests(audience_store, as_json=as_json)
        return

    with taking_down(folder, settings):
        with working("Undoing"):
            from pipelines.cli.workspace import terminal_workspace
            from pipelines.workflows.launcher import Launcher

            undone = undo_ingest(audience_store, ingest_id)
        if as_json:
            emit_json(undone.model_dump_json())
        elif undone.reason:
            say(
                f"{audience_store.audience}: {undone.reason}, so nothing was taken back; it has {undone.total:,} reviews."
            )
        else:
            say(
                f"{audience_store.audience}: undid ingest {undone.ingest_id} ({_listed(undone.sources) or 'files unknown'}), "
                f"removing {undone.removed:,} reviews and edits; it now has {undone.total:,} reviews."
            )
        launcher = Launcher(terminal_workspace(folder, settings, config, verbose=verbose))
        launcher.recount(audience_store.audience)
        launcher.publish()
    if undone.withdrawn:
        dates = _listed([str(day) for day in undone.withdrawn])
        note(
            f"Runs that used those reviews have left the report, until they are run again: {dates}.",
            "yellow",
        )
    where = shlex.join(
        ["--audience", audience_store.audience, *(["--home", str(home)] if home else [])]
    )
    if undone.reason:
        note(f"To take back another ingest, give its id from: hindcast undo --list {where}")
    else:
        note(
            f"They are kept until {undone.kept_until}. To bring them back: hindcast redo {undone.ingest_id} {where}"
        )


@click.command(short_help="Bring back an undone ingest.")
@click.argument("ingest_id", type=click.IntRange(1), metavar="ID")
@_audience
@options.home
@options.config
@options.as_json
@options.verbose
def redo(
    ingest_id: int,
    audience: str | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
) -> None:
    """Bring back the reviews and runs that `hindcast undo` removed. `hindcast undo --list` shows the ids."""
    with working("Redoing"):
        from pipelines.cli.workspace import terminal_workspace
        from pipelines.config.loading import load_settings
        from pipelines.reviews.audiences import refuse_borrower
        from pipelines.scoring.retraction import redo_ingest
        from pipelines.store.store import Store
        from pipelines.workflows.choices import audience_with_any_reviews
        from pipelines.workflows.launcher import Launcher

        folder = Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        audience_store = store.for_audience(audience_with_any_reviews(audience, store))
        refuse_borrower(audience_store.audience, settings)
        launcher = Launcher(terminal_workspace(folder, settings, config, verbose=verbose))
        redone = redo_ingest(audience_store, ingest_id)
    if as_json:
        emit_json(redone.model_dump_json())
    elif not redone.restored:
        say(
            f"{audience_store.audience}: the reviews of ingest {ingest_id} are all there already; it has {redone.total:,}."
        )
    else:
        say(
            f"{audience_store.audience}: ingest {ingest_id} ({_listed(redone.sources) or 'files unknown'}) is back, adding "
            f"{redone.restored:,} reviews and edits; it now has {redone.total:,} reviews."
        )
    launcher.recount(audience_store.audience)
    launcher.publish()


def _show_ingests(audience_store: "AudienceStore", *, as_json: bool) -> None:
    """The JSON has only those that can be undone. The table also has those that can be redone."""
    from pipelines.reviews.ingestion.register import read_register

    register = read_register(audience_store)
    if as_json:
        for ingest in register.ingests:
            shown = ingest.model_dump(mode="json", include={"at", "added", "updated", "sources"})
            emit_json(
                json.dumps({"audience": audience_store.audience, "ingest_id": ingest.id, **shown})
            )
        return
    states = [(ingest, "loaded") for ingest in register.ingests]
    states += [
        (undone.ingest, f"undone; kept until {undone.kept_until}") for undone in register.undone
    ]
    rows = [
        (
            each.id,
            each.at and f"{each.at:%Y-%m-%d %H:%M}",
            each.added,
            each.updated,
            _listed(each.sources),
            state,
        )
        for each, state in sorted(states, key=lambda pair: pair[0].id)
    ]
    show_rows(("ID", "When (UTC)", "Added", "Updated", "From", "State"), rows)


def _listed(names: Sequence[str]) -> str:
    first = ", ".join(names[:3])
    return f"{first} and {len(names) - 3:,} more" if len(names) > 3 else first
