"""`hindcast audit interventions` and `hindcast audit simulator`"""

import datetime as dt
from pathlib import Path
from typing import Any

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, note, working
from pipelines.config.home import Home
from pipelines.errors import InputError, RefusalError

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
    **choices: str | dt.date | None,
) -> None:
    """Change one thing at a time in a copy of the training reviews, and see whether the answers move as they should.

    The exit status is 1 if any probe fails.
    """
    with working("Starting"):
        from pipelines.cli.display import runs as display
        from pipelines.cli.display import simulation as simulation_display
        from pipelines.cli.workspace import terminal_workspace
        from pipelines.config.loading import load_settings
        from pipelines.publishing import simulation_wording
        from pipelines.resources.language_model import LanguageModel
        from pipelines.store.store import Store
        from pipelines.workflows import audits as audit_jobs
        from pipelines.workflows.choices import stored_audience
        from pipelines.workflows.launcher import Launcher

        settings = load_settings(folder := Home.find(home), config)
        given = {name: str(each) for name, each in choices.items() if each}
        given["audience"] = stored_audience(given.get("audience"), Store(folder.store), settings)
        model = LanguageModel(budget=budget, offline=offline)
        launcher = Launcher(
            terminal_workspace(folder, settings, config, verbose=verbose), model=model
        )
    try:
        audit = audit_jobs.audit_interventions(launcher, given)
    finally:
        display.note_calls(launcher.calls)
    launcher.publish()
    if as_json:
        emit_json(audit.model_dump_json())
    else:
        simulation_display.show_interventions(audit)
        note(f"As an experiment, {_UNPUBLISHED}") if audit.experiment else display.show_page(
            folder.front_page
        )
    _refuse(simulation_wording.failed(audit.probes))


def _refuse(failed: list[str]) -> None:
    """Exit 1 if any probe failed. The audit has been stored, published and printed by then."""
    if failed:
        raise RefusalError(f"The audit is stored, but these probes failed: {'; '.join(failed)}.")


@click.command(short_help="Measure a simulator of individual users.")
@click.argument("log", required=False, type=options.PATH)
@click.option("--sample", is_flag=True, help="Use simulated readers and a simulated story.")
@click.option(
    "--map",
    multiple=True,
    callback=options.pairs,
    metavar="FIELD=COLUMN",
    help="A flat log's column for user, item, time, dwell, length, tags, context, continued, fast_swipe, comment, "
    "like, dislike, scroll, reread, rating, continuation, consent, licence or simulated.",
)
@click.option(
    "--consent", is_flag=True, help="State that every user in a flat log agreed to take part."
)
@click.option(
    "--licence",
    type=click.Choice(["public-domain", "licensed"]),
    help="State what all its content is.",
)
@click.option(
    "--fast-swipe", type=_POSITIVE, metavar="SECONDS", help="A shorter dwell is one.  [default: 3]"
)
@click.option(
    "--continued-within",
    type=_POSITIVE,
    metavar="MINUTES",
    help="Of the next event.  [default: 30]",
)
@click.option(
    "--split",
    metavar="TIME",
    help="When the test period begins.  [default: after 70% of the events]",
)
@click.option(
    "--simulator", metavar="FILE.py:CLASS", help="Yours, in Python.  [default: the built-in one]"
)
@click.option(
    "--predictions", type=options.PATH, metavar="FILE", help="Yours, as a row for each test event."
)
@click.option(
    "--template",
    type=options.PATH,
    metavar="FILE",
    help="Write those rows, to be filled in, and stop.",
)
@click.option("--name", metavar="NAME", help="What the report calls it.")
@click.option("--private", is_flag=True, help="Keep it off the public site.")
@click.option("--canon", type=options.PATH, metavar="FILE", help="What is established, as JSON.")
@click.option(
    "--passages", type=options.PATH, metavar="FILE", help="Generated text that should keep to it."
)
@click.option(
    "--audience", metavar="NAME", help="Check what a language model says as its personas."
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
    **choices: Any,
) -> None:
    """Split a log of users' events by time, and score a simulator on the later ones; or check text against a canon.

    A figure whose inputs are missing is pending, with the reason. The exit status is 1 if any probe fails.
    """
    given: dict[str, Any] = {
        name: str(each) if isinstance(each, Path) else each
        for name, each in choices.items()
        if each
    }
    with working("Starting"):
        from pipelines.audits.simulators import predictions
        from pipelines.audits.simulators.request import SimulatorRequest
        from pipelines.cli.display import runs as display
        from pipelines.cli.display import simulation as simulation_display
        from pipelines.cli.workspace import terminal_workspace
        from pipelines.config.loading import load_settings
        from pipelines.publishing import simulation_wording
        from pipelines.resources.language_model import LanguageModel
        from pipelines.store.files import write_atomically
        from pipelines.store.store import Store
        from pipelines.workflows import audits as audit_jobs
        from pipelines.workflows import sample as sample_home
        from pipelines.workflows.choices import stored_audience
        from pipelines.workflows.launcher import Launcher

        request = SimulatorRequest(**given)
        folder = sample_home.choose(home) if request.sample else Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        if request.audience:
            stored_audience(request.audience, store, settings)
    if template:
        if template.exists():
            raise InputError(
                f"{template} exists, and may hold predictions; give --template a new name."
            )
        if not (study := request.study(str)):
            raise InputError("--template lists a log's test events; name the log's file.")
        write_atomically(template, predictions.template(study))
        note(
            f"The test period begins at {study.cut.isoformat()}. Fill in {template}, and pass it as --predictions."
        )
        return
    launcher = Launcher(
        terminal_workspace(folder, settings, config, verbose=verbose),
        model=LanguageModel(budget=budget, offline=offline),
    )
    try:
        audit = audit_jobs.audit_simulator(launcher, given)
    finally:
        display.note_calls(launcher.calls)
    launcher.publish()
    for sentence in audit.notes:
        note(sentence)
    if as_json:
        emit_json(audit.model_dump_json())
    else:
        simulation_display.show_simulator(audit)
        note(f"Being private, {_UNPUBLISHED}") if audit.private else display.show_page(
            folder.front_page
        )
    _refuse(simulation_wording.failed(audit.probes))
