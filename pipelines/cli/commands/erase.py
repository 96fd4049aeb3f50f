"""`hindcast erase`"""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, note, say, show_rows, warn, working
from pipelines.config.home import Home
from pipelines.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from pipelines.operations.erasure import Erased

_MOST_SHOWN = 20
_UNREACHED = {
    "inbox file": "It is still in the inbox file {}; edit or delete that.",
    "unreadable inbox file": "It may be in the inbox file {}, which cannot be read; look there.",
    "pack": "An exported pack still has it: {}. Delete that and any copies.",
    "sheets": "Labelling sheets still have it: {}. Delete those and any filled copies.",
    "bundle": "A bundle still has it: {}. Delete that and any copies.",
    "damaged part": "A part of the home could not be searched. {} Then erase the review again.",
}


@click.command(short_help="Erase one review for good.")
@click.argument("review_id", required=False, metavar="[ID]")
@click.option("--audience", metavar="NAME", help="Whose review.  [default: the only audience]")
@click.option("--platform", metavar="NAME", help="Which one, where several platforms use the id.")
@click.option(
    "--find",
    metavar="WORDS",
    help="Show the ids of the reviews that have these words, and erase nothing.",
)
@options.home
@options.config
@options.as_json
@options.verbose
def erase(
    review_id: str | None,
    audience: str | None,
    platform: str | None,
    find: str | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
) -> None:
    """Delete every copy of a review in the home, and keep it out of later ingests. This cannot be undone.

    It names the copies that it cannot reach: inbox files, and exported packs, sheets and bundles.
    """
    if bool(review_id) == bool(find):
        raise InputError("Give either the review's ID, or --find WORDS to look for it.")
    with working("Starting"):
        from pipelines.config.loading import load_settings
        from pipelines.operations.erasure import erase_review, find_reviews
        from pipelines.publishing.site import taking_down
        from pipelines.store.store import Store
        from pipelines.workflows.choices import audience_with_any_reviews

        folder = Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        name = audience_with_any_reviews(audience, store, in_frames=True)
    if not review_id:
        _show_found(find_reviews(store.for_audience(name), find or ""), as_json=as_json)
        return

    with taking_down(folder, settings):
        with working("Erasing"):
            from pipelines.cli.workspace import terminal_workspace
            from pipelines.workflows.launcher import Launcher

            erased = erase_review(folder, settings, name, review_id, platform)
        if as_json:
            emit_json(erased.model_dump_json())
        else:
            _show_erased(erased)
        warn([_UNREACHED[copy.kind].format(copy.where) for copy in erased.unreached])
        launcher = Launcher(terminal_workspace(folder, settings, config, verbose=verbose))
        launcher.publish()
    for each in (name, *erased.also_in):
        launcher.recount(each)


def _show_found(found: "pl.DataFrame", *, as_json: bool) -> None:
    if as_json:
        for line in found.write_ndjson().split("\n")[:-1]:
            emit_json(line)
    elif found.height:
        rows = [
            (
                handle,
                place,
                time[:10] if time else "rejected",
                rating,
                textwrap.shorten(text, 120, placeholder=" …"),
            )
            for handle, place, time, rating, text in found.head(_MOST_SHOWN).iter_rows()
        ]
        show_rows(("ID", "Platform", "Day", "Rating", "Text"), rows)
    if not found.height or (found.height > _MOST_SHOWN and not as_json):
        note(f"{found.height:,} reviews have those words; try other words.")


def _show_erased(erased: "Erased") -> None:
    done = f"{erased.audience}: {erased.review_id} is erased and will stay out (versions deleted: {erased.versions})"
    say(f"{done}; it now has {erased.total:,} reviews." if erased.total else f"{done}.")
    if erased.also_in:
        say(f"It is also erased from {', '.join(erased.also_in)}.")
    for label in erased.in_frames:
        say(f"The frame {label} has lost it, so its new runs are not ranked with its earlier ones.")
    if erased.rejected_rows:
        say(f"Rejected rows deleted: {erased.rejected_rows:,}.")
    if erased.replies:
        say(
            f"Stored replies of a language model that repeated it, now deleted: {erased.replies:,}."
        )
    say("The files that you loaded it from, and any backups, still hold it.")
