"""`hindcast run`"""

import datetime as dt
import shlex
from pathlib import Path
from typing import Any

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import note, working
from pipelines.config.home import Home
from pipelines.config.limits import MAX_TEST_DAYS
from pipelines.errors import InputError, RefusalError
from pipelines.evaluation.checks.validation import load_ahead


@click.command(short_help="Score an audience and publish the report.")
@click.argument("files", nargs=-1, type=options.PATH, metavar="[FILE_OR_DIR]...")
@click.option("--sample", is_flag=True, help="Use two invented apps, in a home of their own.")
@options.audience
@options.per_file
@options.as_of
@options.frame
@click.option(
    "--test-days",
    type=click.IntRange(1, MAX_TEST_DAYS),
    metavar="N",
    help="Experiment: the test window's length.",
)
@click.option("--train-start", type=options.Day(), help="Experiment: the first day of training.")
@click.option("--train-end", type=options.Day(), help="Experiment: the last day of training.")
@click.option(
    "--personas",
    type=click.Choice(["leakage-safe", "production"]),
    default="leakage-safe",
    help="Experiment: production personas also see the held-out reviews.",
)
@click.option(
    "--split",
    type=click.Choice(["time", "random"]),
    default="time",
    help="Experiment: hide reviews at random, to see how much that flatters.",
)
@click.option(
    "--retriever",
    type=click.Choice(["keyword", "vector", "hybrid"]),
    help="Experiment: how near matches are found.",
)
@options.engine
@options.dry_run
@options.gates
@options.reading
@options.home
@options.config
@options.as_json
@options.verbose
def run(
    files: tuple[Path, ...],
    sample: bool,
    audience: str | None,
    per_file: bool,
    as_of: dt.date | None,
    frame: str | None,
    budget: float | None,
    offline: bool,
    dry_run: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
    **flags: Any,
) -> None:
    """Load any files given, hide the latest reviews, score the audience on them and publish the report.

    A flag that changes the method makes an experiment, which has a private page and leaves the report alone. So does
    a run on a frame.
    """
    if sample and files:
        raise InputError("--sample brings its own reviews; leave out either the files or --sample.")
    if frame not in (None, "live") and (sample or files):
        raise InputError(
            "A frame takes no new reviews; leave out either --frame, or the files and --sample."
        )
    load_ahead()
    with working("Starting"):
        from pipelines.cli import gating
        from pipelines.cli.display import receipts
        from pipelines.cli.display import runs as display
        from pipelines.cli.display.frames import show_reproduction
        from pipelines.comparisons.frames.gates import Gates
        from pipelines.config.loading import load_settings, read_flags, read_options
        from pipelines.config.settings import Overrides
        from pipelines.reviews.windows import Insufficient, Windows
        from pipelines.scoring.surveys.survey_file import read_survey
        from pipelines.store.store import Store
        from pipelines.workflows import choices
        from pipelines.workflows import sample as sample_home
        from pipelines.workflows.frames import check_reproduction
        from pipelines.workflows.ingest import store_all, take_in

        folder = sample_home.choose(home) if sample else Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        frozen, gates = (
            None if files or sample else choices.chosen_frame(store, frame),
            gating.take_gates(flags, store),
        )
        if dry_run and gates != Gates():
            raise InputError(
                "--dry-run scores nothing, so no gate could fail; leave out one or the other."
            )
        chosen = {name: flags.pop(name) for name in Overrides.model_fields if name in flags}
        overrides = read_flags(Overrides, chosen | {"frame": frozen and frozen.label})
        reading = read_options(flags)
        model = choices.language_model(settings, overrides, budget, offline=offline or dry_run)
    if sample:
        loads = sample_home.write_reviews(folder, audience, dry_run=dry_run)
    else:
        loads = (
            take_in(files, audience, reading, settings, store, per_file=per_file) if files else []
        )
    names = frozen.audiences(audience) if frozen else [load.audience for load in loads]
    names = names or [choices.stored_audience(audience, store, settings)]
    experiments = {
        name
        for name in names
        if frozen or settings.method(overrides, name) != settings.method(None, name)
    }
    for name in names:  # Before any work.
        for survey in () if frozen else settings.surveys_of(name):
            read_survey(survey)
        if as_of:
            Windows.ending(as_of, settings.method(overrides, name))
    with working("Preparing"):
        from pipelines.cli.dry_run import dry_run as estimate
        from pipelines.cli.dry_run import store_with
        from pipelines.cli.workspace import terminal_workspace
        from pipelines.workflows.launcher import Launcher
        from pipelines.workflows.scoring import score_date

    def date_of(name: str, holder: Store) -> dt.date:
        return (
            frozen.as_of(name, as_of)
            if frozen
            else as_of or choices.newest_day(holder, name, settings)
        )

    if dry_run:
        with store_with(loads, store) as holder:
            for name in names:
                estimate(
                    holder, name, [date_of(name, holder)], settings, overrides, as_json=as_json
                )
        return

    launcher, outcomes = (
        Launcher(terminal_workspace(folder, settings, config, verbose=verbose), model=model),
        [],
    )
    try:
        for receipt in store_all(launcher, loads):
            note(receipts.sentence(receipt))
            receipts.show_notes(receipt)
        for name in names:
            day = date_of(name, store)
            with launcher.working(f"Scoring {name} as of {day}"):
                outcomes.append(
                    score_date(launcher, name, day, overrides if name in experiments else None)
                )
    finally:
        display.note_calls(launcher.calls)
        if any(each.audience not in experiments for each in outcomes) or (
            store.audiences() and not folder.front_page.exists() and not model
        ):
            launcher.publish()

    for outcome in outcomes:
        display.show_outcome(
            outcome, folder, settings, as_json=as_json, last=outcome is outcomes[-1]
        )
    if sample:
        note(
            f"To explore the sample with backtest, personas, serve or ui, pass --home {shlex.quote(str(folder.root))}"
        )
    if shortages := [outcome.reason for outcome in outcomes if isinstance(outcome, Insufficient)]:
        raise RefusalError(" ".join(shortages))
    runs = [outcome for outcome in outcomes if not isinstance(outcome, Insufficient)]
    if frozen:
        check_reproduction(launcher.workspace, frozen, runs, show_reproduction)
    gating.enforce(gates, runs)
