"""`hindcast erase`"""

import textwrap
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.terminal import emit_json, note, say, show_rows, working
from pipelines.config.home import Home
from pipelines.errors import HindcastError, InputError

_MOST_SHOWN = 20


@click.command(short_help="Erase one review for good.")
@click.argument("review_id", required=False, metavar="[ID]")
@click.option("--audience", metavar="NAME", help="Whose review.  [default: the only audience]")
@click.option("--platform", metavar="NAME", help="Which one, where several platforms use the id.")
@click.option("--find", metavar="WORDS", help="Show the ids of the reviews that have these words, and erase nothing.")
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
    """Delete every version of a review from the home, and keep it out of later ingests. This cannot be undone."""
    if bool(review_id) == bool(find):
        raise InputError("Give either the review's ID, or --find WORDS to look for it.")
    with working("Starting"):
        from pipelines.cli.choices import stored_audience
        from pipelines.config.loading import load_settings
        from pipelines.reviews import erasing
        from pipelines.scoring.retraction import erase_review
        from pipelines.store.store import Store

        folder = Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        shelf = store.shelf(stored_audience(audience, store))

    if not review_id:
        found = erasing.find(shelf, find or "")
        if as_json:
            for line in found.write_ndjson().split("\n")[:-1]:
                emit_json(line)
        elif found.height:
            rows = [
                (handle, place, time[:10], rating, textwrap.shorten(text, 120, placeholder=" …"))
                for handle, place, time, rating, text in found.head(_MOST_SHOWN).iter_rows()
            ]
            show_rows(("ID", "Platform", "Day", "Rating", "Text"), rows)
        if not found.height or (found.height > _MOST_SHOWN and not as_json):
            note(f"{found.height:,} reviews have those words; try other words.")
        return

    with working("Erasing"):
        from pipelines.cli.launcher import Launcher
        from pipelines.publishing.site import forget_earlier_sites

        launcher = Launcher(folder, settings, config, verbose=verbose)
        erased = erase_review(shelf, review_id, platform)
    launcher.recount(shelf.audience)
    try:
        launcher.publish()
    except HindcastError:
        note("The review is erased, but the site is not drawn again, so it may still quote it.", "yellow")
        raise
    forget_earlier_sites(folder)  # They may quote it.
    for other in erased.also_in:
        note(f"{other} has this review too; erase it there with --audience {other}.", "yellow")
    for label in erased.in_frames:
        note(f"The frame {label} still has this review; delete it with `hindcast frame drop {label}`.", "yellow")
    if as_json:
        emit_json(erased.model_dump_json())
    else:
        say(
            f"{shelf.audience}: {review_id} is erased and will stay out (versions deleted: {erased.versions}); "
            f"it now has {erased.total:,} reviews. Your own files and backups still hold it."
        )
