"""`hindcast exchange`: score somebody else's audience.

The workflows and displays are slow to import, so each command imports them when it runs.
"""

import datetime as dt
import json
import shlex
from pathlib import Path
from typing import Any

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, note, say, working

_audience = click.option(
    "--audience", metavar="NAME", help="Whose reviews.  [default: the only audience]"
)


@click.group(short_help="Score somebody else's audience.")
def exchange() -> None:
    """Give any synthetic audience a blind pack, and score its answers beside the baselines."""


@exchange.command(short_help="Write a blind pack.")
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="A new or empty folder.  [default: NAME-DATE-pack]",
)
@_audience
@options.as_of
@options.frame
@options.home
@options.config
@options.as_json
def export(
    out: Path | None,
    audience: str | None,
    as_of: dt.date | None,
    frame: str | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Write the training reviews and the questions, with no real answers or counts."""
    with working("Starting"):
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows.exchange import Exchange, export_pack

    chosen = Exchange.open(open_workspace(home, config), audience, frame)
    pack, folder = export_pack(chosen, as_of, out)
    if as_json:
        summary = {
            "audience": pack.audience,
            "as_of": str(pack.as_of),
            "folder": str(folder),
            "questions": len(pack.questions),
            "train_reviews": pack.train_reviews,
        }
        emit_json(json.dumps(summary))
    else:
        contents = f"{len(pack.questions):,} questions and {pack.train_reviews:,} reviews"
        say(f"{folder} has {contents}.", wrap=False)

    flags = ["--audience", pack.audience]
    flags += ["--frame", chosen.frame.label] if chosen.frame else ["--as-of", str(pack.as_of)]
    if home:
        flags += ["--home", str(home)]
    note(f"Score its answers with: hindcast exchange score FILE --name NAME {shlex.join(flags)}")


@exchange.command(short_help="Score the answers to a pack.")
@click.argument("file", type=options.PATH)
@click.option(
    "--name", required=True, metavar="NAME", help="What to call the audience that answered."
)
@_audience
@click.option(
    "--as-of",
    type=options.Day(),
    help="The pack's date.  [default: the file's, else the latest pack's]",
)
@options.frame
@options.gates
@options.home
@options.config
@options.as_json
@options.verbose
def score(
    file: Path,
    name: str,
    audience: str | None,
    as_of: dt.date | None,
    frame: str | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
    **flags: Any,
) -> None:
    """Score distributions, or one row per simulated respondent, as an experiment with a private
    page.

    A question that the file leaves out counts as unanswered.
    """
    with working("Starting"):
        from pipelines.cli import gating
        from pipelines.cli.display.runs import show_outcomes
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows.exchange import Exchange, score_file

    workspace = open_workspace(home, config, verbose=verbose)
    chosen = Exchange.open(workspace, audience, frame)
    gates = gating.take_gates(flags, workspace.store)
    run = score_file(chosen, file, name, as_of)
    show_outcomes([run], workspace.home, workspace.settings, as_json=as_json)
    gating.enforce(gates, [run])
