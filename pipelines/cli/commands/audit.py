"""`hindcast audit`, and its command `retrieval`.

The workflows and displays are slow to import, so each command imports them when it runs.
"""

import datetime as dt
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.commands import audit_labels, audit_ratings, audit_simulation
from pipelines.cli.display.terminal import emit_json, working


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
    """Measure the labels, the search and simulators against people, and the people against each
    other.
    """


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
    **flags: str | Path | dt.date | None,
) -> None:
    """Compare keyword, vector and hybrid search, and four levers, on the top five reviews for
    each concept.

    With neither people's judgements nor a model, only strict coverage is measured.
    """
    with working("Starting"):
        from pipelines.cli.display.retrieval_audit import show_retrieval
        from pipelines.cli.display.runs import show_page
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows.audits import run_retrieval_audit

        workspace = open_workspace(home, config, verbose=verbose)
    result = run_retrieval_audit(workspace, flags, budget=budget, offline=offline)
    if as_json:
        emit_json(result.model_dump_json())
    else:
        show_retrieval(result)
        show_page(workspace.home.front_page)
