"""`hindcast backtest --unseen`: scoring an audience on themes whose reviews were removed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.errors import RefusalError
from pipelines.evaluation.context import Evaluation
from pipelines.method.llm.meter import MeteredCall
from pipelines.publishing.history import readable_history_of
from pipelines.scoring.unseen.conclusion import UnseenConclusion, conclude_unseen
from pipelines.scoring.unseen.scores import UnseenScores
from pipelines.workflows import choices
from pipelines.workflows.backtest import BacktestPlan
from pipelines.workflows.ingest import start_launcher


@dataclass(frozen=True)
class UnseenBacktest:
    windows: list[UnseenScores]
    """One for each date that no check refused, newest first."""
    conclusion: UnseenConclusion | None
    """The verdict over these dates."""
    page: Path | None
    """The report's page, if it shows any of them."""


def execute_unseen(
    plan: BacktestPlan,
    on_outcome: Callable[[UnseenScores], None] = lambda _scores: None,
    on_model_calls: Callable[[Sequence[MeteredCall]], None] = lambda _calls: None,
) -> UnseenBacktest:
    """Score each date and publish. A date that a check refuses is raised after the others."""
    workspace = plan.workspace
    is_experiment = choices.changes_method(workspace.settings, plan.overrides, plan.audience)
    overrides = plan.overrides if is_experiment else None
    if not is_experiment:
        workspace.store.extend_calendar(plan.dates[-1])
    launcher = start_launcher(workspace, plan.model)
    from pipelines.workflows.scoring import score_unseen  # Dagster is slow to import.

    windows, refusals = [], []
    try:
        for evaluation, task in _evaluations(plan, is_experiment=is_experiment):
            try:
                with launcher.working(task):
                    windows.append(score_unseen(launcher, evaluation, overrides))
            except RefusalError as refusal:
                refusals.append(f"{evaluation.as_of} was not scored: {refusal}")
            else:
                on_outcome(windows[-1])
    finally:
        on_model_calls(launcher.calls)
        if windows and not is_experiment:
            launcher.publish()
    if refusals:
        workspace.reporter.warn(refusals[1:])
        raise RefusalError(refusals[0])
    page = None if is_experiment else _page_showing(plan, windows)
    return UnseenBacktest(windows, conclude_unseen(windows), page)


def _evaluations(plan: BacktestPlan, *, is_experiment: bool) -> Iterator[tuple[Evaluation, str]]:
    """Each date's evaluation, with the words that report its progress."""
    store, settings = plan.workspace.store, plan.workspace.settings
    overrides = plan.overrides if is_experiment else None
    for number, day in enumerate(plan.dates, 1):
        task = f"Asking {plan.audience} new questions as of {day} ({number} of {len(plan.dates)})"
        yield Evaluation.of(store, plan.audience, day, settings, overrides), task


def _page_showing(plan: BacktestPlan, windows: Sequence[UnseenScores]) -> Path | None:
    """The front page, unless none of the dates has a run, as when a model was asked only this."""
    workspace = plan.workspace
    shown = readable_history_of(workspace.store.for_audience(plan.audience)).unseen
    left_out = [window for window in windows if window.questions and window not in shown]
    if left_out:
        workspace.reporter.note(
            "The report shows new questions only for dates that have a run; "
            "run `hindcast backtest` on the same dates to add them."
        )
    return workspace.home.front_page if any(window in shown for window in windows) else None
