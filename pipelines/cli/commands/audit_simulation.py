"""`hindcast audit interventions` and `hindcast audit simulator`.

The workflows and displays are slow to import, so each command imports them when it runs.
"""

import datetime as dt
from pathlib import Path
from typing import Any

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, note, working
from pipelines.errors import RefusalError

_POSITIVE = options.Number(0, 1e6, min_open=True)
_UNPUBLISHED = "it is not on the public site. `hindcast serve` shows it to whoever signs in."


@click.command(short_help="Test whether answers depend on who is asked.")
@click.option("--audience", metavar="NAME", help="Whose personas.  [default: the only audience]")
@options.as_of
@options.engine
@options.home
@options.config
@options.as_json
@options.verbose
def interventions(
    budget: float | None,
    offline: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
    **flags: str | dt.date | None,
) -> None:
    """Change one thing at a time in a copy of the training reviews, and see whether the answers
    move as they should.

    The exit status is 1 if any probe fails.
    """
    with working("Starting"):
        from pipelines.cli.display.runs import show_page
        from pipelines.cli.display.simulation import show_interventions
        from pipelines.cli.workspace import open_workspace
        from pipelines.publishing import simulation_wording
        from pipelines.workflows.audits import run_interventions_audit

        workspace = open_workspace(home, config, verbose=verbose)
    audit = run_interventions_audit(workspace, flags, budget=budget, offline=offline)
    if as_json:
        emit_json(audit.model_dump_json())
    else:
        show_interventions(audit)
        if audit.experiment:
            note(f"As an experiment, {_UNPUBLISHED}")
        else:
            show_page(workspace.home.front_page)
    _exit_if_any_failed(simulation_wording.failed(audit.probes))


def _exit_if_any_failed(failed: list[str]) -> None:
    """Exit 1 if any probe failed. The audit has been stored, published and printed by then."""
    if failed:
        raise RefusalError(f"The audit is stored, but these probes failed: {'; '.join(failed)}.")


@click.command(short_help="Measure a simulator of individual users.")
@click.argument("log", required=False, type=options.PATH, metavar="[FILE_OR_DIR]")
@click.option("--sample", is_flag=True, help="Use simulated readers and a simulated story.")
@click.option(
    "--map",
    multiple=True,
    callback=options.pairs,
    metavar="FIELD=COLUMN",
    help="A flat log's column for user, item, time, dwell, length, tags, context, continued, "
    "fast_swipe, comment, like, dislike, scroll, reread, rating, continuation, consent, "
    "licence or simulated.",
)
@click.option(
    "--consent", is_flag=True, help="State that every user in a flat log agreed to take part."
)
@click.option(
    "--licence",
    type=click.Choice(["public-domain", "licensed"]),
    help="State the licence of all the content in a flat log.",
)
@click.option(
    "--fast-swipe",
    type=_POSITIVE,
    metavar="SECONDS",
    help="A shorter dwell is a fast swipe.  [default: 3]",
)
@click.option(
    "--continued-within",
    type=_POSITIVE,
    metavar="MINUTES",
    help="A user continued if their next event came this soon.  [default: 30]",
)
@click.option(
    "--split",
    metavar="TIME",
    help="When the test period begins.  [default: after 70% of the events]",
)
@click.option(
    "--simulator",
    metavar="FILE.py:CLASS",
    help="Your simulator, in Python.  [default: the built-in one]",
)
@click.option(
    "--predictions",
    type=options.PATH,
    metavar="FILE",
    help="Your simulator's predictions, as a row for each test event.",
)
@click.option(
    "--template",
    type=options.PATH,
    metavar="FILE",
    help="Write those rows, to be filled in, and stop.",
)
@click.option("--name", metavar="NAME", help="The simulator's name in the report.")
@click.option("--private", is_flag=True, help="Keep the audit off the public site.")
@click.option("--canon", type=options.PATH, metavar="FILE", help="What is established, as JSON.")
@click.option(
    "--passages",
    type=options.PATH,
    metavar="FILE",
    help="Generated text that should agree with the canon.",
)
@click.option(
    "--audience",
    metavar="NAME",
    help="Check what a language model says as this audience's personas.",
)
@click.option(
    "--model",
    metavar="NAME",
    help="The language model that speaks and judges.  [default: llm.model]",
)
@click.option(
    "--nli",
    metavar="MODEL",
    help="An inference model that judges: a folder, or a name on Hugging Face.",
)
@options.budget
@options.offline
@options.home
@options.config
@options.as_json
@options.verbose
def simulator(
    template: Path | None,
    budget: float | None,
    offline: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
    **flags: Any,
) -> None:
    """Split a log of users' events by time, and score a simulator on the later ones; or check text
    against a canon.

    The log is one file, or a folder of readers' exports. A figure whose inputs are missing is
    pending, with the reason. The exit status is 1 if any probe fails.
    """
    with working("Starting"):
        from pipelines.cli.display.runs import show_page
        from pipelines.cli.display.simulation import show_simulator
        from pipelines.cli.workspace import open_workspace
        from pipelines.publishing import simulation_wording
        from pipelines.workflows import audits
        from pipelines.workflows.sample import sample_home

        if flags["sample"]:
            home = sample_home(home).root
        workspace = open_workspace(home, config, verbose=verbose)

    if template:
        test_start = audits.write_predictions_template(workspace, flags, template)
        note(
            f"The test period begins at {test_start.isoformat()}. "
            f"Fill in {template}, and pass it as --predictions."
        )
        return

    audit = audits.run_simulator_audit(workspace, flags, budget=budget, offline=offline)
    if as_json:
        emit_json(audit.model_dump_json())
    else:
        show_simulator(audit)
        if audit.private:
            note(f"Being private, {_UNPUBLISHED}")
        else:
            show_page(workspace.home.front_page)
    _exit_if_any_failed(simulation_wording.failed(audit.probes))
