"""Printing each date that `hindcast nightly` or `hindcast refresh` scores."""

from typing import TYPE_CHECKING

from pipelines.cli.display.terminal import NDAM_EXPLAINED, emit_json, say
from pipelines.publishing.series import conclusion_of
from pipelines.publishing.verdict_wording import labelled_verdict, window_lead
from pipelines.scoring.run import Run
from pipelines.store.store import Store

if TYPE_CHECKING:
    from pipelines.workflows.batch import ScoredDate


class ScoredDatePrinter:
    """Prints one line for each date, and explains NDAM before the first of them."""

    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._a_run_of: dict[str, Run] = {}

    def show(self, scored: "ScoredDate") -> None:
        outcome = scored.outcome
        if self._as_json:
            emit_json(outcome.model_dump_json())
            return
        if not isinstance(outcome, Run):
            return  # The workflow itself reports a date with too few reviews.
        if not self._a_run_of:
            say(NDAM_EXPLAINED, "dim")
        self._a_run_of[outcome.audience] = outcome
        label = f"{outcome.audience} as of {outcome.as_of}"
        if scored.is_catching_up:
            label += " (an earlier date)"
        say(f"{label}: NDAM {outcome.summary.ndam['audience']:.3f}. {window_lead(outcome)}")

    def show_track_records(self, store: Store) -> None:
        """Give the verdict of each audience that had a date scored."""
        for audience, run in self._a_run_of.items():
            say(f"{audience}: {labelled_verdict(conclusion_of(store, [run]))}", "bold")
