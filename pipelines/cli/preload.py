"""Starting a command's slowest import early, on another core."""

import click

from pipelines.evaluation.checks.validation import validation_worker


def load_ahead() -> None:
    """Have a second process import Great Expectations and run the checks until the command ends."""
    click.get_current_context().with_resource(validation_worker())
