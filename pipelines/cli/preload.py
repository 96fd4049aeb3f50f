"""Starting a command's worker processes early, so that they load while it does."""

import click

from pipelines.evaluation.checks.validation import validation_workers
from pipelines.processes import spare_cores

_MANY_DATES = 20
"""With fewer, loading the libraries in several processes takes longer than it saves."""
_MOST_WORKERS = 4
"""More would wait for this process, which alone writes Dagster's events."""


def load_ahead(dates: int = 1) -> None:
    """Start a worker to run the checks and share the dates or, for many dates, one on each core."""
    count = min(1 + spare_cores(), _MOST_WORKERS) if dates >= _MANY_DATES else 1
    click.get_current_context().with_resource(validation_workers(count))
