"""`hindcast ask`"""

import datetime as dt
from pathlib import Path
from typing import Any

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, working
from pipelines.config.home import Home


@click.command(short_help="Put a new question to an audience.")
@click.argument("question")
@click.option(
    "--option",
    "choices",
    multiple=True,
    metavar="TEXT",
    help="One of the answers. Give two or more.",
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
    """Show how the audience answers, by persona and with the reviews behind it, beside its measured accuracy.

    With too little evidence it says so, which is an answer and not an error.
    """
    with working("Asking") as progress:
        import dataclasses

        from pipelines.cli.display.answers import show_answer
        from pipelines.config.loading import load_settings, read_flags
        from pipelines.config.settings import Overrides
        from pipelines.evaluation.context import Evaluation
        from pipelines.operations import asking
        from pipelines.store.store import Store
        from pipelines.workflows.choices import newest_day, stored_audience

        asked, folder = asking.new_question(question, choices), Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        name = stored_audience(audience, store, settings)
        day = as_of or newest_day(store, name, settings)
        evaluation = Evaluation.of(store, name, day, settings, read_flags(Overrides, flags))
        if llm := evaluation.method.llm:
            from pipelines.resources.language_model import LanguageModel

            model, purpose = (
                LanguageModel(budget=budget, offline=offline),
                f"{asked.id}-{evaluation.run_id}",
            )
            caller = model.caller(
                evaluation.audience_store, purpose, settings.llm, llm.model, progress
            )
            evaluation = dataclasses.replace(evaluation, connect=lambda _: caller)
        answer = asking.ask(asked, evaluation, settings.labels.bar)
    emit_json(answer.model_dump_json()) if as_json else show_answer(answer)
