"""`hindcast ask`: put a new question to an audience.

The workflows and displays are slow to import, so the command imports them when it runs.
"""

import datetime as dt
from pathlib import Path
from typing import Any

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, working


@click.command(short_help="Put a new question to an audience.")
@click.argument("question")
@click.option(
    "--option",
    "choices",
    multiple=True,
    metavar="TEXT",
    help="One of the answers. Give two or more.  [default: yes and no, tones, or the top themes]",
)
@click.option("--audience", metavar="NAME", help="Whom to ask.  [default: the only audience]")
@click.option(
    "--as-of",
    type=options.Day(),
    help="The last day of reviews to use.  [default: the newest review's]",
)
@options.engine
@options.home
@options.config
@options.as_json
def ask(
    question: str,
    choices: tuple[str, ...],
    audience: str | None,
    as_of: dt.date | None,
    budget: float | None,
    offline: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Count the reviews that bear on a question, and show how it was read, each option's trend and
    quotes, and the accuracy that was measured for its kind.

    Where reviews cannot tell it says so, which is an answer and not an error.
    """
    with working("Starting"):
        from pipelines.cli.display.answers import show_answer
        from pipelines.cli.workspace import open_workspace
        from pipelines.config.loading import read_flags
        from pipelines.config.settings import Overrides
        from pipelines.workflows.ask import ask_audience

    answer = ask_audience(
        open_workspace(home, config),
        question,
        choices,
        read_flags(Overrides, flags),
        audience=audience,
        as_of=as_of,
        budget=budget,
        offline=offline,
    )
    if as_json:
        emit_json(answer.model_dump_json())
    else:
        show_answer(answer)
