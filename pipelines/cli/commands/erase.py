"""`hindcast erase`: delete one review from the whole home.

The workflow is slow to import, so it is imported only when the command runs.
"""

import functools
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import working
from pipelines.errors import InputError


@click.command(short_help="Erase one review for good.")
@click.argument("review_id", required=False, metavar="[ID]")
@click.option(
    "--audience",
    metavar="NAME",
    help="The audience that has the review.  [default: the only audience]",
)
@click.option("--platform", metavar="NAME", help="The review's platform, if several use its id.")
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
    """Delete every copy of a review in the home, and keep it out of later ingests. This cannot be
    undone.

    It names the copies that it cannot reach: inbox files, and exported packs, sheets and bundles.
    """
    if bool(review_id) == bool(find):
        raise InputError("Give either the review's ID, or --find WORDS to look for it.")
    with working("Starting"):
        from pipelines.cli.display.erasures import show_erasure, show_found_reviews
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows.erase import erase_review, find_reviews

        workspace = open_workspace(home, config, verbose=verbose)
    if find:
        show_found_reviews(find_reviews(workspace, find, audience), as_json=as_json)
    elif review_id:
        show = functools.partial(show_erasure, as_json=as_json)
        erase_review(workspace, review_id, audience=audience, platform=platform, on_erased=show)
