"""A backtest: score one audience at several past dates, and publish its track record."""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.config.limits import EARLIEST
from pipelines.config.settings import Overrides
from pipelines.errors import EndpointError, InputError, ModelError, RefusalError
from pipelines.method.llm.meter import MeteredCall
from pipelines.publishing.site import write_experiment_page
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.run import Run
from pipelines.workflows import choices
from pipelines.workflows.ingest import start_launcher
from pipelines.workflows.run import check_surveys, report_page
from pipelines.workflows.workspace import Workspace

if TYPE_CHECKING:
    from pipelines.resources.language_model import LanguageModel


@dataclass(frozen=True)
class BacktestPlan:
    """A backtest that has been checked, with its audience and dates chosen."""

    workspace: Workspace
    audience: str
    dates: list[dt.date]
    """Newest first."""
    overrides: Overrides
    model: "LanguageModel | None"


@dataclass(frozen=True)
class Backtest:
    """What became of each date of a backtest, newest first."""

    runs: list[Run]
    unscored: dict[dt.date, str]
    """The reason for each date that had too few reviews, or that a check refused."""
    model_error: ModelError | EndpointError | None
    """The failure of a language model that ended the backtest early."""
    page: Path


def plan_backtest(
    workspace: Workspace,
    overrides: Overrides,
    *,
    audience: str | None,
    as_of: dt.date | None,
    every: int | None,
    count: int,
    budget: float | None,
    offline: bool,
) -> BacktestPlan:
    """Choose `count` dates, `every` days apart, and raise any error that can be found early."""
    store, settings = workspace.store, workspace.settings
    name = choices.stored_audience(audience, store, settings)
    newest = as_of or choices.newest_day(store, name, settings)
    days_apart = every or settings.method(audience=name).test_days
    if days_apart * (count - 1) > (newest - EARLIEST).days:
        raise InputError(
            f"Those dates would reach back before {EARLIEST.year}; lower --count or --every."
        )
    dates = [newest - dt.timedelta(days_apart * number) for number in range(count)]
    model = choices.language_model(settings, overrides, budget, offline=offline)
    check_surveys(settings, name)
    return BacktestPlan(workspace, name, dates, overrides, model)


def execute_backtest(
    plan: BacktestPlan,
    on_outcome: Callable[[Run | Insufficient], None] = lambda _outcome: None,
    on_model_calls: Callable[[Sequence[MeteredCall]], None] = lambda _calls: None,
) -> Backtest:
    """Score each date and publish. A date that cannot be scored does not stop the others."""
    workspace = plan.workspace
    is_experiment = choices.changes_method(workspace.settings, plan.overrides, plan.audience)
    if not is_experiment:
        workspace.store.extend_calendar(plan.dates[-1])
    launcher = start_launcher(workspace, plan.model)
    from pipelines.workflows.many_dates import ScoringRequest, score_dates  # Dagster is slow.

    overrides = plan.overrides if is_experiment else None
    requests = [ScoringRequest(plan.audience, day, overrides) for day in plan.dates]
    runs, unscored, model_error = [], {}, None
    futures = score_dates(launcher, requests)
    for day, future in zip(plan.dates, futures, strict=True):
        try:
            outcome = future.result()
        except RefusalError as refusal:
            unscored[day] = str(refusal)
            continue
        except (ModelError, EndpointError) as error:
            model_error = error
            break  # The other dates would fail in the same way.
        on_outcome(outcome)
        if isinstance(outcome, Insufficient):
            unscored[day] = outcome.reason
        else:
            runs.append(outcome)
            workspace.reporter.warn([f"{day}: {warning}" for warning in outcome.warnings])
    on_model_calls(launcher.calls)

    if is_experiment and runs:
        write_experiment_page(workspace.home, runs[0], workspace.settings)  # With all the dates.
    if not is_experiment and (runs or not model_error):
        launcher.publish()
    page = report_page(workspace.home, runs[0]) if runs else workspace.home.front_page
    return Backtest(runs, unscored, model_error, page)


def require_complete(plan: BacktestPlan, backtest: Backtest) -> None:
    """Report each date that was not scored, and raise an error if there is one."""
    failures = [f"{day}: {reason}" for day, reason in backtest.unscored.items()]
    if backtest.model_error:
        plan.workspace.reporter.warn(failures)
        raise backtest.model_error
    if failures:
        plan.workspace.reporter.warn(failures[1:])
        raise RefusalError(
            f"{len(failures)} of {len(plan.dates)} dates were not scored, "
            f"the newest being {failures[0]}"
        )
