"""Printing each date that `hindcast nightly` or `hindcast refresh` scores."""

from typing import TYPE_CHECKING

from pipelines.cli.display.terminal import NDAM_EXPLAINED, emit_json, say
from pipelines.publishing.wording import run_verdict
from pipelines.reviews.windows import Insufficient

if TYPE_CHECKING:
    from pipelines.workflows.batch import ScoredDate


class ScoredDatePrinter:
    """Prints one line for each date, and explains NDAM before the first of them."""

    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._ndam_explained = False

    def show(self, scored: "ScoredDate") -> None:
        outcome = scored.outcome
        if self._as_json:
            emit_json(outcome.model_dump_json())
            return
        if isinstance(outcome, Insufficient):
            return  # The workflow itself reports a date with too few reviews.
        if not self._ndam_explained:
            say(NDAM_EXPLAINED, "dim")
            self._ndam_explained = True
        label = f"{outcome.audience} as of {outcome.as_of}"
        if scored.is_missed_night:
            label += " (a missed night)"
        say(f"{label}: NDAM {outcome.summary.ndam['audience']:.3f}. {run_verdict(outcome)}")
