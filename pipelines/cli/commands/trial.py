"""`hindcast trial`: test other people's audiences on reviews that have not been written yet.

The workflows and displays are slow to import, so each command imports them when it runs.
"""

import datetime as dt
import shlex
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import note, working
from pipelines.config.limits import MAX_TEST_DAYS
from pipelines.errors import InputError


class _Claim(click.ParamType[float]):
    """An accuracy, written as 0.92, 92 or 92%."""

    name = "accuracy"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        try:
            number = float(value.strip().removesuffix("%").replace(",", "."))
        except ValueError:
            number = 0
        if "%" in value or number >= 2:
            number = round(number / 100, 10)
        if not 0 < number <= 1:
            self.fail(f"{value!r} is not an accuracy such as 0.92 or 92%", param, ctx)
        return number


@click.group(short_help="Test a vendor's claim on future reviews.")
def trial() -> None:
    """Have synthetic audiences predict reviews that are not yet written, seal their answers, and
    get one page that says buy, don't buy, or can't tell yet.
    """


@trial.command(name="open", short_help="Fix a window and write the pack.")
@click.argument("name")
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="A new or empty folder for the pack.  [default: NAME-round-N]",
)
@click.option(
    "--audience",
    "audiences",
    multiple=True,
    metavar="NAME",
    help="Repeat it for several.  [default: the last round's, else every public one]",
)
@click.option(
    "--starts",
    type=options.Day(may_be_future=True),
    help="The window's first day, in UTC.  [default: in 7 days, or after the last round]",
)
@click.option(
    "--days",
    type=click.IntRange(1, MAX_TEST_DAYS),
    metavar="N",
    help="The window's length.  [default: the last round's, else holdout.test_days]",
)
@click.option(
    "--past",
    is_flag=True,
    help="Screen on the latest past window, for an answer today. It can only rule an entrant out.",
)
@click.option(
    "--withhold",
    multiple=True,
    metavar="THEME",
    help="Leave this theme's reviews out of the pack, and ask about it as a new question. "
    "Repeat it for several.  [default: the last round's]",
)
@options.home
@options.config
@options.as_json
def open_round(
    name: str,
    out: Path | None,
    audiences: tuple[str, ...],
    starts: dt.date | None,
    days: int | None,
    past: bool,
    withhold: tuple[str, ...],
    home: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Open the next round of the trial NAME, and write the pack to send to each entrant.

    While a round takes entries, this writes its pack again. A window that has ended makes a
    screening, as --past does.
    """
    with working("Starting"):
        from pipelines.cli.display.trials import show_opened
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows.trials.opening import OpenRequest, open_trial

    request = OpenRequest(
        name=name,
        out=out,
        audiences=audiences,
        starts=starts,
        days=days,
        past=past,
        withhold=withhold,
    )
    show_opened(open_trial(open_workspace(home, config), request), as_json=as_json)
    command = _command(home, "submit", name, "FILE", "--name", "ENTRANT")
    note(f"Send that folder to each entrant, and enter its answers with: {command}")


@trial.command(short_help="Seal an entrant's answers.")
@click.argument("trial_name", metavar="NAME")
@click.argument("file", type=options.PATH, required=False)
@click.option("--name", metavar="ENTRANT", help="Who answered.  [default: the model's name]")
@click.option("--claim", type=_Claim(), help="The NDAM that the entrant claims, such as 0.92.")
@click.option(
    "--round",
    "round_number",
    type=click.IntRange(1),
    metavar="N",
    help="[default: the file's, else the one that is open]",
)
@click.option(
    "--engine", type=click.Choice(["llm"]), help="Enter a language model, in place of a file."
)
@options.model
@options.dry_run
@options.home
@options.config
@options.as_json
def submit(
    trial_name: str,
    file: Path | None,
    name: str | None,
    claim: float | None,
    round_number: int | None,
    engine: str | None,
    model: str | None,
    mode: str | None,
    budget: float | None,
    offline: bool,
    dry_run: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Check a file of answers, store it for good and print a receipt for the entrant.

    The file may be in any form that `exchange score` reads. An entrant enters a round once, before
    its window begins.
    """
    has_model_flag = any([engine, model, mode, budget is not None, offline, dry_run])
    _require_file_or_model(file, name, has_model_flag=has_model_flag)
    with working("Starting"):
        from pipelines.cli.display.costs import show_cost
        from pipelines.cli.display.trials import show_receipt
        from pipelines.cli.workspace import open_workspace
        from pipelines.config.loading import read_flags
        from pipelines.config.settings import Overrides
        from pipelines.workflows.trials.entering import Entrant
        from pipelines.workflows.trials.results import refresh_pages

    workspace = open_workspace(home, config)
    if file:
        entrant = Entrant.of(workspace, trial_name, name or "", claim, round_number)
        receipt = entrant.submit_file(file)
    else:
        from pipelines.resources.language_model import LanguageModel
        from pipelines.workflows.trials.models import ModelEntry

        overrides = read_flags(Overrides, {"engine": "llm", "model": model, "mode": mode})
        llm = workspace.settings.llm.method(overrides.model, overrides.mode)
        entrant = Entrant.of(workspace, trial_name, name or llm.model, claim, round_number)
        entry = ModelEntry(entrant, llm, LanguageModel(budget=budget, offline=offline or dry_run))
        if dry_run:
            for cost in entry.estimate():
                show_cost(cost, as_json=as_json)
            return
        receipt = entry.submit()
    show_receipt(receipt, as_json=as_json)
    refresh_pages(workspace, entrant.trial)
    note(f"See where the trial stands with: {_command(home, 'result', trial_name)}")


@trial.command(short_help="Say buy, don't buy, or can't tell yet.")
@click.argument("name")
@options.home
@options.config
@options.as_json
def result(name: str, home: Path | None, config: Path | None, as_json: bool) -> None:
    """Score any round that is due, print the result and write its private page.

    Until a round's window and the lag have passed, it has seals and counts, and no score.
    """
    with working("Starting"):
        from pipelines.cli.display.trials import show_result
        from pipelines.cli.workspace import open_workspace
        from pipelines.publishing.trials import private_page
        from pipelines.workflows.trials.results import result_of

    workspace = open_workspace(home, config)
    show_result(result_of(workspace, name), as_json=as_json)
    note(f"Page: {private_page(workspace.home, name)}")


def _require_file_or_model(file: Path | None, name: str | None, *, has_model_flag: bool) -> None:
    if file and has_model_flag:
        raise InputError(
            "--engine, --model, --mode, --budget, --offline and --dry-run are for a language "
            "model; leave out either those or the file."
        )
    if file and name is None:
        raise InputError("A file needs its entrant's name; give one with --name.")
    if not file and not has_model_flag:
        raise InputError("There is nothing to enter; give a file of answers, or --engine llm.")


def _command(home: Path | None, *words: str) -> str:
    return shlex.join(["hindcast", "trial", *words, *(["--home", str(home)] if home else [])])
