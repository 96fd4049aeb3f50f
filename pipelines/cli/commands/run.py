"""`hindcast run`: score an audience and publish the report.

The workflows and displays are slow to import, so the command imports them when it runs.
"""

import datetime as dt
import shlex
from pathlib import Path
from typing import Any

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import note, working
from pipelines.cli.preload import load_ahead
from pipelines.config.limits import MAX_EARLIER_WINDOWS, MAX_TEST_DAYS
from pipelines.errors import InputError


@click.command(short_help="Score an audience and publish the report.")
@click.argument("files", nargs=-1, type=options.PATH, metavar="[FILE_OR_DIR]...")
@click.option("--sample", is_flag=True, help="Use two invented apps, in a home of their own.")
@options.audience
@options.per_file
@options.as_of
@options.frame
@click.option(
    "--earlier-windows",
    type=click.IntRange(0, MAX_EARLIER_WINDOWS),
    metavar="N",
    help="Also score those of the N windows before that lack an up-to-date run; 0 skips them.  "
    "[default: 8, or 0 for a language model or an experiment]",
)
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
    earlier_windows: int | None,
    budget: float | None,
    offline: bool,
    dry_run: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
    **flags: Any,
) -> None:
    """Load any files given, hide the latest reviews, score the audience on them and publish the
    report.

    An audience's first run also scores earlier windows, which give it a track record.
    A flag that changes the method makes an experiment, which has a private page and leaves the
    report alone. So does a run on a frame.
    """
    if sample and files:
        raise InputError("--sample brings its own reviews; leave out either the files or --sample.")
    load_ahead()
    with working("Starting"):
        from pipelines.cli import gating
        from pipelines.cli.display.costs import show_cost
        from pipelines.cli.display.frames import show_reproduction
        from pipelines.cli.display.receipts import note_receipt
        from pipelines.cli.display.runs import note_calls, show_outcomes
        from pipelines.cli.workspace import open_workspace
        from pipelines.comparisons.frames.gates import Gates
        from pipelines.config.loading import read_flags, read_options
        from pipelines.config.settings import Overrides
        from pipelines.workflows import run as workflow
        from pipelines.workflows.frames import check_reproduction
        from pipelines.workflows.sample import sample_home

    if sample:
        home = sample_home(home).root
    workspace = open_workspace(home, config, verbose=verbose)
    gates = gating.take_gates(flags, workspace.store)
    if dry_run and gates != Gates():
        raise InputError(
            "--dry-run scores nothing, so no gate could fail; leave out one or the other."
        )
    method_flags = {name: flags.pop(name) for name in Overrides.model_fields if name in flags}
    request = workflow.RunRequest(
        reviews=files or None,
        sample=sample,
        audience=audience,
        per_file=per_file,
        as_of=as_of,
        frame=frame,
        earlier_windows=earlier_windows,
        overrides=read_flags(Overrides, method_flags),
        read_options=read_options(flags),
        budget=budget,
        offline=offline,
        dry_run=dry_run,
    )

    plan = workflow.plan_run(workspace, request)
    if dry_run:
        for cost in workflow.estimate_run(plan, on_receipt=note_receipt):
            show_cost(cost, as_json=as_json)
        return
    outcomes = workflow.execute_run(plan, on_receipt=note_receipt, on_model_calls=note_calls)

    show_outcomes(outcomes, workspace.home, workspace.settings, as_json=as_json)
    if sample and not (audience or as_of) and plan.builds_track_records:
        from pipelines.workflows.trials.sample import add_sample_trial

        note(f"A finished trial of three invented vendors: {add_sample_trial(workspace)}")
    if sample:
        folder = shlex.quote(str(workspace.home.root))
        note(f"To explore the sample with backtest, personas, serve or ui, pass --home {folder}")
    runs = workflow.require_scored(outcomes)
    if plan.frame:
        check_reproduction(workspace, plan.frame, runs, show_reproduction)
    gating.enforce(gates, runs)
