"""`hindcast audit`"""

import datetime as dt
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.commands import audit_labels, audit_ratings, audit_simulation
from pipelines.cli.display.terminal import emit_json, warn, working
from pipelines.config.home import Home


@click.group(
    short_help="Measure a part of the method.",
    commands=[
        audit_labels.labels,
        audit_ratings.agreement,
        audit_ratings.raters,
        audit_ratings.plan,
        audit_simulation.interventions,
        audit_simulation.simulator,
    ],
)
def audit() -> None:
    """Measure the labels, the search and simulators against people, and the people against each other."""


@audit.command(short_help="Measure how well search finds reviews.")
@click.option(
    "--audience",
    metavar="NAME",
    help="Whose training reviews to search.  [default: the only audience]",
)
@options.as_of
@options.frame
@click.option(
    "--corpus",
    type=options.PATH,
    metavar="FILE",
    help="A judged set's reviews, in place of an audience's.",
)
@click.option(
    "--judgements",
    type=options.PATH,
    metavar="FILE",
    help="People's judgements, as a table or TREC qrels.",
)
@click.option(
    "--concepts",
    type=options.PATH,
    metavar="FILE",
    help="What to search for.  [default: seeded from themes]",
)
@click.option(
    "--model", metavar="NAME", help="The language model that judges.  [default: llm.model, if set]"
)
@options.budget
@options.offline
@click.option(
    "--rerank",
    metavar="MODEL",
    help="A cross-encoder's folder, or its name on Hugging Face to download.",
)
@options.home
@options.config
@options.as_json
@options.verbose
def retrieval(
    budget: float | None,
    offline: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
    **choices: str | Path | dt.date | None,
) -> None:
    """Compare keyword, vector and hybrid search, and four levers, on the top five reviews for each concept.

    With neither people's judgements nor a model, only strict coverage is measured.
    """
    with working("Starting"):
        from pipelines.cli.display import retrieval_audit as audit_display
        from pipelines.cli.display import runs as display
        from pipelines.cli.workspace import terminal_workspace
        from pipelines.config.loading import load_settings
        from pipelines.resources.language_model import LanguageModel
        from pipelines.store.store import Store
        from pipelines.workflows import audits as audit_jobs
        from pipelines.workflows.choices import chosen_frame, stored_audience
        from pipelines.workflows.launcher import Launcher

        folder = Home.find(home)
        settings, given = (
            load_settings(folder, config),
            {name: str(each) for name, each in choices.items() if each},
        )
        if "corpus" not in given and (
            frozen := chosen_frame(Store(folder.store), given.pop("frame", None))
        ):
            given["frame"] = frozen.label
        if not given.keys() & {"corpus", "frame"}:
            given["audience"] = stored_audience(
                given.get("audience"), Store(folder.store), settings
            )
        launcher = Launcher(
            terminal_workspace(folder, settings, config, verbose=verbose),
            model=LanguageModel(budget=budget, offline=offline),
        )
    try:
        found = audit_jobs.audit_retrieval(launcher, given)
    finally:
        display.note_calls(launcher.calls)
    launcher.publish()
    warn(found.warnings)
    if as_json:
        emit_json(found.model_dump_json())
    else:
        audit_display.show_retrieval(found)
        display.show_page(folder.front_page)
