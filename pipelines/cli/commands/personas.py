"""`hindcast personas`"""

import datetime as dt
import json
import textwrap
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, out, plain, say
from pipelines.config.home import Home
from pipelines.errors import InputError


@click.command(short_help="Read a run's personas and their typical reviews.")
@click.option("--audience", metavar="NAME", help="Whose personas.  [default: the only audience]")
@click.option("--as-of", type=options.Day(), help="The run's date.  [default: the newest scored]")
@options.home
@options.config
@options.as_json
def personas(
    audience: str | None,
    as_of: dt.date | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Show a stored run's personas with their typical reviews, whose text the public site leaves out."""
    from rich.padding import Padding

    from pipelines.config.loading import load_settings
    from pipelines.publishing.wording import kind_of, percent
    from pipelines.reviews.corpus import current_corpus
    from pipelines.scoring.archive import current_run_ids, load_run
    from pipelines.store.store import Store
    from pipelines.workflows.choices import stored_audience

    folder = Home.find(home)
    store, settings = Store(folder.store), load_settings(folder, config)
    audience_store = store.for_audience(stored_audience(audience, store, settings))
    scored = current_run_ids(audience_store)
    if not scored or (as_of and as_of not in scored):
        date = f" --as-of {as_of}" if as_of else ""
        raise InputError(
            f"There is no such run yet; make it with `hindcast run --audience {audience_store.audience}{date}`."
        )
    run = load_run(audience_store, scored[as_of or max(scored)])
    texts = current_corpus(audience_store, settings.scope(audience_store.audience)).quote(
        [review.version for each in run.personas for review in each.typical_reviews]
    )

    if as_json:
        document = run.model_dump(
            mode="json", include={"audience", "as_of", "run_id", "simulated", "personas"}
        )
        for persona in document["personas"]:
            persona["typical_reviews"] = [
                each | {"text": texts.get(each["version"])} for each in persona["typical_reviews"]
            ]
        emit_json(json.dumps(document, ensure_ascii=False))
        return
    say(f"{run.audience} as of {run.as_of} ({', '.join(kind_of(run))})", "bold")
    for persona in run.personas:
        say()
        say(f"{percent(persona.weight):>4} {persona.name}", "bold")
        quotes = (
            f"{each.rating}★ {textwrap.shorten(texts[each.version], 220, placeholder=' …')}"
            for each in persona.typical_reviews
            if each.version in texts
        )
        for line in (plain(persona.description), *(plain(quote, "dim") for quote in quotes)):
            out.print(Padding(line, (0, 0, 0, 5), expand=False))
