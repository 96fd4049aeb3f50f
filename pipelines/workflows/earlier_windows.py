"""Whether a run can have earlier windows, and what a language model's would cost."""

import datetime as dt
from collections.abc import Sequence

from pipelines.config.settings import Overrides
from pipelines.errors import RefusalError
from pipelines.evaluation.context import Evaluation
from pipelines.operations import earlier_windows
from pipelines.publishing.series import series_of
from pipelines.publishing.wording import counted
from pipelines.scoring.run import Run
from pipelines.workflows.costs import CostPlan, estimate_cost
from pipelines.workflows.workspace import Workspace


def has_earlier_windows(overrides: Overrides) -> bool:
    """Whether the hold-out can move back in time, which it cannot if it is fixed or shuffled."""
    fixes_training = overrides.train_start or overrides.train_end
    return not (overrides.frame or fixes_training or overrides.split == "random")


def note_cost_of_a_track_record(workspace: Workspace, run: Run, overrides: Overrides) -> None:
    """After a language model's only run, say what its earlier windows would cost."""
    store = workspace.store
    if len(series_of(store, run)) > 1:
        return
    evaluation = Evaluation.of(store, run.audience, run.as_of, workspace.settings, overrides)
    days = earlier_windows.unscored_windows(evaluation, earlier_windows.DEFAULT_COUNT)
    if not days:
        return
    try:
        plan = estimate_cost(workspace, run.audience, days, overrides)
    except RefusalError:
        return  # The only earlier window has too few reviews after all.
    workspace.reporter.note(_offer(plan, days))


def _offer(plan: CostPlan, days: Sequence[dt.date]) -> str:
    cost = "at a cost that is unknown until the settings have its prices"
    if plan.cost:
        cost = "costing {:.4g} to {:.4g}".format(*plan.cost)
    return (
        f"For a track record, {counted(len(days), 'earlier window')} of {plan.audience} would take "
        f"{counted(plan.calls, 'call')} to {plan.model}, {cost}; "
        f"add --earlier-windows {earlier_windows.DEFAULT_COUNT} to score them."
    )
