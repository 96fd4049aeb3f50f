"""`hindcast refresh`: score the dates that are stale or missed.

The workflow is slow to import, so it is imported only when the command runs.
"""

from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import note, working


@click.command(short_help="Score the stale and missed dates, and publish.")
@click.option("--audience", metavar="NAME", help="Only this audience.")
@options.budget
@options.dry_run
@options.home
@options.config
@options.as_json
@options.verbose
def refresh(
    audience: str | None,
    budget: float | None,
    dry_run: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
) -> None:
    """Score just the dates that `hindcast status` shows as stale or missed, newest first. Earlier
    runs are kept.
    """
    with working("Starting"):
        from pipelines.cli.display.batches import ScoredDatePrinter
        from pipelines.cli.display.costs import show_cost
        from pipelines.cli.workspace import open_workspace
        from pipelines.config.settings import Overrides
        from pipelines.workflows.costs import estimate_cost
        from pipelines.workflows.refresh import plan_refresh, run_refresh

        workspace = open_workspace(home, config, verbose=verbose)
        plan = plan_refresh(workspace, audience, budget=budget, offline=dry_run)
    if plan.is_up_to_date:
        note("Nothing is stale.")
    if dry_run:
        for name, dates in plan.dates_by_audience().items():
            show_cost(estimate_cost(workspace, name, dates, Overrides()), as_json=as_json)
        plan.batch.raise_first_problem()
        return
    printer = ScoredDatePrinter(as_json=as_json)
    run_refresh(plan, on_scored=printer.show)
    printer.show_track_records(workspace.store)
    note(f"Report: {workspace.home.front_page}")
