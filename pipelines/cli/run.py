"""`hindcast run`"""

import datetime as dt
import shlex
from pathlib import Path
from typing import Any

import click

from pipelines.cli import options
from pipelines.cli.terminal import emit_json, note, warn, working
from pipelines.config.home import Home
from pipelines.config.limits import MAX_TEST_DAYS
from pipelines.errors import InputError, RefusalError


@click.command(short_help="Score an audience and publish the report.")
@click.argument("files", nargs=-1, type=options.PATH, metavar="[FILE_OR_DIR]...")
@click.option("--sample", is_flag=True, help="Use two invented apps, in a home of their own.")
@options.audience
@options.as_of
@click.option(
    "--test-days", type=click.IntRange(1, MAX_TEST_DAYS), metavar="N", help="Experiment: the test window's length."
)
@click.option("--train-start", type=options.Day(), help="Experiment: the first day of training.")
@click.option("--train-end", type=options.Day(), help="Experiment: the last day of training.")
@click.option(
    "--personas",
    type=click.Choice(["leakage-safe", "production"]),
    default="leakage-safe",
    help="Experiment: production personas also see the held-out reviews.",
)
@click.option("--engine", type=click.Choice(["local", "llm"]), default="local", help="Only local is available.")
@options.reading
@options.home
@options.config
@options.as_json
@options.verbose
def run(
    files: tuple[Path, ...],
    sample: bool,
    audience: str | None,
    as_of: dt.date | None,
    engine: str,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
    **flags: Any,
) -> None:
    """Load any files given, hide the latest reviews, score the audience on them and publish the report.

    A flag that changes the method makes an experiment, which has a private page and leaves the report alone.
    """
    if engine == "llm":
        raise InputError("This release has no language-model engine; use --engine local.")
    if sample and files:
        raise InputError("--sample brings its own reviews; leave out either the files or --sample.")
    with working("Starting"):
        from pipelines.cli import choices, display, receipts, sample_home
        from pipelines.cli.intake import take_in
        from pipelines.config.loading import load_settings, read_options
        from pipelines.config.settings import Overrides
        from pipelines.reviews.windows import Insufficient, Windows
        from pipelines.scoring.archive import current_run_ids
        from pipelines.store.store import Store

        folder = sample_home.choose(home) if sample else Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        overrides = Overrides(**{name: flags.pop(name) for name in Overrides.model_fields})
        reading = read_options(flags)
    if sample:
        loads = sample_home.write_reviews(folder, audience)
    else:
        loads = take_in(files, audience, reading, settings.input, store) if files else []
    names = [load.audience for load in loads] or [choices.stored_audience(audience, store, settings)]
    experiments = {name for name in names if settings.method(overrides, name) != settings.method(None, name)}
    if as_of:
        for name in names:
            Windows.ending(as_of, settings.method(overrides, name))
    with working("Preparing"):
        from pipelines.cli.launcher import Launcher
        from pipelines.publishing.privacy import private_audiences
        from pipelines.publishing.site import experiment_page

        launcher = Launcher(folder, settings, config, verbose=verbose)

    outcomes = []
    try:
        while loads:  # Each is let go, since scoring needs the memory.
            receipt = launcher.ingest(loads.pop(0))
            note(receipts.sentence(receipt))
            receipts.show_notes(receipt)
        for name in names:
            day = as_of or choices.newest_day(store, name, settings)
            outcomes.append(
                launcher.evaluate(name, day, overrides if name in experiments else None, f"Scoring {name} as of {day}")
            )
    finally:
        if any(each.audience not in experiments for each in outcomes) or (
            store.audiences() and not folder.front_page.exists()
        ):
            launcher.publish()

    for outcome in outcomes:
        if as_json:
            emit_json(outcome.model_dump_json())
        if not isinstance(outcome, Insufficient):
            warn(outcome.warnings)
            if (
                not outcome.experiment
                and (newest := max(current_run_ids(store.shelf(outcome.audience)))) > outcome.as_of
            ):
                note(f"This run joins the track record; the headline stays at the newest date, {newest}.")
            if not outcome.experiment and outcome.audience in private_audiences(store, settings):
                note(f"{outcome.audience} is private, so only /app/accuracy in `hindcast serve` shows this run.")
            page = experiment_page(folder, outcome) if outcome.experiment else folder.front_page
            if as_json:
                note(f"Report: {page}")
            else:
                display.show_run(outcome)
                if outcome.experiment or outcome is outcomes[-1]:
                    display.show_page(page)
    if sample:
        note(f"To explore the sample with backtest, personas, serve or ui, pass --home {shlex.quote(str(folder.root))}")
    if shortages := [outcome.reason for outcome in outcomes if isinstance(outcome, Insufficient)]:
        raise RefusalError(" ".join(shortages))
