"""`hindcast pull`"""

from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import complain, emit_json, say, warn, working
from pipelines.config.home import Home
from pipelines.errors import HindcastError, InputError


@click.command(short_help="Fetch new reviews from the stores.")
@click.option("--audience", metavar="NAME", help="Whose sources.  [default: every audience's]")
@click.option(
    "--full", is_flag=True, help="Ask for all that each store has, and not only what is new."
)
@options.home
@options.config
@options.as_json
@options.verbose
def pull(
    audience: str | None,
    full: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
) -> None:
    """Fetch new reviews from each source in hindcast.toml. A source that fails does not stop the others.

    \b
    [[sources]]
    audience = "my-app"
    store = "apple-feed"    # or app-store-connect, or google-play
    app = "123456789"       # Apple's number, or Google's package name
    country = "us"          # for the feed alone
    """
    with working("Starting"):
        from pipelines.cli.display import receipts
        from pipelines.config.loading import load_settings
        from pipelines.reviews.ingestion.pulling import Pull

        folder = Home.find(home)
        settings = load_settings(folder, config)
        if not (
            sources := [
                source for source in settings.sources if audience in (None, source.audience)
            ]
        ):
            raise InputError(
                f"{config or folder.settings} has no source{f' for {audience}' if audience else ''}; "
                "add a [[sources]] section, as `hindcast pull --help` shows."
            )

        from pipelines.cli.workspace import terminal_workspace
        from pipelines.workflows.launcher import Launcher

        launcher = Launcher(terminal_workspace(folder, settings, config, verbose=verbose))

    failures: list[HindcastError] = []
    for source in sources:
        try:
            done = launcher.pull(source, full=full)
        except HindcastError as error:
            failures.append(error)
            done = Pull(audience=source.audience, source=source.name, error=str(error))
        warn(done.notes)
        if done.ingest:
            receipts.show_notes(done.ingest)
            warn(done.ingest.warnings)
        if as_json:
            emit_json(done.model_dump_json())
        elif not done.error:
            outcome = (
                receipts.sentence(done.ingest) if done.ingest else f"{source.audience}: no reviews."
            )
            say(f"From {source.name}, {outcome}")
    launcher.publish_first_site()
    for failure in failures[1:]:
        complain(str(failure))
    if failures:
        raise failures[0]
