"""`hindcast backtest`: score an audience at several past dates.

The workflows and displays are slow to import, so the command imports them when it runs.
"""

import datetime as dt
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, note, working
from pipelines.cli.preload import load_ahead

if TYPE_CHECKING:
    from pipelines.workflows.backtest import BacktestPlan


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
@click.option(
    "--unseen",
    is_flag=True,
    help="Score new questions: each theme in turn, with its earlier reviews removed.",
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
    unseen: bool,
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

    A date that cannot be scored does not stop the others, but makes the exit status 1. Another
    engine or model makes each date an experiment.
    """
    load_ahead(dates=count)
    with working("Starting"):
        from pipelines.cli.display import runs as display
        from pipelines.cli.display.costs import show_cost
        from pipelines.cli.workspace import open_workspace
        from pipelines.config.loading import read_flags
        from pipelines.config.settings import Overrides
        from pipelines.workflows.backtest import execute_backtest, plan_backtest, require_complete
        from pipelines.workflows.costs import estimate_cost

        workspace = open_workspace(home, config, verbose=verbose)
        plan = plan_backtest(
            workspace,
            read_flags(Overrides, flags),
            audience=audience,
            as_of=as_of,
            every=every,
            count=count,
            budget=budget,
            offline=offline or dry_run,
        )
    if dry_run:
        cost = estimate_cost(workspace, plan.audience, plan.dates, plan.overrides, unseen=unseen)
        show_cost(cost, as_json=as_json)
        return
    if unseen:
        _backtest_unseen(plan, as_json=as_json)
        return

    if as_json:
        result = execute_backtest(
            plan,
            on_outcome=lambda outcome: emit_json(outcome.model_dump_json()),
            on_model_calls=display.note_calls,
        )
        note(f"Report: {result.page}")
    else:
        result = execute_backtest(plan, on_model_calls=display.note_calls)
        if result.runs:
            display.show_backtest(result.runs, workspace.store)
            display.show_page(result.page)
    require_complete(plan, result)


def _backtest_unseen(plan: "BacktestPlan", *, as_json: bool) -> None:
    from pipelines.cli.display.runs import note_calls, show_page
    from pipelines.cli.display.unseen import show_unseen
    from pipelines.workflows.unseen import execute_unseen

    if as_json:
        execute_unseen(plan, lambda scores: emit_json(scores.model_dump_json()), note_calls)
        return
    result = execute_unseen(plan, on_model_calls=note_calls)
    show_unseen(result.windows, result.conclusion)
    if result.page:
        show_page(result.page)
