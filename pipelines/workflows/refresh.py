"""Scoring the dates that are stale or missed, and publishing."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass

from pipelines.config.settings import Overrides
from pipelines.operations.nightly import Partition
from pipelines.operations.staleness import dates_to_refresh
from pipelines.operations.trials import TrialTask, TrialWork
from pipelines.workflows.batch import Batch, ScoredDate
from pipelines.workflows.choices import language_model, named_or_all_audiences
from pipelines.workflows.launcher import Launcher
from pipelines.workflows.many_dates import ScoringRequest
from pipelines.workflows.workspace import Workspace


@dataclass(frozen=True)
class RefreshPlan:
    partitions: list[Partition]
    """The partitions to score, newest first."""
    trials: list[TrialTask]
    """The trials and sealed forecasts that have a round to score."""
    batch: Batch
    """The batch that will score them. It holds a failure for each audience that was unreadable."""

    @property
    def is_up_to_date(self) -> bool:
        return not (self.partitions or self.trials or self.batch.failures)

    def dates_by_audience(self) -> dict[str, list[dt.date]]:
        dates: dict[str, list[dt.date]] = {}
        for audience, as_of in self.partitions:
            dates.setdefault(audience, []).append(as_of)
        return dates


def plan_refresh(
    workspace: Workspace,
    audience: str | None = None,
    *,
    budget: float | None = None,
    offline: bool = False,
) -> RefreshPlan:
    """Find the stale and missed dates of one audience, or of every audience."""
    store, settings = workspace.store, workspace.settings
    names = named_or_all_audiences(audience, store, settings)
    model = language_model(settings, Overrides(), budget, offline=offline)
    batch = Batch(Launcher(workspace, model=model))
    now = dt.datetime.now(dt.UTC)
    partitions: list[Partition] = []
    for name in names:
        with batch.attempt("evaluate", name):
            partitions += [
                Partition(name, day) for day in dates_to_refresh(store, name, settings, now)
            ]
    partitions.sort(key=lambda partition: partition.as_of, reverse=True)
    trials = TrialWork(workspace.home, settings, workspace.clock).stale(names)
    return RefreshPlan(partitions, trials, batch)


def run_refresh(
    plan: RefreshPlan, on_scored: Callable[[ScoredDate], None] = lambda _scored: None
) -> None:
    """Score the plan's dates and publish, and then raise the first failure, if any."""
    batch = plan.batch
    requests = [ScoringRequest(audience, as_of) for audience, as_of in plan.partitions]
    # Once the model has stopped, the other dates would fail too, and might still be paid for.
    batch.score(requests, on_scored, may_start=lambda _request: not batch.model_stopped)
    reporter = batch.launcher.workspace.reporter
    for task in plan.trials:
        with batch.attempt("trials"), reporter.working(task.description) as progress:
            task.run(progress)
    batch.publish()
    batch.raise_first_problem()
