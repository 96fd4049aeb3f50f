"""Printing each date that `hindcast nightly` or `hindcast refresh` scores."""

from typing import TYPE_CHECKING

from pipelines.cli.display.terminal import emit_json, say
from pipelines.publishing.wording import run_verdict
from pipelines.reviews.windows import Insufficient

if TYPE_CHECKING:
    from pipelines.workflows.batch import ScoredDate


def show_scored_date(scored: "ScoredDate", *, as_json: bool) -> None:
    """Print one line for a date. The workflow itself reports a date with too few reviews."""
    outcome = scored.outcome
    if as_json:
        emit_json(outcome.model_dump_json())
    elif not isinstance(outcome, Insufficient):
        label = f"{outcome.audience} as of {outcome.as_of}"
        if scored.is_missed_night:
            label += " (a missed night)"
        say(f"{label}: NDAM {outcome.summary.ndam['audience']:.3f}. {run_verdict(outcome)}")
