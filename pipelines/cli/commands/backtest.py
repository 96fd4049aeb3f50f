"""`hindcast backtest`"""

import datetime as dt
from pathlib import Path
from typing import Any

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, note, warn, working
from pipelines.config.home import Home
from pipelines.config.limits import EARLIEST
from pipelines.errors import EndpointError, InputError, ModelError, RefusalError
from pipelines.evaluation.checks.validation import load_ahead


@click.command(short_help="Score an audience at several past dates.")
@click.option("--audience", metavar="NAME", help="Whose reviews.  [default: the only audience]")
@click.option(
    "--as-of", type=options.Day(), help="The newest date.  [default: the newest review's]"
)
@click.option(
    "--every",
    type=click.IntRange(1),
    metavar="DAYS",
    help="Days between dates.  [default: the test window's]",
)
@click.option(
    "--count", type=click.IntRange(1), default=4, metavar="N", help="How many dates.  [default: 4]"
)
@options.engine
@options.dry_run
@options.home
@options.config
@options.as_json
@options.verbose
def backtest(
    audience: str | None,
    as_of: dt.date | None,
    every: int | None,
    count: int,
    budget: float | None,
    offline: bool,
    dry_run: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
    **flags: Any,
) -> None:
    """Score an audience at several dates, back from --as-of, and publish its track record.

    A date that cannot be scored does not stop the others, but makes the exit status 1. Another engine or model
    makes each date an experiment.
    """
    load_ahead()
    with working("Starting"):
        from pipelines.cli.display import runs as display
        from pipelines.config.loading import load_settings, read_flags
        from pipelines.config.settings import Overrides
        from pipelines.reviews.windows import Insufficient
        from pipelines.scoring.surveys.survey_file import read_survey
        from pipelines.store.store import Store
        from pipelines.workflows import choices

        folder = Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        name = choices.stored_audience(audience, store, settings)
        step = every or settings.method(audience=name).test_days
        dates = _dates(as_of or choices.newest_day(store, name, settings), step, count)
        overrides = read_flags(Overrides, flags)
        experiment = (
            overrides if settings.method(overrides, name) != settings.method(None, name) else None
        )
        model = choices.language_model(settings, overrides, budget, offline=offline or dry_run)
        for survey in settings.surveys_of(name):  # Before any work.
            read_survey(survey)

        from pipelines.cli.dry_run import dry_run as estimate
        from pipelines.cli.workspace import terminal_workspace
        from pipelines.publishing.site import experiment_page
        from pipelines.workflows.launcher import Launcher
        from pipelines.workflows.scoring import ScoringRequest, score_dates

    if dry_run:
        estimate(store, name, dates, settings, overrides, as_json=as_json)
        return
    if not experiment:
        store.extend_calendar(dates[-1])
    launcher = Launcher(terminal_workspace(folder, settings, config, verbose=verbose), model=model)
    runs, failures, stopped = [], [], None
    with score_dates(
        launcher, [ScoringRequest(name, day, experiment) for day in dates]
    ) as outcomes:
        for day, scored in zip(dates, outcomes, strict=True):
            try:
                outcome = scored.result()
            except RefusalError as refusal:
                failures.append(f"{day}: {refusal}")
                continue
            except (
                ModelError,
                EndpointError,
            ) as error:  # The other dates would fail in the same way.
                stopped = error
                break
            if as_json:
                emit_json(outcome.model_dump_json())
            if isinstance(outcome, Insufficient):
                failures.append(f"{day}: {outcome.reason}")
            else:
                runs.append(outcome)
                warn([f"{day}: {warning}" for warning in outcome.warnings])
    display.note_calls(launcher.calls)
    if not experiment and (runs or not stopped):
        launcher.publish()

    page = experiment_page(folder, runs[0]) if experiment and runs else folder.front_page
    if as_json:
        note(f"Report: {page}")
    elif runs:
        display.show_backtest(runs)
        display.show_page(page)
    if stopped:
        warn(failures)
        raise stopped
    if failures:
        warn(failures[1:])
        raise RefusalError(
            f"{len(failures)} of {count} dates were not scored, the newest being {failures[0]}"
        )


def _dates(newest: dt.date, every: int, count: int) -> list[dt.date]:
    if every * (count - 1) > (newest - EARLIEST).days:
        raise InputError(
            f"Those dates would reach back before {EARLIEST.year}; lower --count or --every."
        )
    return [newest - dt.timedelta(every * step) for step in range(count)]
